"""SERVAS's figures and tables.

It imports no other paper's folder.
"""

from teesim.analysis.claims.claim import read_claims
from teesim.analysis.claims.subject import Subject, modules_of

SUBJECT = Subject("servas", modules_of(__name__))
CLAIMS = read_claims(__name__, "published.toml")
