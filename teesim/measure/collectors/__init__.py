"""A module for each feature that has results. Its `collect(run)` gives them, as a Collected.

measure() calls every module here, in the order of their names, so a new one is listed nowhere.
None imports another.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Collected:
    fields: Mapping[str, Any] = field(default_factory=dict)  # of a Result
    counters: Mapping[str, int] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    printed: Mapping[str, float] = field(default_factory=dict)  # the programs' own metrics
