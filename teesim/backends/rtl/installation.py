"""Verilator and the cores' RTL, which teesim does not need for anything else."""

import functools
import importlib
import importlib.metadata
import shutil
from pathlib import Path

from teesim.backends.rtl.core import Core
from teesim.build import tools
from teesim.common.errors import HostError
from teesim.jobs.backend import NotInstalledError

OLDEST_VERILATOR = "5.006"


def rtl_folder(core: Core) -> Path:
    try:
        found = importlib.metadata.version(core.package)
    except importlib.metadata.PackageNotFoundError:
        raise NotInstalledError(
            "backend=rtl needs the cores' RTL; install teesim with its extra: "
            "pip install '.[rtl]' in the checkout"
        ) from None
    if found != core.version:
        raise HostError(
            f"teesim reads signals inside {core.package} {core.version}, but {found} is "
            f"installed; run `pip install {core.package}=={core.version}`"
        )
    return Path(importlib.import_module(core.package.replace("-", "_")).data_location)


def program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise NotInstalledError(
        f"backend=rtl needs {name}; install it (on Debian or Ubuntu: apt install {name})"
    )


@functools.cache
def _version_of(verilator: str) -> str:
    return tools.run_tool([verilator, "--version"]).split()[1]


def verilator_version() -> str:
    if (found := _version_of(program("verilator"))) < OLDEST_VERILATOR:
        raise HostError(f"Verilator {found} is too old; install {OLDEST_VERILATOR} or later")
    return found
