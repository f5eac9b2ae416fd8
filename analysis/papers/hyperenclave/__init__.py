"""HyperEnclave's figures and tables: ours on RISC-V, beside those published for x86.

It imports no other paper's folder.
"""

from teesim.analysis.claims.claim import read_claims
from teesim.analysis.claims.subject import Subject, modules_of

SUBJECT = Subject("hyperenclave", modules_of(__name__))
CLAIMS = read_claims(__name__, "published.toml")
