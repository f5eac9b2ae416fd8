"""The [plot] tables of an experiment: the figures that its user asks for."""

import re
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError, blaming, unknown
from teesim.common.tables import refuse_repeats, with_known_keys
from teesim.experiments.columns import (
    OF_EACH_ENCLAVE,
    SHARES,
    SPLITS,
    check_column,
    looks_like_a_result,
)
from teesim.settings.declarations import SETTINGS
from teesim.settings.kinds import Choice, Switch

FIRST_NAME = "figure"
TWO_AXES = "a heat map needs two axes, as x and series"
# Of the figures that a study draws unasked.
OTHER_FIGURES = ("cycles", "front", "importance", "scoreboard", "sensitivity")
# Each with a pattern for its spellings, in which only letters count.
_KINDS = {
    "lines": "lines?",
    "bars": "bars?",
    "stacks": "stack(s|ed)?(bars?)?",
    "heat map": "heat(maps?)?",
    "distribution": "distributions?|e?cdf|box(es|plot)?",
}
_SPLIT_NAMES = {group: group for group in SPLITS} | {"causes": "breakdown"}


@dataclass(frozen=True)
class Plot:
    """What is left empty is chosen to suit the table."""

    x: tuple[str, ...] = ()
    y: tuple[str, ...] = ()
    series: tuple[str, ...] = ()
    panels: tuple[str, ...] = ()
    x_label: str | None = None
    y_label: str | None = None
    series_label: str | None = None
    kind: str | None = None
    log: tuple[str, ...] | None = None  # which of x and y; if neither, both are linear
    width: str | None = None
    name: str = FIRST_NAME

    @property
    def axes(self) -> list[str]:
        """Those that it gives a place."""
        return [each for each in (*self.x, *self.y, *self.series, *self.panels) if each in SETTINGS]

    @property
    def measures(self) -> list[str]:
        """The other columns that it names."""
        return [each for each in (*self.x, *self.y) if each not in SETTINGS and each not in SPLITS]


def _names(given: object) -> tuple[str, ...]:
    """A metric keeps its capitals, since two may differ only in those."""
    listed = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(each, str) for each in listed):
        raise InputError(f"{given!r} is not allowed; give a name, or a list of names")
    names = (name for each in listed for name in str(each).replace(",", " ").split())
    return tuple(
        name.lower() if name.lower() in SETTINGS else _SPLIT_NAMES.get(name.lower(), name)
        for name in names
    )


def _kind(given: object) -> dict[str, Any]:
    """Also `phases`, `stacked causes` and the like, which say what y is."""
    word = re.sub(r"[\W_]", "", str(given).lower())
    if group := _SPLIT_NAMES.get(word.removeprefix("stacked")):
        return {"kind": "stacks", "y": (group,)}
    for kind, spellings in _KINDS.items():
        if re.fullmatch(spellings, word):
            return {"kind": kind}
    raise unknown("kind", str(given), _KINDS)


def _log(given: object) -> tuple[str, ...]:
    word = re.sub(r"\W", "", str(given).lower()).replace("both", "xy")
    if re.fullmatch("[xy]*", word):
        return tuple(sorted(set(word)))
    try:
        return ("y",) * Switch().parse(given, Path())
    except InputError:
        raise InputError(f'{given!r} is not allowed; give "x", "y", "xy" or false') from None


def _file_name(given: object) -> str:
    if not re.fullmatch(r"\w[\w-]{0,59}", name := str(given)):
        raise InputError(f"{given!r} is not allowed; give up to 60 letters, digits, - and _")
    if name.lower() in OTHER_FIGURES:
        raise InputError(f"teesim draws a figure called {name} itself; give another name")
    return name


def _label(given: object) -> str:
    if not isinstance(given, str):
        raise InputError(f"{given!r} is not allowed; give text")
    return given


def _width(given: object) -> str:
    return Choice("column", "page").parse(given, Path())


_PARSERS: dict[str, Any] = dict.fromkeys(("x", "y", "series", "panels"), _names)
_PARSERS |= dict.fromkeys(("x_label", "y_label", "series_label"), _label)
_PARSERS |= {"log": _log, "width": _width, "name": _file_name}


