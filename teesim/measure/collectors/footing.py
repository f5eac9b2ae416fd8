"""What stands behind each value of the preset that bore on the run."""

from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun
from teesim.settings.presets import FOOTINGS, footing_of


def collect(run: FinishedRun) -> Collected:
    point, built_in = run.job.point, run.job.backend.fixed
    keys: dict[str, list[str]] = {footing: [] for footing in FOOTINGS}
    for key, value in point.preset.values.items():
        if not point.why_ignored(key) and key not in built_in:
            kept = point.settings[key] == value
            keys[footing_of(point.preset.sources[key]) if kept else "changed"].append(key)
    return Collected({"footing": keys})
