"""accuracy.md: the model's error, on one page."""

import pandas as pd

from teesim.analysis.claims.subject import Findings
from teesim.analysis.validation.markdown import fill
from teesim.analysis.validation.rtl import page as rtl
from teesim.analysis.validation.rtl.pairs import compare
from teesim.analysis.validation.rtl.parts import TARGETS as RTL_TARGETS
from teesim.analysis.validation.silicon import page as silicon
from teesim.analysis.validation.silicon.measurements import SERIES
from teesim.analysis.validation.silicon.parts import TARGETS as SILICON_TARGETS
from teesim.common.sources import catalogue
from teesim.settings.declarations import show
from teesim.settings.presets import Platform, load_platform

PROGRAMS = "programs"


def _fitted_values(presets: dict[str, Platform]) -> list[list[str]]:
    return [
        [f"`{name}`", f"`{key}`", show(key, preset.values[key]), source.removeprefix("fitted to ")]
        for name, preset in presets.items()
        for key, source in preset.sources.items()
        if source.startswith("fitted")
    ]


def _cell(points: pd.DataFrame) -> str:
    """Of the points that no fit used, or for want of any, of the others."""
    unseen = points[~points["fitted"].astype(bool)]
    errors = (unseen if len(unseen) else points)["error"].abs()
    star = "" if len(unseen) else "\\*"
    return f"{errors.mean():.1%}{star} ({len(errors)})" if len(errors) else ""


def overview(against: dict[str, pd.DataFrame]) -> tuple[list[str], list[list[str]]]:
    """The headings and the rows of the table by preset and kind of cost."""
    columns = {
        f"`{platform}`, {truth}": rows
        for truth, points in against.items()
        for platform, rows in points.dropna(subset="error").groupby("platform", sort=False)
    }
    kinds = {kind for rows in columns.values() for kind in rows["kind"]}
    return ["Kind of cost", *columns], [
        [kind, *(_cell(rows[rows["kind"] == kind]) for rows in columns.values())]
        for kind in sorted(kinds, key=lambda kind: (kind != PROGRAMS, kind))
    ]


def render(findings: Findings) -> str:
    table, claims = findings.table, findings.claims
    headings, rows = overview({"RTL": compare(table), "silicon": silicon.errors(table)})
    measured = {each.platform for each in SERIES.values()}
    presets = {name: load_platform(name) for name in catalogue("configs/platforms")}
    unchecked = [
        name for name in presets if name not in measured and "rtl.core" not in presets[name].values
    ]
    return fill(
        "accuracy/accuracy.md.jinja",
        caveat=findings.caveat,
        headings=headings,
        overview=rows,
        targets=claims[claims["id"].isin([*RTL_TARGETS, *SILICON_TARGETS])],
        unchecked=[f"`{name}`" for name in unchecked],
        fitted=_fitted_values(presets),
        rtl=rtl.section(table),
        silicon=silicon.section(table),
    )
