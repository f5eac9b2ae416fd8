"""The two jobs of a confirmation, or at once the reason why there can be none."""

from dataclasses import replace
from typing import Any

from teesim.common.errors import InputError
from teesim.jobs.job import Job
from teesim.jobs.resolver import Resolver
from teesim.settings.declarations import Settings, parse_layers
from teesim.settings.point import DEFAULTS, Point
from teesim.store.references import find_run, is_reference
from teesim.workflows.rerun import job_again
from teesim.workflows.run import job_for

# The recorder lengthens its interval as the run goes on.
_SAMPLED = {"backend": DEFAULTS["backend"], "trace.interval": "10us"}
# At another value, each brings state that lies outside RAM, the CLINT, and one hart's
# registers and protection.
_NOT_HANDED_OVER = (
    *("firmware", "host", "harts", "core.hypervisor", "virtio.enabled"),
    *("mee.region", "extlib"),
)


def _check_backend(name: str) -> None:
    if name == _SAMPLED["backend"]:
        raise InputError(f"backend={name} is what gets confirmed; name another to confirm it on")


def _check_point(point: Point) -> None:
    if point.unsupported:
        raise InputError(f"this point cannot be confirmed: {point.unsupported}")
    for key in _NOT_HANDED_OVER:
        if (value := point.effective.get(key)) and value != DEFAULTS[key]:
            raise InputError(f"a machine with {key}={value} cannot be handed over")


def jobs_for(target: Any, backend: str, *layers: Settings) -> tuple[Job, Job]:
    """The job to be confirmed, and the same on `backend`. `target` is a workload, or DIR:ID."""
    other = parse_layers({"backend": backend})
    _check_backend(other["backend"])
    stored = find_run(target) if isinstance(target, str) and is_reference(target) else None
    given = parse_layers(stored.settings if stored else {"workload": target}, *layers)
    given = {key: value for key, value in given.items() if not key.startswith("trace.")}
    _check_point(Resolver().resolve(given | other))

    def job(own: Settings) -> Job:
        return job_again(replace(stored, settings=given), own) if stored else job_for(given, own)

    return job(_SAMPLED), job(other)
