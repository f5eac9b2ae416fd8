"""The sizes of the memory encryption engine, and the shares that follow from its counters."""

from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun


def _metrics(counters: dict[str, int]) -> dict[str, float]:
    if "mee.protected_bytes" not in counters:
        return {}
    shares = {
        "mee.storage_overhead": counters["mee.metadata_bytes"] / counters["mee.protected_bytes"]
    }
    hits = counters.get("mee.metadata_hits", 0)
    if lookups := hits + counters.get("mee.metadata_misses", 0):
        shares["mee.metadata_hit"] = hits / lookups
    return {f"{name}_percent": round(100 * share, 3) for name, share in shares.items()}


def collect(run: FinishedRun) -> Collected:
    sizes = run.report.encryption
    return Collected(counters=sizes, metrics=_metrics(run.counters | sizes))
