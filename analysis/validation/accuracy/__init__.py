"""`teesim reproduce validation`: the checks against RTL and silicon, and the page that has both."""

from teesim.analysis.claims.subject import Analysis, Subject
from teesim.analysis.validation.accuracy.page import render
from teesim.analysis.validation.rtl import parts as rtl
from teesim.analysis.validation.rtl.pairs import PREFIX
from teesim.analysis.validation.silicon import parts as silicon


def _analysis(figure: str) -> Analysis:
    return rtl.Part(figure) if figure.startswith(PREFIX) else silicon.Part(figure)


SUBJECT = Subject("validation", _analysis, {"accuracy.md": render})
