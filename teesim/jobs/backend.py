"""The protocol of a back end, which lies in teesim/backends/NAME/backend.py."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from teesim.build.cache import Artefact, built
from teesim.common.errors import HostError
from teesim.jobs.component import Component, Values
from teesim.jobs.job import Job
from teesim.jobs.simulation import Simulation


class NotInstalledError(HostError):
    """The user has not asked for this optional back end's simulator to be used."""


@dataclass(frozen=True)
class Backend(Component, ABC):
    """A simulator, once it is built. Its process runs in the folder that sim/common/folder.h
    describes, and its file in configs/backends/ says which settings it heeds."""

    simulator: Artefact  # our own code: a program, or a plug-in for somebody else's

    title: ClassVar[str]
    language: ClassVar[tuple[str, ...]]  # the flags for a user's C++ plug-in
    wakes_machines: ClassVar[bool] = False  # that a host has saved
    times_outside_region: ClassVar[bool] = True  # of interest, if there is one
    injects_faults: ClassVar[bool] = False  # as an audit needs
    can_be_debugged: ClassVar[bool] = False  # it takes a job's `debugging`

    @classmethod
    @abstractmethod
    def installation(cls) -> str:
        """What this computer has of it, in words. Raises HostError if that will not do."""

    @classmethod
    @abstractmethod
    def build(cls, *chosen: Any) -> Self:
        """`chosen` are the values of the settings in `built_by`."""

    @abstractmethod
    def command(self, job: Job, folder: Path) -> tuple[list[str | Path], dict[str, str] | None]:
        """Its process's words and environment, once it has added its own files to `folder`."""

    def completed(self, simulation: Simulation, folder: Path) -> Simulation:
        """With what its process left in `folder` besides the report."""
        return simulation

    @classmethod
    def passes_on(cls, effective: Values) -> set[str]:
        """Of the settings that its file says it may replace, those that it heeds at this point."""
        return set()

    @classmethod
    def times_every_phase(cls, settings: Values) -> bool:
        return True

    @classmethod
    def takes_over(cls, settings: Values) -> int | None:
        """How many instructions before the region of interest it takes the machine over from the
        default back end, if it does."""
        return None

    @classmethod
    def derived(cls, settings: Values) -> dict[str, Any]:
        """What it makes of the settings, so that a result's key changes when that does."""
        return {}

    @property
    def fixed(self) -> list[str]:
        """The settings that it has built in. Their values are no part of a result's key."""
        return []

    @property
    def artefacts(self) -> dict[str, str]:
        return {"simulator": self.simulator.digest}

    @property
    def versions(self) -> dict[str, str]:
        return {}

    def installed_here(self) -> Self:
        """After it has been sent from another computer."""

        def write(target: Path) -> None:
            target.write_bytes(self.simulator.content)
            target.chmod(0o755)

        copy = built("sent simulator", [], self.simulator.digest, write, quiet=True)
        return replace(self, simulator=copy)


def backend_of(settings: Values) -> type[Backend]:
    return Backend.defined_in(f"teesim.backends.{settings['backend']}.backend")
