"""The designs side by side, which no paper has published.

It imports no paper's folder.
"""

from teesim.analysis.claims.subject import Paper

SUBJECT = Paper("compare", __name__)
