"""A simulator and design-space explorer for RISC-V trusted execution environments."""

import importlib

TYPE_CHECKING = False  # as typing's, which is slow to import
if TYPE_CHECKING:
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
    from teesim.outputs import write_files, write_samples, write_timeline
    from teesim.result import Result
    from teesim.starting_points import new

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
_MODULES = ("errors", "result", "outputs", "starting_points", "api", "auditing.matrix")


def __getattr__(name: str) -> object:
    """The rest loads on first use, so that the command line starts before it."""
    for each in _MODULES if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"teesim.{each}"), name):
            return getattr(module, name)
    raise AttributeError(f"module 'teesim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
