"""Our test bench is a program of its own, with one core's RTL inside it."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from teesim.backends.rtl.build import bench_digest, build_simulator
from teesim.backends.rtl.core import CORES, EVENTS, core_named
from teesim.backends.rtl.installation import program, rtl_folder, verilator_version
from teesim.build import native
from teesim.jobs.backend import Backend
from teesim.jobs.component import Values
from teesim.jobs.job import Job
from teesim.jobs.simulation import Simulation
from teesim.settings.components import load_backend
from teesim.settings.declarations import show
from teesim.settings.ignoring import why_refused
from teesim.settings.point import DEFAULTS, Point
from teesim.settings.presets import load_platform

# Spike's limits would take days here.
OWN_DEFAULTS = {"limit.instructions": 10**8, "limit.stuck": 0.005, "checker": False}


@functools.cache
def _fixed_by(name: str) -> dict[str, Any]:
    values = DEFAULTS | load_platform(name).values
    return {key: values[key] for key in load_backend("rtl").fixed}


def _why_other_hardware(point: Point, name: str) -> str | None:
    settings, fixed = point.settings, _fixed_by(name)
    differing = [key for key in fixed if point.effective.get(key, fixed[key]) != fixed[key]]
    for key in differing if settings["workload"] else ():
        if point.design.defaults.get(key) == settings[key]:
            needed = f"{key}={show(key, settings[key])}"
            return f"tee={settings['tee']} needs {needed}, which {name}'s RTL lacks"
    if not differing:
        return None
    key = "core.hypervisor" if "core.hypervisor" in differing else differing[0]
    return f"{why_refused('backend', settings, key)}: {name}'s RTL has {show(key, fixed[key])}"


@dataclass(frozen=True)
class Rtl(Backend):
    core: str
    digest: str  # of the RTL and the bench's sources
    verilator: str

    title, language = "RTL", native.CPP20
    built_by = ("rtl.core",)

    @classmethod
    def implied(cls, settings: Values, given: Values) -> dict[str, Any]:
        return {key: given.get(key, value) for key, value in OWN_DEFAULTS.items()}

    @classmethod
    def why_unsupported(cls, point: Point) -> str | None:
        settings, name = point.settings, point.settings["rtl.core"]
        if name not in CORES:
            return f"platform={settings['platform']} has no RTL; use {' or '.join(CORES)}"
        if settings["checker"]:
            return f"{why_refused('backend', settings, 'checker')}: it looks into Spike's models"
        core = core_named(name)
        clock, period = settings["core.frequency"], core.timer_period
        if period and clock != period * settings["timer.frequency"]:
            return (
                f"{name}'s RTL has a timer that ticks every {period} cycles; "
                f"make core.frequency {period} times timer.frequency"
            )
        return _why_other_hardware(point, name)

    @classmethod
    def installation(cls) -> str:
        cores = [core_named(name) for name in CORES]
        for core in cores:
            rtl_folder(core)
        version = verilator_version()
        program("make")
        return f"Verilator {version}, {', '.join(f'{c.package} {c.version}' for c in cores)}"

    @classmethod
    def build(cls, *chosen: Any) -> Self:
        (name,) = chosen
        return cls(build_simulator(name), name, bench_digest(name), verilator_version())

    def command(self, job: Job, folder: Path) -> tuple[list[str | Path], None]:
        return [self.simulator.path], None

    def completed(self, simulation: Simulation, folder: Path) -> Simulation:
        report, core = simulation.report, core_named(self.core)
        for span in filter(None, (report.whole, report.window, report.region)):
            for name in set(EVENTS) - set(core.counters):
                span.counters.pop(name, None)
        kind, _, number = report.ending.partition(" ")
        if kind == "refusal":
            ending = f"{kind} {core.refusals[int(number) - 1]}"
            report = report.model_copy(update={"ending": ending})
        return replace(simulation, report=report)

    @property
    def fixed(self) -> list[str]:
        return list(_fixed_by(self.core))

    @property
    def artefacts(self) -> dict[str, str]:
        """The program's own digest would change with each new setting of the timing models."""
        return {"simulator": self.digest}

    @property
    def versions(self) -> dict[str, str]:
        core = core_named(self.core)
        return {"verilator": self.verilator, core.package: core.version}
