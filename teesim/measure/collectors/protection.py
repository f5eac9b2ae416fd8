"""Whether the isolation checker watched, and the storage that a user's mechanism adds."""

from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun


def collect(run: FinishedRun) -> Collected:
    bits = run.report.storage_bits
    counters = {} if bits is None else {"mechanism.storage_bits": bits}
    return Collected({"checker": run.report.checker}, counters)
