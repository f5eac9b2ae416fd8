"""What a report says of how its points were simulated."""

from pathlib import Path
from typing import Any

from teesim.experiments.experiment import Experiment
from teesim.settings.declarations import show


def assignments(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}={show(key, value)}" for key, value in settings.items())


def note_on(experiment: Experiment, *parts: Experiment) -> str:
    """For under a figure."""

    def named(key: str) -> str:
        return " and ".join(Path(value).name for value in experiment.values_of(key))

    rv8 = any("rv8/" in str(each.values_of("workload")) for each in (experiment, *parts))
    stand_in = " The RV8 programs are equivalents, not the originals." if rv8 else ""
    return f"Simulated on {named('platform')} at {named('scale')} scale.{stand_in}"


def remarks_on(experiment: Experiment) -> list[str]:
    """For the head of its section."""
    remarks = [note_on(experiment)]
    if experiment.fixed:
        remarks.append(f"At every point: {assignments(experiment.fixed_at_scale)}.")
    if experiment.baseline:
        compared = experiment.metric or "the run phase, or the metric under overhead_of,"
        remarks.append(
            f"Overhead compares {compared} with the same point under "
            f"{assignments(experiment.baseline)}. ≥ marks a run that was stopped at a limit, "
            "and so gives a lower bound."
        )
    if (goal := experiment.goal) and goal.constraints:
        remarks.append(f"Constraints: {', '.join(each.text for each in goal.constraints)}.")
    return remarks
