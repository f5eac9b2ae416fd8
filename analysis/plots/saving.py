"""A figure as the bytes of its files."""

import io
import sys
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

DOTS_AN_INCH = 150
# Publishers refuse Type 3 fonts. With no date and a fixed salt, equal figures are equal files.
_SAVING: Any = {"pdf.fonttype": 42, "svg.hashsalt": "teesim"}
_FORMATS: dict[str, dict[str, None]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}


class PaperFigure(Figure):
    """One that a user can adjust and then save as teesim would, and that a notebook shows."""

    def savefig(self, fname: Any, **options: Any) -> None:
        with matplotlib.rc_context(_SAVING):
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        return _saved(self, "png", "tight")


class Saver:
    """Of one study's figures, which say only once that a font lacks characters."""

    def __init__(self) -> None:
        self._has_warned = False

    def files_of(self, figure: Figure) -> dict[str, bytes]:
        """By format."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", r"Glyph \d+ |Matplotlib currently does not support")
            page = page_for(figure)
            files = {form: _saved(figure, form, page) for form in _FORMATS}
        lacking = [each for each in caught if "missing from" in str(each.message)]
        if lacking and not self._has_warned:
            self._has_warned = True
            print(
                "teesim: warning: the figures' font lacks some characters of their text; "
                "name one that has them as font.family in a matplotlibrc file",
                file=sys.stderr,
            )
        for each in () if lacking else caught:
            warnings.warn(each.message, stacklevel=1)
        return files


def page_for(figure: Figure) -> Bbox:
    """Lays it out. The page is the figure's size, or more if a label needs that."""
    figure.set_dpi(DOTS_AN_INCH)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # laying it out takes as long as drawing it
    return Bbox.union([figure.bbox_inches, figure.get_tightbbox().padded(0.02)])


def _saved(figure: Figure, form: str, page: Bbox | str) -> bytes:
    with io.BytesIO() as file:
        figure.savefig(
            file, format=form, dpi=DOTS_AN_INCH, metadata=_FORMATS[form], bbox_inches=page
        )
        return file.getvalue()
