"""Debian's programs print in an enclave what they print under QEMU's user mode."""

import json
import re
import subprocess

import pytest

import teesim
from teesim.build import debian
from teesim.common.sources import ROOT
from tests.support import GUESTS

pytestmark = [pytest.mark.needs("qemu-riscv64"), pytest.mark.needs("mmdebstrap")]


def under_qemu(workload, *words, stdin=""):
    root = debian.fetch(workload["packages"], dependencies=True).folder
    command = ["qemu-riscv64", "-L", root / "usr", root / workload["program"].lstrip("/"), *words]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, env={})
    assert (done.returncode, done.stderr) == (0, "") and done.stdout
    return done.stdout


def in_enclave(folder, workload, *words, stdin="", **settings):
    file = folder / "workload.toml"
    file.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in workload.items()))
    (folder / "stdin").write_text(stdin)
    given = {"args": list(words), "stdin": folder / "stdin", "harts": 2, "runtime.verify": False}
    result = teesim.run(file, given | settings)
    assert (result.reason, result.exit_code, result.stderr) == (None, 0, "")
    assert result.unknown_call_names == []
    return result.stdout


@pytest.mark.thorough
def test_python_has_threads_signals_mappings_and_children(tmp_path):
    script = ROOT / GUESTS / "processes/script.py"
    python = {
        "program": "/usr/bin/python3.13",
        "packages": ["python3.13", "dash"],
        "take": ["/usr/lib/python3.13", "/usr/bin/dash"],
    }
    ours = in_enclave(tmp_path, python, "/script.py", "/usr/bin/dash", files=script)
    assert ours == under_qemu(python, script, "/bin/sh")


def test_a_go_program_runs(tmp_path):
    gojq = {"program": "/usr/bin/gojq", "packages": ["gojq"]}
    words = "-c", "[range(.)] | map({key: tostring, value: (. * .)}) | from_entries | [.[]] | add"
    assert in_enclave(tmp_path, gojq, *words, stdin="15000") == under_qemu(
        gojq, *words, stdin="15000"
    )


@pytest.mark.thorough
def test_a_rust_program_runs(tmp_path):
    ripgrep = {"program": "/usr/bin/rg", "packages": ["ripgrep"]}
    words = "--threads=4", "--count-matches", "--no-filename", "--mmap", r"\bCHECK\("
    folder = ROOT / GUESTS / "processes"
    ours = in_enclave(tmp_path, ripgrep, *words, "/processes", files=folder)
    assert sorted(ours.split()) == sorted(under_qemu(ripgrep, *words, folder).split())


@pytest.mark.thorough
def test_strace_follows_a_shells_children(tmp_path):
    strace = {"program": "/usr/bin/strace", "packages": ["strace", "dash"]}
    words = "-f", "-qq", "-o/dev/stdout", "-etrace=exit_group", "-esignal=none", "/usr/bin/dash"
    told = in_enclave(
        tmp_path, strace | {"take": ["/usr/bin/dash"]}, *words, "-c", "(exit 3); (exit 4); true"
    )
    assert re.findall(r"exit_group\((\d)\)", told) == ["3", "4", "0"]
