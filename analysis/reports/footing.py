"""The part of a report that says what stands behind its presets' values."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from teesim.analysis.reports.page import Section, Table
from teesim.store.database import Store
from teesim.store.points import StoredPoint

REMARK = (
    "A measured value was read off silicon or RTL, and a fitted one chosen to match such a "
    "measurement. A documented one is from a manual, a paper or the RTL's source. "
    "Nothing stands behind an assumed one. The study changed the rest."
)


def footing_sections(
    points: Sequence[StoredPoint], results: pd.DataFrame, store: Store
) -> list[Section]:
    """From one run for each experiment, platform and back end; none if no result says."""
    ran = (points[index] for index in results.index[results["cycles"].fillna(0) > 0])
    samples = {
        (each.experiment, each.settings.get("platform"), each.settings.get("backend")): each
        for each in ran
    }
    keys: dict[tuple[str, str, str], dict[str, None]] = {}
    for point in samples.values():
        if result := store.result(point.key):
            machine = Path(result.settings["platform"]).name, result.settings["backend"]
            for footing, names in result.footing.items():
                for name in names:
                    changed = name in point.axes
                    keys.setdefault((*machine, "changed" if changed else footing), {})[name] = None
    rows = [(*row, len(names), ", ".join(names)) for row, names in sorted(keys.items())]
    table = pd.DataFrame(rows, columns=["platform", "backend", "footing", "values", "settings"])
    return (
        [Section("Footing", [REMARK], tables=[Table("The presets' values", table)])] if rows else []
    )
