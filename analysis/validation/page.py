"""accuracy.md: the model's error, on one page."""

import pandas as pd

from teesim.analysis.markdown import fill
from teesim.analysis.validation.compare import SERIES, as_text, compare
from teesim.analysis.validation.parts import TARGETS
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


def render(table: pd.DataFrame, verdicts: pd.DataFrame, caveat: str) -> str:
    points = compare(table)
    return fill(
        "validation/accuracy.md.jinja",
        caveat=caveat,
        targets=verdicts[verdicts["id"].isin(list(TARGETS))],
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
