"""A job: everything that one simulation needs, built and read."""

import functools
import hashlib
import json
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from teesim.build import tools
from teesim.build.cache import Artefact
from teesim.common.layouts import MONITOR_BASE
from teesim.common.revision import REVISION
from teesim.jobs.debugging import Debugging
from teesim.jobs.program import Program
from teesim.settings.declarations import PARAMETER, SETTINGS
from teesim.settings.memory_map import pool_base
from teesim.settings.point import DEFAULTS, Point, without

if TYPE_CHECKING:
    from teesim.jobs.backend import Backend
    from teesim.jobs.host import Host

_INPUTS = [key for key, each in SETTINGS.items() if each.scope == "input"]


@dataclass(frozen=True)
class LeadIn:
    """The quick back end that runs up to the region of interest, and hands the machine over."""

    backend: "Backend"
    libraries: dict[str, Artefact]  # as it needs them compiled
    settings: dict[str, Any]  # those that only it reads


@dataclass(frozen=True)
class Job:
    point: Point
    backend: "Backend"
    host: "Host | None"  # none if the firmware is the user's
    firmware: Artefact
    programs: list[Program]  # none if the firmware is the user's, or only a host boots
    files: dict[str, list[Artefact]] = field(default_factory=dict)  # by the setting that names them
    libraries: dict[str, Artefact] = field(default_factory=dict)  # C++ plug-ins, by setting
    auditor: Artefact | None = None  # a host that is loaded over that one, and may inject faults
    lead_in: LeadIn | None = None
    debugging: Debugging = field(default_factory=Debugging)

    @property
    def ram(self) -> range:
        return ram_of(self.point)

    @property
    def has_processes(self) -> bool:
        return bool(self.host and self.host.has_processes)

    @functools.cached_property
    def artefacts(self) -> dict[str, Any]:
        """The SHA-256 of all that runs, and the versions of Debian's packages in it."""
        every = [each for program in self.programs for each in program.with_client]
        packages = [each.packages for each in (*every, self.host) if each]
        return {
            **self.backend.artefacts,
            "firmware": self.firmware.elf.digest if self.programs else self.firmware.digest,
            "programs": [program.artefacts for program in self.programs],
            "packages": dict(sorted(pair for each in packages for pair in each.items())),
            **{key: [file.digest for file in files] for key, files in self.files.items()},
            **{key: library.digest for key, library in self.libraries.items()},
            **({"lead_in": self.lead_in.backend.artefacts} if self.lead_in else {}),
            **(self.host.artefacts if self.host else {}),
        }

    @functools.cached_property
    def key(self) -> str:
        """Names and paths are left out: what they stand for is in the artefacts."""
        effective = self.point.effective
        parameters = [
            key for key in effective.keys() - DEFAULTS.keys() if key.startswith(PARAMETER)
        ]
        left_out = _INPUTS + parameters + self.backend.fixed
        settings = to_json(without(effective, left_out))  # in their declared order
        words = [effective[key] for key in ("env", "bootargs", "extension", "outputs", "modules")]
        inputs = [tools.version("teesim"), REVISION, self.artefacts, words]
        inputs.append(self.backend.derived(effective))
        return hashlib.sha256(settings + json.dumps(inputs, sort_keys=True).encode()).hexdigest()

    def installed_here(self) -> "Job":
        """After it has been sent from another computer."""
        host = self.host
        if host and host.boot:
            host = replace(host, boot=host.boot.installed_here())
        lead = self.lead_in and replace(self.lead_in, backend=self.lead_in.backend.installed_here())
        return replace(self, backend=self.backend.installed_here(), host=host, lead_in=lead)


def ram_of(point: Point) -> range:
    end = pool_base(point.settings) + point.settings["memory.pool"]
    return range(MONITOR_BASE, end)
