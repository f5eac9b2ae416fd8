"""What a study leaves in its folder."""

from dataclasses import dataclass, field

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.claim import COLUMNS
from teesim.analysis.plots.saving import Saver
from teesim.analysis.tables.text import csv_text


def stripped(figure: Figure) -> Figure:
    """Of its title and its note."""
    for text in figure.texts:
        text.set_text("")
    return figure


@dataclass
class Outputs:
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    failures: list[str] = field(default_factory=list)  # of a computer, for each point that had one
    claims: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS))
    front: pd.DataFrame = field(default_factory=pd.DataFrame)
    effects: pd.DataFrame = field(default_factory=pd.DataFrame)  # of a preset's assumed values
    highlights: list[pd.DataFrame] = field(default_factory=list)  # for a terminal
    remarks: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)  # by name
    unwritten: str | None = None  # why some are not in the folder
    undrawn: list[str] = field(default_factory=list)  # why, for each figure that the user asked for
    figures: dict[str, Figure] | None = None  # if given, they come here and are not saved
    bare: bool = False  # figures have no title and no note, which a paper puts in its caption
    _saver: Saver = field(default_factory=Saver)

    def add_text(self, name: str, text: str) -> None:
        self.files[name] = text.encode()

    def add_csv(self, stem: str, table: pd.DataFrame) -> None:
        self.add_text(f"{stem}.csv", csv_text(table))

    def add_figure(self, stem: str, figure: Figure) -> bytes:
        """In every format. Gives the SVG."""
        figure = stripped(figure) if self.bare else figure
        if self.figures is not None:
            self.figures[stem] = figure
            return b""
        saved = self._saver.files_of(figure)
        self.files |= {f"{stem}.{form}": content for form, content in saved.items()}
        return saved["svg"]
