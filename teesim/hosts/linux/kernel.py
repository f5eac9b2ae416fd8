"""What a job has of Linux, whichever design it is the host of."""

from collections.abc import Mapping
from dataclasses import dataclass

from teesim.build.cache import Artefact
from teesim.jobs.console import panic_in
from teesim.jobs.host import Host


def without_hypervisor(isa: str) -> str:
    return isa.replace("rv64imafdch", "rv64imafdc")


@dataclass(frozen=True, kw_only=True)
class Kernel(Host):
    kernel: Artefact
    versions: Mapping[str, str]  # of its package
    initramfs: Artefact
    launcher: Artefact | None = None  # none in the boot that saves the machine

    bootargs = "console=ttyS0 quiet"

    @property
    def digests(self) -> dict[str, str]:
        files = {"kernel": self.kernel, "initramfs": self.initramfs, "launcher": self.launcher}
        return {name: file.digest for name, file in files.items() if file}

    def trusted_bytes(self) -> dict[str, int]:
        return {"linux": len(self.kernel.content)}

    def failure_in(self, console: bytes) -> str | None:
        return (panic := panic_in(console)) and f"Linux has stopped: {panic}"
