"""A disk that fills."""

import shlex
import subprocess
import sys

import pytest


def on_a_small_disk(folder, kibibytes, script):
    """A real file system that fills, mounted for this script alone."""
    mount = f"mount -t tmpfs -o size={kibibytes}k small disk || exit 77\n"
    teesim_here = f'teesim() {{ {shlex.quote(sys.executable)} -m teesim "$@"; }}\n'
    (folder / "disk").mkdir()
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("this system allows no private mounts")
    command = ["unshare", "-rm", "bash", "-c", mount + teesim_here + script]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)
