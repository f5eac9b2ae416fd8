"""Metrics: the lines that report one, their mean over enclaves, and which way is better."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError, blaming
from teesim.common.tables import flatten
from teesim.settings.kinds import Choice

PREFIX = "metrics."  # before a name that something else has
RUN_PHASE = "phases.run"
NAME = r"\w[\w./%:@#+()\[\]-]*"

_LINE = re.compile(
    rf"^[ \t]*metric[ \t]+({NAME})[ \t]+([-+]?(?:\.?[0-9]|(?i:nan|inf(?:inity)?)\b).*)",
    re.MULTILINE,
)
# A unit or a remark may follow. More digits may not, since `1,000` and `0x10` are not 1 and 0.
_VALUE = re.compile(
    r"([-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"(?!x[0-9a-fA-F])(?:[^\W\d]|[%/])*(?:\s+(?:[^\s\d]|1/).*)?"
)
_RATES = r"(.*_)?((mib|operations|requests|images)_per_second|bytes_per_kilocycle)"
_TIMES = r"(?!(.*_)?per_).*(_cycles|_seconds|latency_\w+_us)"
_BUILT_IN = {
    "higher": rf"{_RATES}|mee\.metadata_hit_percent",
    "lower": rf"{_TIMES}|mee\.storage_overhead_percent|{re.escape(RUN_PHASE)}",
}


def printed_in(streams: Iterable[str], finished: bool) -> dict[str, float]:
    """The last value of each. If the program has not `finished`, nor has a line with no end."""
    whole = (text if finished else text.rpartition("\n")[0] for text in streams)
    last = dict(line for text in whole for line in _LINE.findall(text))
    values = {
        name: float(found[1])
        for name, rest in last.items()
        if (found := _VALUE.fullmatch(rest.rstrip()))
    }
    return {name: value for name, value in values.items() if math.isfinite(value)}


def means(each: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Over those that have the metric. It is exact, and so the same in any order."""
    values = defaultdict(list)
    for metrics in each:
        for name, value in metrics.items():
            values[name].append(value)
    return {name: statistics.mean(found) for name, found in values.items()}


def joined(printed: Mapping[str, float], measured: Mapping[str, float]) -> dict[str, float]:
    """A program cannot take the name of a metric that the harness has `measured`."""
    renamed = {PREFIX * (name in measured) + name: value for name, value in printed.items()}
    return renamed | dict(measured)


def built_in_direction(metric: str) -> str | None:
    return next((way for way, names in _BUILT_IN.items() if re.fullmatch(names, metric)), None)


def parse_metric(table: Mapping[str, Any]) -> tuple[str | None, dict[str, str]]:
    """A file's `metric`, and its `better`: a word for that metric, or a table of them by name."""
    metric, better = table.get("metric"), table.get("better", {})
    if metric is not None and not (isinstance(metric, str) and re.fullmatch(NAME, metric)):
        raise InputError(f"metric: {metric!r} is not allowed; give the name of one metric")
    with blaming("better"):
        if not isinstance(better, Mapping):
            if not metric:
                raise InputError('give metric = "NAME" too, or write better.NAME = "higher"')
            better = {metric: better}
        ways = {
            name: Choice(*_BUILT_IN).parse(way, Path()) for name, way in flatten(better).items()
        }
    return metric, ways
