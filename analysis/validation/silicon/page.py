"""accuracy.md: the model's error, on one page."""

import pandas as pd

from teesim.analysis.claims.subject import Findings
from teesim.analysis.validation.markdown import fill
from teesim.analysis.validation.silicon.measurements import SERIES, as_text, compare
from teesim.analysis.validation.silicon.parts import TARGETS
from teesim.common.sources import catalogue
from teesim.settings.declarations import show
from teesim.settings.presets import load_platform

MEASURED_PLATFORMS = ("unmatched", "visionfive2", "d1")


def _fitted_values() -> list[list[str]]:
    presets = {name: load_platform(name) for name in catalogue("configs/platforms")}
    return [
        [f"`{name}`", f"`{key}`", show(key, preset.values[key]), source.removeprefix("fitted to ")]
        for name, preset in presets.items()
        for key, source in preset.sources.items()
        if source.startswith("fitted")
    ]


def _errors(points: pd.DataFrame) -> list[list[str]]:
    def summary(errors: pd.Series) -> str:
        return f"{errors.mean():.1%} ({len(errors)})" if len(errors) else ""

    points = points.dropna(subset="error")
    groups = [*points.groupby("series", sort=False), ("**All**", points)]
    return [
        [
            str(name),
            *(summary(rows["error"][rows["fitted"] == used].abs()) for used in (False, True)),
        ]
        for name, rows in groups
    ]


def render(findings: Findings) -> str:
    points, claims = compare(findings.table), findings.claims
    return fill(
        "silicon/accuracy.md.jinja",
        caveat=findings.caveat,
        targets=claims[claims["id"].isin(list(TARGETS))],
        errors=_errors(points),
        fitted=_fitted_values(),
        unmeasured=[
            f"`{name}`" for name in catalogue("configs/platforms") if name not in MEASURED_PLATFORMS
        ],
        series=[
            (SERIES[str(name)], rows)
            for name, rows in as_text(points).groupby("series", sort=False)
        ],
    )
