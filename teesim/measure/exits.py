"""What a guest's exits cost, from the simulator's sums of them."""

from collections.abc import Mapping

_MEANS = {"cycles": "trip_cycles", "out_cycles": "exit_cycles", "in_cycles": "entry_cycles"}


def metrics(counters: Mapping[str, int]) -> dict[str, float]:
    """For each reason that occurred: the mean round trip, and its two ends."""
    means = {}
    for name, total in counters.items():
        match name.split("."):
            case ["exits", reason, summed] if count := counters[f"exits.{reason}"]:
                means[f"{reason}_{_MEANS[summed]}"] = total / count
    return means
