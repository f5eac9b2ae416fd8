"""What a region of interest holds of the phases, and of the monitor's counters."""

from typing import Any

from teesim.jobs.records import read_counters

OF_THE_WHOLE_RUN = {"output.lost_bytes"}  # as the output is


def phases(region: dict[str, Any]) -> dict[str, int]:
    setup = region["late_setup"]
    return {"create": setup, "run": region["cycles"] - setup, "destroy": 0}


def has_monitor_counters(report: dict[str, Any]) -> bool:
    """Not from a back end whose caches hide the latest values from RAM."""
    return "counters_at_bounds" in report


def monitor_counters(report: dict[str, Any], final: dict[str, int]) -> dict[str, int]:
    """`final` are those at the end of the run."""
    counters = {name: final[name] for name in OF_THE_WHOLE_RUN & final.keys()}
    if not has_monitor_counters(report):
        return counters
    before, after = (read_counters(bytes(table)) for table in report["counters_at_bounds"])
    after = dict.fromkeys(final, 0) if report["unreached"] == "roi.begin" else after or final
    counters = {name: count - before.get(name, 0) for name, count in after.items()} | counters
    # Marks also tell of enclaves that could not be created, and of the host's processes.
    peak = min(report["most_alive_in_region"], after.get("enclaves.peak_live", 0))
    return counters | {"enclaves.peak_live": peak}
