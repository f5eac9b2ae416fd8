"""Settings for the scenario of random valid and invalid calls, on several harts."""

from teesim.jobs.simulation import simulate
from tests.support.flaws import with_flaw
from tests.support.scenarios import scenario_job

# Scrubbing and slices are short, so that the harts meet often.
BUSY = {"memory.pool": "32MiB", "memory.chunk": "256KiB", "runtime.pages": "4KiB"}
BUSY |= {"dram.latency": "2ns", "scheduler.tick": "10us", "scheduler.slice": 1, "enclaves": 16}
ROUNDS = [
    {"runtime.port": "supervisor", "interleave.cycles": 50},
    {"runtime.port": "user", "platform": "d1", "pmp.cached_in_tlb": True, "l2tlb.verdicts": True},
]


def finds(flaw, settings):
    """Whether the checker catches that flaw within a few seeds."""
    busy = BUSY | ROUNDS[0] | settings
    jobs = (scenario_job("random_calls", busy, variation=seed) for seed in range(8))
    return any(simulate(with_flaw(job, flaw)).report.violation for job in jobs)
