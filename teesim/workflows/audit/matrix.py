"""Runs the scenarios against each design."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from teesim.common.errors import AuditError, unknown
from teesim.runner.batch import workers_for
from teesim.settings.declarations import Settings, parse_layers
from teesim.workflows.audit.attacks import Setup, run_attack
from teesim.workflows.audit.outcomes import Observation, Outcome, worst
from teesim.workflows.audit.scenarios import SCENARIOS, Attack
from teesim.workflows.audit.setups import setups_for


@dataclass(frozen=True)
class Finding:
    scenario: str
    tee: str
    outcome: Outcome
    evidence: str


def check_complete(findings: Sequence[Finding]) -> None:
    if failed := [each for each in findings if each.outcome == "error"]:
        raise AuditError(
            f"{len(failed)} of {len(findings)} outcomes are unknown; the first is "
            f"{failed[0].scenario} under {failed[0].tee}: {failed[0].evidence}"
        )


def attack(setup: Setup, how: Attack) -> Observation:
    if setup.job.point.unsupported:
        return Observation("error", setup.job.point.unsupported)
    return run_attack(setup, how) if isinstance(how, str) else how(setup)


def run_audit(scenarios: Sequence[str], jobs: int | None, *layers: Settings) -> list[Finding]:
    """With no `scenarios`, all are run. One that came to no outcome is among the findings."""
    given, workers = parse_layers(*layers), workers_for(jobs)
    for name in scenarios:
        if name not in SCENARIOS:
            raise unknown("scenario", name, SCENARIOS)
    chosen = {name: SCENARIOS[name] for name in scenarios or SCENARIOS}
    setups = setups_for(given)
    attacks = dict.fromkeys(how for listed in chosen.values() for how in listed)
    runs = [(tee, how) for tee in setups for how in attacks]
    with ThreadPoolExecutor(workers) as pool:
        results = pool.map(lambda run: attack(setups[run[0]], run[1]), runs)
        observations = dict(zip(runs, results, strict=True))
    return [
        Finding(name, tee, **vars(worst([observations[tee, how] for how in listed])))
        for name, listed in chosen.items()
        for tee in setups
    ]
