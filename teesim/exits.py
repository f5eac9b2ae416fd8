"""What a guest's exits cost, from the simulator's sums of them."""

from collections.abc import Mapping


def metrics(counters: Mapping[str, int]) -> dict[str, float]:
    """For each reason that occurred: the mean round trip, and its two ends."""
    reasons = [name for name in counters if name.startswith("exits.") and name.count(".") == 1]
    return {
        f"{name.removeprefix('exits.')}_{part}": counters[f"{name}.{summed}"] / counters[name]
        for name in reasons
        for part, summed in (
            ("trip_cycles", "cycles"),
            ("exit_cycles", "out_cycles"),
            ("entry_cycles", "in_cycles"),
        )
        if counters[name]
    }
