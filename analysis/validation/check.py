"""A check of the simulator, as a subject of `teesim reproduce`."""

from collections.abc import Callable
from dataclasses import dataclass

from teesim.analysis.claims.subject import Analysis, Findings


@dataclass(frozen=True)
class Check:
    """All of its figures are analysed alike, and it writes a page of the manual."""

    name: str
    analysis_of: Callable[[str], Analysis]
    page: str
    render: Callable[[Findings], str]

    def analysis(self, figure: str) -> Analysis:
        return self.analysis_of(figure)

    def pages(self, findings: Findings) -> dict[str, str]:
        return {self.page: self.render(findings)}
