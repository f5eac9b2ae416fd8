"""crosscheck.md: the last section of the accuracy page."""

from collections.abc import Sequence

import pandas as pd

from teesim.analysis.crosscheck.parts import TARGETS, Part
from teesim.analysis.markdown import fill
from teesim.experiments.experiment import Experiment


def render(
    experiments: Sequence[Experiment], table: pd.DataFrame, verdicts: pd.DataFrame, caveat: str
) -> str:
    return fill(
        "crosscheck/crosscheck.md.jinja",
        caveat=caveat,
        versions=table["gem5_version"].dropna().unique() if "gem5_version" in table else [],
        targets=verdicts[verdicts["id"].isin(list(TARGETS))],
        grids=[(each, Part(each.name).grid(table)) for each in experiments],
    )
