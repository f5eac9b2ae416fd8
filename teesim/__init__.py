"""A simulator and design-space explorer for RISC-V trusted execution environments."""

from teesim.api import (
    audit,
    compare,
    exec,
    explore,
    load,
    means,
    merge,
    report,
    reproduce,
    rerun,
    run,
    sweep,
)
from teesim.auditing.matrix import AuditError
from teesim.errors import HostError, InputError
from teesim.outputs import write_files
from teesim.result import Result
from teesim.starting_points import new
from teesim.traces import write_samples, write_timeline

__all__ = [
    "AuditError",
    "HostError",
    "InputError",
    "Result",
    "audit",
    "compare",
    "exec",
    "explore",
    "load",
    "means",
    "merge",
    "new",
    "report",
    "reproduce",
    "rerun",
    "run",
    "sweep",
    "write_files",
    "write_samples",
    "write_timeline",
]
