"""A simulator and design-space explorer for RISC-V trusted execution environments."""

import importlib

TYPE_CHECKING = False  # as typing's, which is slow to import
if TYPE_CHECKING:
    from teesim.api import (
        audit,
        compare,
        confirm,
        exec,
        explore,
        figures,
        load,
        means,
        merge,
        plot,
        report,
        reproduce,
        rerun,
        run,
        sensitivity,
        sweep,
    )
    from teesim.common.errors import AuditError, HostError, InputError
    from teesim.jobs.result import Result
    from teesim.workflows.confirm.record import Confirmation
    from teesim.workflows.exports import write_files, write_samples, write_timeline
    from teesim.workflows.new import new

__all__ = [
    "AuditError",
    "Confirmation",
    "HostError",
    "InputError",
    "Result",
    "audit",
    "compare",
    "confirm",
    "exec",
    "explore",
    "figures",
    "load",
    "means",
    "merge",
    "new",
    "plot",
    "report",
    "reproduce",
    "rerun",
    "run",
    "sensitivity",
    "sweep",
    "write_files",
    "write_samples",
    "write_timeline",
]
_OUTSIDE_THE_API = {
    "AuditError": "common.errors",
    "Confirmation": "workflows.confirm.record",
    "HostError": "common.errors",
    "InputError": "common.errors",
    "Result": "jobs.result",
    "new": "workflows.new",
    "write_files": "workflows.exports",
    "write_samples": "workflows.exports",
    "write_timeline": "workflows.exports",
}


def __getattr__(name: str) -> object:
    """Each name loads on first use, so that the command line can start before all the rest."""
    if name not in __all__:
        raise AttributeError(f"module 'teesim' has no attribute {name!r}")
    return getattr(importlib.import_module(f"teesim.{_OUTSIDE_THE_API.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
