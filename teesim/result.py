"""The record of one simulation. docs/results.md explains each field."""

from typing import Any, Literal

from pydantic import BaseModel

Status = Literal["ok", "limit", "unsupported", "violation", "error"]


class Enclave(BaseModel):
    cpu_cycles: int
    completion_seconds: float | None
    exit_code: int | None


class Function(BaseModel):
    name: str
    owner: str
    cycles: int
    instructions: int


class Result(BaseModel):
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

    def __getitem__(self, field: str) -> Any:
        """A field as it is in the JSON form."""
        return self.model_dump(include={field})[field]
