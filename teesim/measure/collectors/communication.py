"""Where the cycles of a round of communication went, if the firmware marked its activities."""

from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun

TRANSFER = ("copy", "encryption", "mapping", "fence", "protection")
ACTIVITIES = (*TRANSFER, "switch", "use", "other")


def collect(run: FinishedRun) -> Collected:
    activities = run.report.activities
    if not activities or run.status != "ok":  # the last end of the round may then be missing
        return Collected()
    spent = {name: activities[name] for name in ACTIVITIES}
    metrics = {
        "transfer_cycles": sum(spent[name] for name in TRANSFER),
        "end_to_end_cycles": activities["elapsed"],
        **{f"{name}_cycles": cycles for name, cycles in spent.items()},
        **{f"{name}_share": cycles / sum(spent.values()) for name, cycles in spent.items()},
    }
    return Collected(metrics=metrics)
