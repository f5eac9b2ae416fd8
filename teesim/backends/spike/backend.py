"""Our simulator is a program of its own, linked against the packaged Spike."""

import os
from pathlib import Path
from typing import Any, Self

from teesim.backends.spike.build import LANGUAGE, build_simulator
from teesim.build import tools
from teesim.jobs.backend import Backend
from teesim.jobs.job import Job


class Spike(Backend):
    title, language = "Spike", LANGUAGE
    wakes_machines = injects_faults = can_be_debugged = True

    @classmethod
    def installation(cls) -> str:
        return f"{tools.version('spike')} in {tools.spike_folder()}"

    @classmethod
    def build(cls, *chosen: Any) -> Self:
        return cls(build_simulator())

    def command(self, job: Job, folder: Path) -> tuple[list[str | Path], dict[str, str]]:
        search = [str(tools.spike_folder() / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
        return [self.simulator.path], {
            "LD_LIBRARY_PATH": os.pathsep.join(filter(None, search)),
            "ASAN_OPTIONS": "detect_leaks=0",  # the machine lives until the process ends
        }
