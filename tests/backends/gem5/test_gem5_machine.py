"""The C++ of the gem5 back end but for its adapter, with a stand-in for gem5."""

import subprocess

from teesim.backends.gem5.build import MACHINE
from teesim.backends.spike.build import build_with_models
from teesim.build.cache import sources


def test_the_machine_around_gem5(tmp_path):
    files = sources("tests/backends/gem5/units/*.cc", "tests/models/units/main.cc", *MACHINE)
    program = build_with_models("gem5's machine", files).path
    done = subprocess.run([program], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "test cases: 0" not in " ".join(done.stdout.split())
