"""Our models are a plug-in for the user's gem5, which sim/gem5/system.py configures."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from teesim.backends.gem5 import statistics
from teesim.backends.gem5.build import LANGUAGE, build_plugin
from teesim.backends.gem5.description import (
    core_of,
    describe,
    period_of,
    prefetchers_that_gem5_lacks,
    settings_described,
)
from teesim.backends.gem5.installation import VARIABLE, Gem5, find_gem5
from teesim.backends.gem5.releases import for_release
from teesim.build.cache import Artefact
from teesim.common.errors import HostError
from teesim.common.sources import ROOT
from teesim.jobs.backend import Backend
from teesim.jobs.component import Values
from teesim.jobs.job import Job
from teesim.jobs.simulation import Simulation
from teesim.settings.ignoring import Ignored, has_hypervisor, why_refused
from teesim.settings.point import Point

SCRIPT = ROOT / "sim/gem5/system.py"


@dataclass(frozen=True)
class Gem5Backend(Backend):
    installed: Gem5
    script: Artefact

    title, language = "gem5", LANGUAGE
    wakes_machines = injects_faults = True
    times_outside_region = False

    @classmethod
    def why_unsupported(cls, point: Point) -> str | None:
        settings = point.effective
        if has_hypervisor(settings) or settings["core.hypervisor"]:
            return "gem5's detailed cores have no H extension; use backend=spike"
        if "zfa" in settings["isa"].split("_"):
            return "gem5 24 has no Zfa; take it out of isa, or use backend=spike"
        keys = prefetchers_that_gem5_lacks(settings)
        # Only O3 has a latency for traps.
        if settings["trap.extra_cycles"] and core_of(settings) != "o3":
            keys.append("trap.extra_cycles")
        return why_refused("backend", point.settings, keys[0]) if keys else None

    @classmethod
    def installation(cls) -> str:
        found = find_gem5()
        return f"{found.version} in {found.binary}, with its Minor, O3 and timing cores"

    @classmethod
    def build(cls, *chosen: Any) -> Self:
        found = find_gem5()
        return cls(build_plugin(found), found, Artefact(SCRIPT, SCRIPT.read_bytes()))

    def command(self, job: Job, folder: Path) -> tuple[list[str | Path], None]:
        settings = job.point.effective
        with (folder / "settings").open("a", encoding="utf-8") as lines:
            lines.write(f"boot.period={period_of(settings)}\n")
        (folder / "system.json").write_text(
            json.dumps(for_release(describe(settings), self.installed.names))
        )
        (folder / "system.py").write_bytes(self.script.content)
        (folder / "teesim_gem5.so").symlink_to(self.simulator.path)
        options = ["--quiet", "--listener-mode=off", "--outdir=.", "--dot-config="]
        return [self.installed.binary, *options, "system.py"], None

    def completed(self, simulation: Simulation, folder: Path) -> Simulation:
        text, report = (folder / "stats.txt").read_text(), simulation.report
        (report.region or report.window).counters.update(statistics.counters(text))
        return replace(simulation, statistics=text)

    @classmethod
    def passes_on(cls, effective: Values) -> set[str]:
        return settings_described(effective)

    @classmethod
    def times_every_phase(cls, settings: Values) -> bool:
        return bool(settings["gem5.setup"] == "detailed")

    @classmethod
    def takes_over(cls, settings: Values) -> int | None:
        return settings["gem5.warm_up"] if settings["roi.begin"] else None

    @classmethod
    def moot(cls, settings: Values) -> Ignored:
        return {} if settings["roi.begin"] else {"roi.begin": {"gem5.warm_up"}}

    @classmethod
    def derived(cls, settings: Values) -> dict[str, Any]:
        return describe(settings)

    @property
    def artefacts(self) -> dict[str, str]:
        own = {"gem5": self.installed.digest, "gem5_script": self.script.digest}
        return super().artefacts | own

    @property
    def versions(self) -> dict[str, str]:
        return {"gem5": self.installed.version}

    def installed_here(self) -> Self:
        if (found := find_gem5()).digest != self.installed.digest:
            raise HostError(f"a worker's {VARIABLE} is another build than yours; give it a copy")
        return replace(super().installed_here(), installed=found)
