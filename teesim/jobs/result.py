"""The record of one simulation. docs/reference/results.md explains each field."""

import struct
import zlib
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Status = Literal["ok", "limit", "unsupported", "violation", "error"]


class Attestation(BaseModel):
    measurement: str  # these two in hexadecimal
    report: str
    rejection: str | None  # why the verifier did not accept it
    quote: str | None = None  # the TPM's, and then the monitor's key that it vouches for


class Output(BaseModel):
    """The text is the bytes read as UTF-8. What a stored result lacks is None."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    stdout: str | None = None
    stderr: str | None = None
    stdout_bytes: bytes | None = None
    stderr_bytes: bytes | None = None


class Enclave(Output):
    cpu_cycles: int | None
    completion_seconds: float | None
    exit_code: int | None
    modules: list[str] = []
    attestation: Attestation | None = None
    client_exit_code: int | None = None
    metrics: dict[str, float] | None = None


class Function(BaseModel):
    name: str
    owner: str
    cycles: int
    instructions: int


class AccessTrace(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    enclave: int
    regions: list[tuple[int, int]]  # the physical base and size of each
    length: int
    packed: bytes  # see references()
    fewest_faults: list[int]  # with room for 1, 2, ... regions beside the pinned one
    stopped: str | None  # why it ends before the run did

    def references(self) -> tuple[int, ...]:
        """Indices into `regions`."""
        numbers = zlib.decompress(self.packed)
        kind = {1: "B", 2: "H", 4: "I"}[len(numbers) // self.length] if self.length else "B"
        return struct.unpack(f">{self.length}{kind}", numbers)


class Result(Output):
    """What one run gave. The manual's page on results describes each field."""

    status: Status
    reason: str | None
    exit_code: int | None
    stdout: str
    stderr: str
    cycles: int
    instructions: int
    seconds: float
    phases: dict[str, int]
    enclaves: list[Enclave]
    breakdown: dict[str, int]
    checker: Literal["active", "inactive"]
    counters: dict[str, int]
    metrics: dict[str, float]
    unknown_calls: list[int]
    host_seconds: float
    settings: dict[str, Any]
    provenance: dict[str, Any]
    # With defaults, since a stored result may lack them.
    owners: dict[str, int] = {}
    profile: list[Function] = []
    samples: list[dict[str, int | float]] = []
    timeline: list[dict[str, Any]] = []
    accesses: list[AccessTrace] = []
    optimal_faults: dict[int, int] = {}  # by pmp.entries
    modules: list[str] = []
    trusted_bytes: dict[str, int] = {}
    files: dict[str, bytes] = {}
    unknown_call_names: list[str] = []
    sealed_root: str | None = None
    footing: dict[str, list[str]] = {}  # the preset's settings, by what stands behind their values

    def __getitem__(self, field: str) -> Any:
        """A field as it is in the JSON form."""
        return self.model_dump(include={field})[field]
