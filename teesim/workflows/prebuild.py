"""`build`: fills the cache, so that later runs need no network and compile nothing."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from teesim.build import debian
from teesim.common.errors import InputError, blaming
from teesim.common.sources import catalogue
from teesim.experiments.experiment import Experiment, parse_experiment
from teesim.experiments.overrides import experiment_of
from teesim.jobs.backend import backend_of
from teesim.jobs.boot import boot_blob
from teesim.jobs.commands import why_unavailable
from teesim.jobs.design import design_of
from teesim.jobs.host import host_of
from teesim.runner.planning import Planner
from teesim.settings.components import load_design
from teesim.settings.declarations import SETTINGS, Settings, parse_layers
from teesim.settings.kinds import Choice
from teesim.settings.point import PLUGGABLE
from teesim.settings.workloads import load_workload
from teesim.workflows.reproduce import reproduction_of


def _built_by() -> list[str]:
    """No other setting changes what is built or fetched."""
    components = [
        *(design_of(load_design(name)) for name in _names("tee")),
        *(host_of({"host": name}) for name in _names("host")),
        *(backend_of({"backend": name}) for name in _names("backend")),
    ]
    return [
        *PLUGGABLE,
        *(key for key, each in SETTINGS.items() if each.scope == "input" and key != "args"),
        *("place", "runtime.port", "memory.address_bits", "core.time_csr"),
        *(key for each in components for key in each.built_by),
    ]


def _names(key: str) -> list[str]:
    kind = SETTINGS[key].kind
    assert isinstance(kind, Choice)
    return kind.names()


def _workloads(packages: bool) -> Iterator[str]:
    for name in catalogue("workloads"):
        if not packages and load_workload(name).packages:
            continue
        if reason := why_unavailable(name):
            print(f"Not built: {name}. {reason}.", file=sys.stderr)
        else:
            yield name


def _everything_built_in(packages: bool) -> list[Experiment]:
    hello = {"workload": "micro/hello"}
    monitors = hello | {key: _names(key) for key in ("tee", "lpmp.policy", "memory.placement")}
    programs = {"workload": list(_workloads(packages)), "client": _names("client")}
    return [
        parse_experiment("built in", {"axes": axes}, Path.cwd())
        for axes in (monitors, programs, hello | {"runtime.port": _names("runtime.port")})
    ]


def _experiments_of(target: str, settings: Settings, packages: bool) -> list[Experiment]:
    if Path(target).is_file() or Path(target).suffix.lower() == ".toml":
        return [experiment_of(target, settings)]
    return reproduction_of(target, None, settings, packages).experiments


def _build(experiment: Experiment) -> None:
    planner = Planner([experiment])
    for given in experiment.variants(_built_by()):
        try:
            planner.resolve(given)
        except InputError:
            if not experiment.goal:
                raise
            continue  # as a search would
        if (job := planner.job(given)).host:
            boot_blob(job)  # a design may build a tool to pack its images
            job.host.saved_machine(None)


def prebuild(targets: Sequence[str], settings: Settings, packages: bool) -> None:
    """What these experiment files or papers need; or else all that is built in."""
    with debian.pinned({}):
        chosen = [
            each for target in targets for each in _experiments_of(target, settings, packages)
        ]
        for experiment in chosen or _everything_built_in(packages):
            with blaming(experiment.name):
                _build(experiment.overridden({} if chosen else parse_layers(settings), {}))
