"""A simulator and design-space explorer for RISC-V trusted execution environments."""

from teesim.api import audit, exec, load, reproduce, run, sweep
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
    "exec",
    "load",
    "new",
    "reproduce",
    "run",
    "sweep",
    "write_files",
    "write_samples",
    "write_timeline",
]
