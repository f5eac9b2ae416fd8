"""An experiment: settings, axes and a baseline, and the points that they make."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from teesim.errors import InputError, unknown
from teesim.settings.declarations import declared, parse_values
from teesim.sources import blaming, flatten, read_toml

MOST_POINTS = 100_000
PARTS = ("description", "metric", "set", "paper", "axes", "baseline")


@dataclass(frozen=True)
class Experiment:
    name: str
    description: str = ""
    metric: str | None = None  # what `overhead` compares, in place of the run phase
    fixed: dict[str, Any] = field(default_factory=dict)
    at_paper_scale: dict[str, Any] = field(default_factory=dict)
    axes: dict[str, list[Any]] = field(default_factory=dict)
    baseline: dict[str, Any] | None = None
    paper_axes: dict[str, list[Any]] = field(default_factory=dict)  # replace some of `axes`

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
        return self.axes | self.paper_axes if paper else self.axes

    @property
    def fixed_at_scale(self) -> dict[str, Any]:
        return self.settings_at({})

    def settings_at(self, axes: dict[str, Any]) -> dict[str, Any]:
        paper = (self.fixed | axes).get("scale") == "paper"
        return self.fixed | (self.at_paper_scale if paper else {}) | axes

    def values_of(self, key: str) -> list[Any]:
        """Those that an input or firmware setting takes."""
        return self.axes_at_scale.get(key, [self.fixed.get(key, declared(key).default)])

    def points(self) -> Iterator[dict[str, Any]]:
        """The values of the axes at each point, with the last axis moving fastest."""
        axes = self.axes_at_scale
        if (count := math.prod(map(len, axes.values()))) > MOST_POINTS:
            raise InputError(f"its axes make {count:,} points; the limit is {MOST_POINTS:,}")
        for values in itertools.product(*axes.values()):
            yield dict(zip(axes, values, strict=True))


def parse_axes(given: Mapping[str, Any], folder: Path) -> dict[str, list[Any]]:
    axes = {}
    for name, listed in flatten(given).items():
        key = declared(name).key
        values = listed if isinstance(listed, list | tuple | range) else [listed]
        if not values:
            raise InputError(f"{key}: an axis needs at least one value")
        axes[key] = [parse_values({key: value}, folder)[key] for value in values]
    return axes


def parse_experiment(name: str, table: Mapping[str, Any], folder: Path) -> Experiment:
    for part in table.keys() - set(PARTS):
        raise unknown("part", part, PARTS, "settings go under [set], [axes] or [baseline]")

    def settings_under(part: str) -> dict[str, Any]:
        with blaming(f"[{part}]"):
            given = table.get(part, {})
            if part == "paper" and isinstance(given, Mapping):
                given = {key: value for key, value in given.items() if key != "axes"}
            return parse_values(flatten(given), folder)

    fixed, paper, baseline = map(settings_under, ("set", "paper", "baseline"))
    with blaming("[axes]"):
        axes = parse_axes(table.get("axes", {}), folder)
    with blaming("[paper.axes]"):
        paper_axes = parse_axes(table.get("paper", {}).get("axes", {}), folder)
        if strays := paper_axes.keys() - axes.keys():
            raise InputError(f"{min(strays)} is not under [axes]; give its quick values there")
    if both := fixed.keys() & axes.keys():
        raise InputError(f"{min(both)} is under both [set] and [axes]; keep one")
    metric = table.get("metric")
    if metric is not None and not (isinstance(metric, str) and baseline):
        raise InputError("metric must be the name of one metric, and needs a [baseline]")
    description = str(table.get("description", ""))
    return Experiment(name, description, metric, fixed, paper, axes, baseline or None, paper_axes)


def load_experiment(path: Path, name: str | None = None) -> Experiment:
    table = read_toml(path)
    with blaming(path):
        return parse_experiment(name or str(path), table, path.parent)
