"""What each design adds to the audit, in its teesim/designs/NAME/audit.py.

That module may define:

    SCENARIOS  attacks by scenario, which is a common one or a new row of the matrix
    DEFAULTS   values for the design's own settings, unless the user gives others
    ORDER      where its rows come among those of other designs; by default last
"""

import math
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import teesim.designs


@dataclass(frozen=True)
class Addition:
    scenarios: dict[str, list[str]]
    defaults: dict[str, Any]
    order: float


def _load(package: str) -> Addition:
    given = vars(import_module(f"teesim.designs.{package}.audit"))
    return Addition(
        given.get("SCENARIOS", {}), given.get("DEFAULTS", {}), given.get("ORDER", math.inf)
    )


_FILES = sorted(Path(teesim.designs.__file__).parent.glob("*/audit.py"))
ADDITIONS = sorted((_load(file.parent.name) for file in _FILES), key=lambda each: each.order)
