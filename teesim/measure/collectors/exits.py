"""What a guest's exits cost, from the simulator's sums of them."""

from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun

_MEANS = {"cycles": "trip_cycles", "out_cycles": "exit_cycles", "in_cycles": "entry_cycles"}


def collect(run: FinishedRun) -> Collected:
    """For each reason that occurred: the mean round trip, and its two ends."""
    means, counters = {}, run.counters
    for name, total in counters.items():
        match name.split("."):
            case ["exits", reason, summed] if count := counters[f"exits.{reason}"]:
                means[f"{reason}_{_MEANS[summed]}"] = total / count
    return Collected(metrics=means)
