"""A program as firmware/host/linux/processes.c takes it: its root, and how to start it."""

import posixpath
import stat
from typing import Any

from teesim.hosts.linux.cpio import cpio
from teesim.jobs.files import FOLDER, place, program_entry
from teesim.jobs.launch import environment_of, nul_terminated, outputs_of, path_of
from teesim.jobs.program import Program


def process_input(program: Program, settings: dict[str, Any]) -> bytes:
    root, path = dict(program.root), path_of(program)
    if not program.path:
        if path in root or any(each.startswith(f"{path}/") for each in root):
            path = posixpath.join("/.teesim", path.lstrip("/"))
        place(root, path, program_entry(program.executable))
    for folder in ("/dev", "/proc", "/tmp"):
        place(root, folder, FOLDER)
    files = {
        "arguments": nul_terminated(program.arguments),
        "environment": nul_terminated(environment_of(program, settings)),
        "path": nul_terminated([path]),
        "outputs": nul_terminated(outputs_of(settings)),
        "stdin": program.stdin.content if program.stdin else b"",
    }
    entries = [(name, stat.S_IFREG | 0o644, content) for name, content in files.items()]
    for name, entry in sorted({"": FOLDER, **root}.items()):
        entries.append((f"root{name}", entry.mode, entry.content.content if entry.content else b""))
    return cpio(entries)
