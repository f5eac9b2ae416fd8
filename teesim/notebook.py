"""A paper's figures in a notebook."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from IPython.display import Image, display

from teesim.analysis.reports.subjects import figure_tables
from teesim.api import load, reproduce
from teesim.settings.declarations import Settings


@dataclass(frozen=True)
class Gallery:
    """Shows a paper's figures in a notebook.

    Results are stored in `folder`, so only what is missing is simulated.
    """

    paper: str
    scale: str = "shrunk"  # or one of the scales of `teesim reproduce`

    @property
    def folder(self) -> Path:
        return Path("results", f"{self.paper}-notebook")

    def show(self, figure: str, shrinking: Settings = None) -> None:
        """Runs one figure, and displays it with its numbers and its claims.

        At the scale `shrunk`, the settings in `shrinking` apply, to make the runs short.
        """
        settings, scale = (shrinking, "quick") if self.scale == "shrunk" else (None, self.scale)
        name = f"{self.paper}/{figure}"
        claims = reproduce(name, self.folder, settings=settings, scale=scale)
        drawn = Image(self.folder / f"{self.paper}-{figure}.png")
        with pd.option_context("display.max_colwidth", None):
            tables = [*figure_tables(load(self.folder)), claims]
            display(drawn, *(table for table in tables if len(table)))
