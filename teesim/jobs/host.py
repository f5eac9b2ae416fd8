"""The protocol of a host, which lies in teesim/hosts/NAME/host.py."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from teesim.build.cache import Artefact
from teesim.jobs.component import Component, Values
from teesim.jobs.design import Design, design_of
from teesim.jobs.job import Job
from teesim.jobs.launch import enclave_input
from teesim.jobs.once import Once
from teesim.jobs.program import Program
from teesim.jobs.simulation import Watch
from teesim.settings.point import Point
from teesim.settings.workloads import Workload

# Adds bytes to the boot blob, and gives their offset and size.
Place = Callable[[bytes], list[int]]


@dataclass(frozen=True)
class Host(Component, ABC):
    """The untrusted operating system of a job, once it is built."""

    image: Artefact | None = None  # its code inside the firmware's image, if it has any there
    has_processes: bool = False  # the programs run as its processes, and no enclave is made
    boot: Job | None = None  # which saves the machine that its jobs wake

    bootargs: ClassVar[str] = ""
    # If it does not mark the timers that programs set, only a long idleness shows a hang.
    marks_alarms: ClassVar[bool] = False

    @classmethod
    def why_unavailable(cls, packages: bool) -> str | None:
        """What this computer lacks to build it. `packages` says whether Debian's may be used."""
        return None

    @classmethod
    def is_plain(cls, settings: Values, workloads: Sequence[Workload]) -> bool:
        """Whether it has the machine to itself, and runs these as its own processes. Otherwise,
        enclaves with no design are only unprotected."""
        return False

    @classmethod
    def least_region(cls, settings: Values) -> int:
        """The memory.region that an enclave needs under it, whatever its program."""
        return 0

    @classmethod
    def adapted(cls, workload: Workload, point: Point, once: Once) -> Workload:
        """With whatever its programs need under this host."""
        return workload

    @classmethod
    @abstractmethod
    def build(cls, point: Point, once: Once) -> tuple["Host", Artefact]:
        """With the firmware that it runs on."""

    @property
    def artefacts(self) -> dict[str, Any]:
        """The digests of its files apart from the firmware, for a result's key."""
        return {}

    @property
    def packages(self) -> Mapping[str, str]:
        return {}

    def trusted_bytes(self) -> dict[str, int]:
        """Of what its programs stand on in place of the runtime."""
        return {}

    def firmware_settings(self, settings: Values) -> dict[str, int]:
        return {}

    def blob_nodes(self, job: Job, place: Place) -> dict[str, dict[str, list[int]]]:
        """Its own nodes of the boot blob's tree, by name."""
        return {}

    def blob_row(self, job: Job, program: Program, is_client: bool, place: Place) -> list[int]:
        """Where the program's image and its input lie. Both are for the runtime by default."""
        design = Design if is_client or self.has_processes else design_of(job.point.design)
        packed = enclave_input(program, job.point.effective, is_client, design)
        image, spare = design.image(program, packed, job.point.settings)
        held = design.input(image, packed, job.point.settings)
        return [place(image + bytes(spare))[0], len(image), *place(held)]

    def measured(self) -> tuple[bytes, bytes] | None:
        """If its enclaves start in something other than the runtime: that, and the digest of what
        it loads."""
        return None

    def saved_machine(self, watch: Watch | None) -> Artefact | None:
        """The RAM that `boot` leaves."""
        return None

    def from_cold(self, job: Job) -> Job:
        """The job with all that it needs to boot where there is no saved machine."""
        return job

    def failure_in(self, console: bytes) -> str | None:
        """Its last words, if it has stopped the machine."""
        return None


def host_of(settings: Values) -> type[Host]:
    return Host.defined_in(f"teesim.hosts.{settings['host']}.host")