def parse_plot(given: object, name: str = FIRST_NAME) -> Plot:
    table = with_known_keys(given, "key", [each.name for each in fields(Plot)])
    parsed: dict[str, Any] = {"name": name}
    for key in sorted(table, key=lambda key: key != "kind"):  # which may imply a y
        with blaming(key):
            if (value := table[key]) is not None:
                parsed |= _kind(value) if key == "kind" else {key: _PARSERS[key](value)}
    plot = Plot(**parsed)
    if plot.kind == "distribution" and not plot.y and plot.measures:
        return replace(plot, x=(), y=plot.x)  # its values are drawn across, so either will do
    if not plot.kind and set(plot.y) & SPLITS.keys():
        return replace(plot, kind="stacks")
    if not plot.kind and set(plot.y) & set(plot.axes):
        return replace(plot, kind="heat map")
    if not plot.kind and {each.lower() for each in plot.y} & set(OF_EACH_ENCLAVE):
        return replace(plot, kind="distribution")
    return plot


def place_of(index: int, count: int) -> str:
    return "[plot]" if count == 1 else f"[[plot]] number {index}"


def parse_plots(given: object) -> list[Plot]:
    listed = given if isinstance(given, list | tuple) else [given]
    plots = []
    for index, each in enumerate(listed, 1):
        with blaming(place_of(index, len(listed))):
            plots.append(parse_plot(each, FIRST_NAME + f"-{index}" * (index > 1)))
    with blaming("[[plot]]: name"):
        refuse_repeats(each.name for each in plots)
    return plots


def _check_axis(name: str, axes: Collection[str], otherwise: str = "") -> None:
    listing = f"its axes are {', '.join(axes)}" if axes else "it has none"
    if name in SETTINGS and name not in axes:
        raise InputError(f"{name} is not an axis of this study; {listing}")
    if name not in axes:
        raise unknown("axis", name, axes, listing + otherwise)


def _check_names(plot: Plot, axes: Collection[str], has_baseline: bool) -> None:
    """Lines can have a result for x. But most often it is an axis, so a stray name is refused."""
    takes_result = plot.kind in (None, "lines") and len(plot.x) == 1
    with blaming("x"):
        for name in plot.x:
            if takes_result and name not in SETTINGS and looks_like_a_result(name):
                check_column(name, has_baseline)
            else:
                advice = ". For a result, write metrics.NAME or counters.NAME"
                _check_axis(name, axes, advice * takes_result)
    with blaming("y"):
        for name in plot.y:
            if name in SETTINGS:
                _check_axis(name, axes)
            elif name not in SPLITS:
                check_column(name, has_baseline)
    for key in ("series", "panels"):
        with blaming(key):
            for name in getattr(plot, key):
                _check_axis(name, axes)
    refuse_repeats([*plot.x, *plot.y, *plot.series, *plot.panels])


def _check_kind(plot: Plot) -> None:
    """That it can show what it is given."""
    results = [each.lower() for each in plot.y]
    up = [each for each in plot.y if each in SETTINGS]
    if up and (plot.kind != "heat map" or plot.series or len(plot.y) > 1):
        raise InputError(
            f"y: {up[0]} is an axis; give a result, such as cycles, and put {up[0]} under x, "
            "series or panels"
        )
    if set(results) & SPLITS.keys() and (plot.kind != "stacks" or len(plot.y) > 1):
        raise InputError('y: phases, causes and owners are each drawn alone, with kind = "stacks"')
    if (own := set(results) & set(OF_EACH_ENCLAVE)) and plot.kind != "distribution":
        raise InputError(f'y: {min(own)} has a value for each enclave; use kind = "distribution"')
    for group in (SHARES, OF_EACH_ENCLAVE):
        if len({each in group for each in results}) > 1:
            raise InputError(f"y: {', '.join(plot.y)} cannot share a scale; give each a [[plot]]")
    if plot.kind == "stacks" and plot.log:
        raise InputError("log: a stack's parts add up only on a linear scale")


def check_plot(plot: Plot, axes: Collection[str], has_baseline: bool) -> None:
    _check_names(plot, axes, has_baseline)
    _check_kind(plot)
    if plot.kind == "heat map" and len(axes) - len(plot.panels) < 2:
        raise InputError(TWO_AXES)
