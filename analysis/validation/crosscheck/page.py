"""crosscheck.md: the last section of the accuracy page."""

from teesim.analysis.claims.subject import Findings
from teesim.analysis.validation.crosscheck.parts import TARGETS, Part
from teesim.analysis.validation.markdown import fill


def render(findings: Findings) -> str:
    table, claims = findings.table, findings.claims
    return fill(
        "crosscheck/crosscheck.md.jinja",
        caveat=findings.caveat,
        versions=table["gem5_version"].dropna().unique() if "gem5_version" in table else [],
        targets=claims[claims["id"].isin(list(TARGETS))],
        grids=[(each, Part(each.name).grid(table)) for each in findings.experiments],
    )
