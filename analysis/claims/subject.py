"""What `teesim reproduce` asks of a paper, or of a check of the simulator."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, cast

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.experiments.experiment import Experiment


class Analysis(Protocol):
    """Of one figure. Each method takes the table of the whole reproduction."""

    def grid(self, table: pd.DataFrame) -> pd.DataFrame:
        """The figure's numbers, as text."""

    def draw(self, table: pd.DataFrame, note: str) -> Figure:
        """`note` says how the points were simulated, and goes under the figure."""

    def judge(self, table: pd.DataFrame) -> Rows:
        """Its rows of claims.csv. A claim whose points have not run is left out."""


@dataclass(frozen=True)
class Findings:
    """Of a reproduction, once it has been judged."""

    experiments: list[Experiment]  # those of one subject
    table: pd.DataFrame
    claims: pd.DataFrame
    caveat: str  # what the user changed from the set-up


@dataclass(frozen=True, eq=False)
class Subject:
    """What one folder of configs/experiments/ is about. A package offers one as `SUBJECT`."""

    name: str  # that folder's
    analysis: Callable[[str], Analysis]  # by the name of a figure's experiment, as in NAME/fig8
    pages: Mapping[str, Callable[[Findings], str]] = field(default_factory=dict)  # by file name


def modules_of(package: str) -> Callable[[str], Analysis]:
    """For a package in which each figure's analysis is the module of its name."""

    def analysis(figure: str) -> Analysis:
        module = figure.partition("/")[2].replace("-", "_")
        return cast(Analysis, importlib.import_module(f"{package}.{module}"))

    return analysis
