"""An experiment: settings, axes and a baseline, and the points that they make."""

import hashlib
import itertools
import json
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError, blaming
from teesim.common.reading import read_toml
from teesim.common.tables import flatten, refuse_repeats, with_known_keys
from teesim.experiments.assumptions import Assumptions
from teesim.experiments.axes import MOST_POINTS, distinct, parse_axes
from teesim.experiments.columns import check_column, needs_baseline
from teesim.experiments.goals import Goal, parse_goal
from teesim.experiments.plots import Plot, check_plot, parse_plots, place_of
from teesim.settings.declarations import SETTINGS, declared, parse_values
from teesim.settings.metrics import PREFIX, parse_metric
from teesim.settings.quantities import Count
from teesim.settings.workloads import Workload

PARTS = (
    *("description", "metric", "better", "repeats", "together"),
    *("set", "paper", "axes", "baseline", "exclude", "explore", "plot"),
)

# An axis, or several that move together: their values at each step.
Dimension = list[dict[str, Any]]


@dataclass(frozen=True)
class Experiment:
    name: str
    description: str = ""
    metric: str | None = None  # what `overhead` compares; with no baseline, what is shown
    fixed: dict[str, Any] = field(default_factory=dict)
    at_paper_scale: dict[str, Any] = field(default_factory=dict)
    axes: dict[str, list[Any]] = field(default_factory=dict)
    baseline: dict[str, Any] | None = None
    paper_axes: dict[str, list[Any]] = field(default_factory=dict)  # replace some of `axes`
    together: list[list[str]] = field(default_factory=list)  # axes that take their values in step
    exclusions: list[dict[str, list[Any]]] = field(default_factory=list)
    repeats: int = 1
    goal: Goal | None = None
    better: dict[str, str] = field(default_factory=dict)  # higher or lower, by metric
    plots: list[Plot] = field(default_factory=list, compare=False)
    # A user's file, and a hash of its other parts, by which `report` finds an edit of its plots.
    origin: tuple[str, str] | None = field(default=None, compare=False)
    assumptions: Assumptions | None = None  # what its last axes vary, under `teesim sensitivity`

    def overridden(self, settings: dict[str, Any], axes: dict[str, list[Any]]) -> "Experiment":
        """A setting for an axis holds that axis at one value."""
        held = {key: [settings[key]] for key in self.axes if key in settings}
        return replace(
            self,
            fixed=self.fixed | settings,
            at_paper_scale=self.at_paper_scale | settings,
            axes=self.axes | held | axes,
            paper_axes={
                key: values for key, values in self.paper_axes.items() if key not in held | axes
            },
        )

    @property
    def figure(self) -> str:
        """A built-in experiment named FIGURE.PART adds to that figure, or explains its result."""
        return self.name.partition(".")[0]

    @property
    def axes_at_scale(self) -> dict[str, list[Any]]:
        paper = self.axes.get("scale", [self.fixed.get("scale")]) == ["paper"]
        axes = self.axes | self.paper_axes if paper else self.axes
        if self.repeats == 1:
            return axes
        first, *others = distinct(
            axes.get("seed", [self.fixed.get("seed", SETTINGS["seed"].default)])
        )
        if others:
            raise InputError("repeats makes an axis of seed, and there is one; keep one of them")
        return axes | {"seed": list(range(first, first + self.repeats))}

    @property
    def fixed_at_scale(self) -> dict[str, Any]:
        return self.settings_at({})

    def settings_at(self, axes: dict[str, Any]) -> dict[str, Any]:
        paper = (self.fixed | axes).get("scale") == "paper"
        return self.fixed | (self.at_paper_scale if paper else {}) | axes

    def runs_at(self, axes: dict[str, Any]) -> list[dict[str, Any]]:
        """The point's settings, and then those of its baseline, if it has one."""
        given = self.settings_at(axes)
        return [given, given | self.baseline] if self.baseline else [given]

    def comparison(
        self, runs: Sequence[Mapping[str, Any]], load: Callable[[str], Workload]
    ) -> dict[str, Any]:
        """How the overhead is found, for the settings of a point and its baseline. Where their
        workloads disagree on the metric or on which way it is better, they have no say."""
        if not self.baseline:
            return {}
        named = [each["workload"] or [] for each in runs]
        workloads = [load(x) for each in named for x in ([each] if isinstance(each, str) else each)]
        metric = self.metric or _agreed({each.metric for each in workloads})
        name = (metric or "").removeprefix(PREFIX)
        theirs = _agreed({each.better.get(name) for each in workloads} - {None})
        self_checking = named[0] == named[1] and {each.same_output for each in workloads} == {False}
        return {
            "metric": metric,
            "better": self.better.get(metric or "") or self.better.get(name) or theirs,
            "same_output": all(each["overhead.same_output"] for each in runs) and not self_checking,
        }

    def check_plots(self) -> None:
        varied = self.assumptions.ranges if self.assumptions else {}
        axes = [key for key in self.axes_at_scale if key not in varied]
        for number, plot in enumerate(self.plots, 1):
            with blaming(place_of(number, len(self.plots))):
                check_plot(plot, axes, bool(self.baseline))

    def values_of(self, key: str) -> list[Any]:
        """Those that an input or firmware setting takes."""
        return self.axes_at_scale.get(key, [self.fixed.get(key, declared(key).default)])

    def _steps(self, keys: list[str]) -> Dimension:
        """Of axes that move together. One that is held at a single value stays there."""
        axes = {key: self.axes_at_scale[key] for key in keys}
        if len({len(values) for values in axes.values()} - {1}) > 1:
            counts = ", ".join(f"{key} has {len(values)}" for key, values in axes.items())
            raise InputError(f"together: these axes need equally many values, but {counts}")
        return distinct(
            {key: values[step % len(values)] for key, values in axes.items()}
            for step in range(max(map(len, axes.values())))
        )

    def _excludes(self, point: dict[str, Any]) -> bool:
        return any(
            all(point[key] in values for key, values in each.items()) for each in self.exclusions
        )

    def dimensions(self) -> list[Dimension]:
        axes = self.axes_at_scale
        for part, named in (("together", self.together), ("exclude", self.exclusions)):
            for key in sorted(set(itertools.chain(*named)) - axes.keys()):
                raise InputError(f"{part}: {key} is not an axis; put it under [axes]")
        group_of = {key: group for group in self.together for key in group}
        groups = dict.fromkeys(tuple(group_of.get(key, [key])) for key in axes)
        return [self._steps(list(group)) for group in groups]

    def points_among(self, dimensions: list[Dimension]) -> list[dict[str, Any]]:
        """The values of the axes at each point, with the last axis moving fastest."""
        axes = self.axes_at_scale
        points = ({key: each[key] for key in axes} for each in _combinations(dimensions))
        return list(itertools.filterfalse(self._excludes, points))

    def points(self) -> Iterator[dict[str, Any]]:
        if not (kept := self.points_among(self.dimensions())):
            raise InputError("exclude: it leaves no point")
        yield from kept

    def variants(self, keys: Collection[str]) -> Iterator[dict[str, Any]]:
        """The settings of some runs, among which these `keys` take all their combinations."""
        dimensions = [
            each if each[0].keys() & set(keys) else each[:1] for each in self.dimensions()
        ]
        for axes in _combinations(dimensions):
            yield from self.runs_at(axes)


