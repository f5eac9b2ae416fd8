"""Opens the port for GDB and the file for a trace, for as long as one run lasts."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from teesim.common.errors import InputError
from teesim.jobs.debugging import Debugging
from teesim.jobs.job import Job
from teesim.jobs.symbols import images_of

LOOPBACK = "127.0.0.1"
LAST_PORT = 65535


def _symbol_files(job: Job) -> dict[str, bytes]:
    """As sim/spike/debugging/debugger.h reads them."""
    libraries = ElementTree.Element("library-list")
    for file, offset in images_of(job, 1):
        if file is not job.firmware:
            library = ElementTree.SubElement(libraries, "library", name=str(file.path.absolute()))
            first = min(segment.virtual for segment in file.elf.segments)
            ElementTree.SubElement(library, "segment", address=hex((first + offset) % 2**64))
    program = os.fsencode(job.firmware.path.absolute())
    return {"gdb.libraries": ElementTree.tostring(libraries), "gdb.program": program}


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= LAST_PORT:
        raise InputError(f"--gdb {port} is no port; give 1 to {LAST_PORT}, or 0 for any free one")
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(f"--gdb {port}: {os.strerror(error.errno or 0)}; give another") from None


@contextmanager
def attached(job: Job, port: int | None, trace: Path | None) -> Iterator[Job]:
    if not job.backend.can_be_debugged:
        raise InputError(f"{job.backend.title} serves neither --gdb nor --trace; leave backend out")
    with ExitStack() as opened:
        listener = None if port is None else opened.enter_context(_listen(port))
        debugging = Debugging(trace=opened.enter_context(trace.open("wb")).fileno() if trace else 0)
        if listener:
            debugging = replace(debugging, listener=listener.fileno(), files=_symbol_files(job))
            address = f"{LOOPBACK}:{listener.getsockname()[1]}"
            print(
                f"Waiting for gdb-multiarch -ex 'target remote {address}'",
                file=sys.stderr,
                flush=True,
            )
        yield replace(job, debugging=debugging)
