"""One program as it goes into an enclave, with its runtime and its files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from teesim.build.cache import Artefact
from teesim.build.runtime import Module
from teesim.jobs.files import Entry, digest_of, size_of


@dataclass(frozen=True)
class Program:
    runtime: Artefact
    executable: Artefact
    arguments: list[str]  # with argv[0]
    stdin: Artefact | None
    root: Mapping[str, Entry] = field(default_factory=dict)  # its file system, by absolute path
    path: str = ""  # of the executable, if it lies in `root`
    environment: list[str] = field(default_factory=list)  # before the setting `env`
    client: "Program | None" = None  # runs on the host, and connects to this one
    packages: Mapping[str, str] = field(default_factory=dict)  # Debian's in `root`, with versions
    modules: list[Module] = field(default_factory=list)  # of `runtime`
    tcp_port: int = 0  # at which `client` finds it
    seeded: bool = True  # its random bytes follow `seed`, and are not the monitor's secret

    @property
    def with_client(self) -> list["Program"]:
        return [self, self.client] if self.client else [self]

    @property
    def module_key(self) -> bytes:
        return self.modules[0].key if self.modules else b""

    @property
    def size(self) -> int:
        files = (self.executable, self.stdin)
        return size_of(self.root) + sum(len(file.content) for file in files if file)

    @property
    def artefacts(self) -> dict[str, Any]:
        return {
            "runtime": self.runtime.digest,
            "modules": {module.name: module.program.digest for module in self.modules},
            "executable": self.executable.digest,
            "arguments": self.arguments,
            "stdin": self.stdin and self.stdin.digest,
            "root": digest_of(self.root) if self.root else None,
            "path": self.path,
            "environment": self.environment,
            "client": self.client and self.client.artefacts,
        }
