"""A point of a study as the store keeps it: the runs that it needs, and how to repeat one."""

import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from teesim.settings.declarations import show

Runs = dict[str, dict[str, Any]]  # the settings of each, by key

_OPTIONS = ("tee", "platform", "backend")  # settings that have an option of their own


def id_of(key: str) -> str:
    """With a letter first, or a spreadsheet would take some for numbers."""
    return f"p{key[:12]}"


@dataclass(frozen=True)
class StoredPoint:
    experiment: str
    axes: dict[str, Any]
    key: str
    baseline_key: str | None
    metric: str | None
    failure: str | None  # of a computer, which is why a result is missing
    settings: dict[str, Any]  # all that were given, as `teesim run` would take them
    baseline: dict[str, Any] | None
    number: int  # in the whole study, of which a shard has some
    comparison: dict[str, Any] = field(default_factory=dict)  # see Experiment.comparison()


def runs_of(points: Iterable[StoredPoint]) -> Runs:
    return {
        key: settings
        for point in points
        for key, settings in ((point.key, point.settings), (point.baseline_key, point.baseline))
        if key and settings
    }


def _quoted(word: str) -> str:
    """A control character would not survive being shown and copied."""
    if word.isprintable():
        return shlex.quote(word)
    escaped = (
        chr(byte) if bytes([byte]).isalnum() else f"\\x{byte:02x}" for byte in os.fsencode(word)
    )
    return f"$'{''.join(escaped)}'"


def command_for(point: StoredPoint) -> str:
    settings = point.settings
    verb, subject = ("run", "workload") if settings.get("workload") else ("exec", "firmware")
    words = ["teesim", verb, show(subject, settings[subject])]
    for key, value in settings.items():
        if key in _OPTIONS:
            words += [f"--{key}", show(key, value)]
        elif key != subject and value is not None:
            words += ["--set", f"{key}={show(key, value)}"]
    return " ".join(map(_quoted, words))
