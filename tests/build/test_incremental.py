"""An edit compiles what includes it, and nothing else."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from teesim import HostError
from teesim.build import tools
from teesim.build.units import Compiler, Unit, compile_and_link, recording

FILES = {
    "src/main.cc": '#include "tens.h"\nint ones();\nint main() { return TENS + ones(); }\n',
    "src/ones.cc": '#include "ones.h"\nint ones() { return ONES; }\n',
    "include/tens.h": "#define TENS 10\n",
    "include/ones.h": "#define ONES 1\n",
}


class Project:
    """Stands in for teesim's sources, with a compiler that notes what it is asked."""

    def __init__(self, top, monkeypatch):
        self.monkeypatch, self.after_compiling = monkeypatch, lambda: None
        self.move_to(top)
        for name, text in FILES.items():
            self.write(name, text)

    def move_to(self, top):
        self.top = top
        for module in ("cache", "dependencies"):
            self.monkeypatch.setattr(f"teesim.build.{module}.ROOT", top)

    def write(self, name, text):
        (self.top / name).parent.mkdir(parents=True, exist_ok=True)
        (self.top / name).write_text(text)

    def build(self):
        """The program's exit status, and the steps that it took to have it."""
        steps = []

        def compile_one(words):
            tools.run_tool(["g++", *words], self.top)
            steps.append(words[words.index("-c") + 1].removeprefix("src/"))
            self.after_compiling()

        def link(objects, target):
            tools.run_tool(["gcc", *objects, "-o", target])
            steps.append("link")

        units = [Unit(name, [f"src/{name}.cc"], ["-Iinclude"]) for name in ("main", "ones")]
        program = compile_and_link("program", Compiler("g++", compile_one), units, link, "gcc")
        return subprocess.run([program.path]).returncode, sorted(steps)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("TEESIM_CACHE", str(tmp_path / "cache"))
    project = Project(tmp_path / "top", monkeypatch)
    assert project.build() == (11, ["link", "main.cc", "ones.cc"])
    return project


def test_an_edit_compiles_only_what_includes_it_even_if_it_keeps_its_time(project):
    before = (header := project.top / "include/ones.h").stat()
    project.write("include/ones.h", "#define ONES 2\n")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.build() == (12, ["link", "ones.cc"])
    project.write("include/unused.h", "#error\n")
    assert project.build() == (12, [])


def test_an_include_that_comes_and_goes_is_followed(project):
    project.write("include/ones.h", '#include "a $strange #name.h"\n')
    for ones in (2, 3):
        project.write("include/a $strange #name.h", f"#define ONES {ones}\n")
        assert project.build() == (10 + ones, ["link", "ones.cc"])
    (project.top / "include/a $strange #name.h").unlink()
    with pytest.raises(HostError, match="No such file"):
        project.build()
    project.write("include/ones.h", FILES["include/ones.h"])
    assert project.build() == (11, [])


def test_a_new_header_that_hides_another_is_seen(project):
    project.write("src/tens.h", "#define TENS 20\n")
    assert project.build() == (21, ["link", "main.cc"])


def test_another_checkout_finds_the_same_entries(project, tmp_path):
    project.move_to(shutil.copytree(project.top, tmp_path / "other", copy_function=shutil.copy))
    assert project.build() == (11, [])


def test_an_edit_during_a_build_is_not_lost(project):
    def edit():
        project.after_compiling = lambda: None
        project.write("include/ones.h", "#define ONES 3\n")

    project.write("include/ones.h", "#define ONES 2\n")
    project.after_compiling = edit
    assert project.build()[0] == 13
    assert project.build() == (13, [])


@pytest.mark.parametrize(
    ("damaged", "steps"),
    [
        (["program-*"], ["link"]),
        (["program-*", "ones-*.o"], ["link", "ones.cc"]),
        (["manifests/*"], ["link", "main.cc", "ones.cc"]),
    ],
)
def test_what_is_damaged_is_built_again(project, tmp_path, damaged, steps):
    for pattern in damaged:
        for path in (tmp_path / "cache").glob(pattern):
            path.write_bytes(b"\xff\0\0nonsense\n")
    assert project.build() == (11, steps)
    assert project.build() == (11, [])


def test_units_are_recorded_even_if_nothing_is_compiled(project):
    with recording() as units:
        assert project.build() == (11, [])
    assert [(unit.files, unit.flags) for unit in units] == [
        ([f"src/{name}.cc"], ["-Iinclude"]) for name in ("main", "ones")
    ]


def test_builds_at_once_do_each_step_once(project):
    project.write("include/ones.h", "#define ONES 2\n")
    with ThreadPoolExecutor(3) as pool:
        results = sorted(pool.map(lambda _: project.build(), range(3)))
    assert results == [(12, []), (12, []), (12, ["link", "ones.cc"])]
