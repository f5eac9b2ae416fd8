"""The designs side by side, which no paper has published.

It imports no paper's folder.
"""

from teesim.analysis.claims.subject import Subject, modules_of

SUBJECT = Subject("compare", modules_of(__name__))
