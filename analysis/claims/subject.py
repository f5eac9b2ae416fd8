"""What `teesim reproduce` asks of a paper, or of a check of the simulator."""

import importlib
from dataclasses import dataclass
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


class Subject(Protocol):
    """What one folder of configs/experiments/ is about. A package offers one as `SUBJECT`."""

    @property
    def name(self) -> str:
        """That folder's."""

    def analysis(self, figure: str) -> Analysis:
        """`figure` is an experiment's name, as in NAME/fig8."""

    def pages(self, findings: Findings) -> dict[str, str]:
        """Any further files to write, by name."""


@dataclass(frozen=True)
class Paper:
    """A subject whose `package` has a module for each figure."""

    name: str
    package: str

    def analysis(self, figure: str) -> Analysis:
        module = figure.partition("/")[2].replace("-", "_")
        return cast(Analysis, importlib.import_module(f"{self.package}.{module}"))

    def pages(self, findings: Findings) -> dict[str, str]:
        return {}
