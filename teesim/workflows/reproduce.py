"""`reproduce`: the built-in experiments that a target stands for. They then run as a sweep."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from teesim.common.errors import HostError, InputError, unknown
from teesim.common.sources import catalogue
from teesim.experiments.experiment import Experiment, load_experiment
from teesim.experiments.lineup import absent_designs
from teesim.experiments.study import Study
from teesim.jobs.backend import backend_of
from teesim.jobs.commands import why_unavailable
from teesim.jobs.host import host_of
from teesim.settings.declarations import OWN_SETTINGS, SETTINGS, Settings, parse_layers
from teesim.settings.workloads import check_parameters, load_workload, members

POLICY = "lpmp.policy"
ON_DEFAULT_HOST = {"host": SETTINGS["host"].default}
CHECKS_OF_THE_MODEL = ("validation/", "crosscheck/")  # which `all` leaves out


@dataclass(frozen=True)
class Selection:
    experiments: list[Experiment] = field(default_factory=list)
    omissions: dict[str, str] = field(default_factory=dict)  # by figure: what is left out, and why


def _workloads(experiment: Experiment) -> list[str]:
    return [name for value in experiment.values_of("workload") for name in members(value)]


def _packaged(experiment: Experiment) -> list[str]:
    return [name for name in _workloads(experiment) if load_workload(name).packages]


def _choices(experiment: Experiment, key: str) -> list[str]:
    in_baseline = (experiment.baseline or {}).get(key)
    return [name for name in (*experiment.values_of(key), in_baseline) if name]


def _why_not_run(experiment: Experiment, packages: bool) -> str | None:
    for name in _choices(experiment, "backend"):
        try:
            backend_of({"backend": name}).installation()
        except HostError as error:
            return str(error)
    names = _packaged(experiment)
    if names and not packages:
        return "Debian's packages are needed, and --no-packages was given"
    hosts = (host_of({"host": name}) for name in _choices(experiment, "host"))
    reasons = [*map(why_unavailable, names), *(each.why_unavailable(packages) for each in hosts)]
    return next(filter(None, reasons), None)


def _overridden(experiment: Experiment, overrides: dict[str, Any]) -> Experiment:
    """Where policies are compared, another one joins them."""
    compared, chosen = experiment.axes.get(POLICY), overrides.get(POLICY)
    if not compared or not chosen or chosen in compared:
        return experiment.overridden(overrides, {})
    others = {key: value for key, value in overrides.items() if key != POLICY}
    return experiment.overridden(others, {POLICY: [*compared, chosen]})


def _figures_of(target: str) -> dict[str, dict[str, Path]]:
    """The files of each: its own, followed by those of its parts."""
    files = catalogue("configs/experiments")
    known = [name for name in files if "." not in name]
    figures = [name for name in known if target in (name, name.partition("/")[0])]
    if target == "all":
        figures = [name for name in known if not name.startswith(CHECKS_OF_THE_MODEL)]
    if not figures:
        raise unknown("experiment", target, ["all", *known])
    return {
        figure: {name: files[name] for name in sorted(files) if name.partition(".")[0] == figure}
        for figure in sorted(figures)
    }


def _experiments_in(files: dict[str, Path], overrides: dict[str, Any]) -> list[Experiment]:
    loaded = [load_experiment(path, name) for name, path in files.items()]
    # A part that only brings packaged programs has no purpose once the user has chosen another.
    # Nor has one that is named for a host, once they have chosen the host.
    replaced = overrides.keys() & {"workload", "args"}
    return [
        _overridden(each, overrides)
        for each in loaded
        if not (replaced and each.name != each.figure and _packaged(each))
        and not ("host" in overrides and OWN_SETTINGS["host"].keys() & each.name.split("."))
    ]


def _why_not_on_its_host(own: list[Experiment], packages: bool) -> str | None:
    """For a figure whose first file chooses a host, and that needs nothing else that is missing."""
    if "host" not in own[0].fixed or _why_not_run(own[0].overridden(ON_DEFAULT_HOST, {}), packages):
        return None
    return _why_not_run(own[0], packages)


def select(target: str, overrides: dict[str, Any], packages: bool = True) -> Selection:
    experiments: list[Experiment] = []
    left_out: dict[tuple[str, str], list[str]] = {}
    stand_ins: dict[str, str] = {}
    for figure, files in _figures_of(target).items():
        if absent := absent_designs(files.values()):
            left_out[figure, f"This teesim has no design {' or '.join(absent)}"] = list(files)
            continue
        own = _experiments_in(files, overrides)
        if "host" not in overrides and (why_not := _why_not_on_its_host(own, packages)):
            kept = _experiments_in(files, overrides | ON_DEFAULT_HOST)
            for name in sorted({each.name for each in own} - {each.name for each in kept}):
                left_out.setdefault((figure, why_not), []).append(name)
            stand_ins[figure], own = why_not, kept
        experiments += own
    workloads = {name for each in experiments for name in _workloads(each)}
    check_parameters(overrides, workloads, overrides.get("args") is not None)
    why_not_by_name = {each.name: _why_not_run(each, packages) for each in experiments}
    selection = Selection()
    for each in experiments:
        if why_not := why_not_by_name[each.figure] or why_not_by_name[each.name]:
            left_out.setdefault((each.figure, why_not), []).append(each.name)
        else:
            selection.experiments.append(each)
    for (figure, why_not), names in left_out.items():
        selection.omissions[figure] = f"Not run: {', '.join(names)}. {why_not}."
    for figure, why_not in stand_ins.items():
        selection.omissions[figure] = (
            f"{figure} runs with host={ON_DEFAULT_HOST['host']}, in place of its paper's. "
            + selection.omissions.get(figure, f"{why_not}.")
        )
    if not selection.experiments:
        reasons = ". ".join(dict.fromkeys(why_not for _, why_not in left_out))
        raise (HostError if packages else InputError)(f"Not run: {target}. {reasons}.")
    return selection


def reproduction_of(target: str, scale: str | None, settings: Settings, packages: bool) -> Study:
    overrides = parse_layers(settings, {"scale": scale} if scale else None)
    selection = select(target.lower().strip("/"), overrides, packages)
    for omission in selection.omissions.values():
        print(omission, file=sys.stderr)
    return Study(selection.experiments, "reproduce", overrides, selection.omissions)