def _agreed(choices: set[str | None]) -> str | None:
    return choices.pop() if len(choices) == 1 else None


def _combinations(dimensions: list[Dimension]) -> Iterator[dict[str, Any]]:
    if (count := math.prod(map(len, dimensions))) > MOST_POINTS:
        raise InputError(f"its axes make {count:,} points; the limit is {MOST_POINTS:,}")
    for steps in itertools.product(*dimensions):
        yield {key: value for step in steps for key, value in step.items()}


def _parse_together(given: Any) -> list[list[str]]:
    """One list of names, or a list of such lists."""
    nested = isinstance(given, list | tuple) and all(isinstance(x, list | tuple) for x in given)
    groups = given if nested else [given]
    if not all(isinstance(group, list | tuple) and len(group) > 1 for group in groups):
        raise InputError('give two axes or more, as in ["l2.size", "l2.cycles"]')
    keys = [[declared(str(name)).key for name in group] for group in groups]
    refuse_repeats(itertools.chain(*keys))
    return keys


def _parse_exclusions(given: Any, folder: Path) -> list[dict[str, list[Any]]]:
    return [parse_axes(each, folder) for each in (given if isinstance(given, list) else [given])]


def _split_axes(paper: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings of [paper], and the axes of [paper.axes]."""
    axes = {key: value for key, value in paper.items() if key.lower().startswith("axes.")}
    settings = {key: value for key, value in paper.items() if key not in axes}
    return settings, {key.partition(".")[2]: values for key, values in axes.items()}


def parse_repeats(given: object) -> int:
    with blaming("repeats"):
        return int(Count(1, MOST_POINTS).parse(given, Path()))


def parse_experiment(name: str, table: Mapping[str, Any], folder: Path) -> Experiment:
    table = with_known_keys(table, "part", PARTS, "settings go under [set], [axes] or [baseline]")
    with blaming("[paper]"):
        table["paper"], at_paper_scale = _split_axes(flatten(table.get("paper", {})))

    def settings_under(part: str) -> dict[str, Any]:
        with blaming(f"[{part}]"):
            return parse_values(flatten(table.get(part, {})), folder)

    fixed, paper, baseline = map(settings_under, ("set", "paper", "baseline"))
    with blaming("[axes]"):
        axes = parse_axes(table.get("axes", {}), folder)
    with blaming("[paper.axes]"):
        paper_axes = parse_axes(at_paper_scale, folder)
        if strays := paper_axes.keys() - axes.keys():
            raise InputError(f"{min(strays)} is not under [axes]; give its quick values there")
    if both := fixed.keys() & axes.keys():
        raise InputError(f"{min(both)} is under both [set] and [axes]; keep one")
    with blaming("together"):
        together = _parse_together(table.get("together", []))
    with blaming("exclude"):
        exclusions = _parse_exclusions(table.get("exclude", []), folder)
    metric, better = parse_metric(table)
    if metric and not baseline:
        with blaming("metric"):
            check_column(metric, has_baseline=False)
    description = str(table.get("description", ""))
    parts = (fixed, paper, axes, baseline or None, paper_axes, together, exclusions)
    with blaming("[explore]"):
        goal = parse_goal(table["explore"]) if "explore" in table else None
        for column in goal.columns if goal and not baseline else ():
            if needs_baseline(column):
                raise InputError(f"{column} needs a [baseline]")
    repeats = parse_repeats(table.get("repeats", 1))
    plots = parse_plots(table.get("plot", []))
    return Experiment(name, description, metric, *parts, repeats, goal, better, plots)


def origin_of(path: Path) -> tuple[str, str]:
    parts = {key.lower(): value for key, value in read_toml(path).items()}
    runs = {key: value for key, value in parts.items() if key not in ("plot", "description")}
    text = json.dumps(runs, sort_keys=True, default=str)
    return str(path.absolute()), hashlib.sha256(text.encode()).hexdigest()


def load_experiment(path: Path, name: str | None = None) -> Experiment:
    table = read_toml(path)
    with blaming(path):
        return parse_experiment(name or str(path), table, path.parent)
