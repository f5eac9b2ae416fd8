"""The files that go into a run, the libraries found for it, and the files that come back."""

import os
import shutil
import stat

import pytest

import teesim
from teesim import InputError
from teesim.jobs import files
from teesim.workflows.overwrites import destinations
from teesim.workflows.run import job_for
from tests.support import GUESTS, cli, glibc_program, musl_program

CROSS_LIBRARIES = "/usr/riscv64-linux-gnu/lib"


@pytest.fixture(scope="module")
def copy():
    return musl_program("copy_file")


@pytest.fixture
def root(tmp_path):
    top = tmp_path / "root"
    (top / "usr/share").mkdir(parents=True)
    (top / "usr/share/text").write_text("in the root")
    (top / "share").symlink_to("/usr/share")
    return top


def root_of(**settings):
    return job_for({"workload": "micro/hello"}, settings).programs[0].root


def test_a_file_goes_in_and_another_comes_back(tmp_path, copy):
    content = bytes(range(256)) * 40
    (tmp_path / "a, b.bin").write_bytes(content)
    words = ["--file", "a, b.bin", "--get", "tmp/out", "--get", "/none", "--into", "back"]
    done = cli("run", copy, *words, "--", "a, b.bin", "/tmp/out", cwd=tmp_path)
    assert (tmp_path / "back/tmp/out").read_bytes() == content
    assert done.returncode == 0 and "left no file at /none" in done.stderr


def test_links_lead_where_the_guest_would_follow_them(tmp_path, root, copy):
    (tmp_path / "added").write_text("added")
    given = {"root": root, "files": f"{tmp_path / 'added'}=/share/", "outputs": "/usr"}
    result = teesim.run(copy, given, args="/share/text /share/again")
    assert result.files == {
        "/usr/share/added": b"added",
        "/usr/share/again": b"in the root",
        "/usr/share/text": b"in the root",
    }
    assert [path.name for path in (root / "usr/share").iterdir()] == ["text"]


def test_files_are_an_axis_and_each_points_come_back(tmp_path, copy):
    for name in "ab":
        (tmp_path / name).write_text(name)
    experiment = {
        "set": {"workload": copy, "args": "in out", "outputs": "/out"},
        "axes": {"files": [f"{tmp_path / name}=/in" for name in "ab"]},
    }
    keys = teesim.sweep(experiment, tmp_path / "results")["key"]
    assert [(tmp_path / "results/files" / key / "out").read_text() for key in keys] == ["a", "b"]


def test_a_root_keeps_its_links_and_loses_its_special_files(root, capsys):
    os.mkfifo(root / "pipe")
    (root / "outside").symlink_to(__file__)
    entries = root_of(root=root)
    assert stat.S_ISLNK(entries["/outside"].mode) and "/pipe" not in entries
    assert entries["/share"].content.content == b"/usr/share"
    assert "left out 1 " in capsys.readouterr().err


def test_the_key_follows_the_files_but_not_where_they_are(tmp_path, root):
    def key(top):
        return job_for({"workload": "micro/hello", "root": top}).key

    moved = shutil.copytree(root, tmp_path / "moved", symlinks=True)
    (moved / "usr/share/text").chmod(0o600)
    assert key(moved) == key(root) != key(None)
    (moved / "usr/share/text").write_text("changed")
    assert key(moved) != key(root)


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("/tmp", "write FILE=/tmp/"),
        ("/usr", "both a file and a folder"),
        ("/share/text/x", "both a file"),
        ("/loop/x", "loop"),
    ],
)
def test_a_file_with_no_place_is_refused(root, target, words):
    (root / "loop").symlink_to("loop")
    with pytest.raises(InputError, match=words):
        root_of(root=root, files=f"{__file__}={target}")


def test_a_root_past_the_limit_is_refused_unread(root, monkeypatch):
    for name in "abc":
        with (root / name).open("wb") as sparse:
            sparse.truncate(200 << 20)
    monkeypatch.setattr(files, "read_file", pytest.fail)
    with pytest.raises(InputError, match="limit of 512 MiB"):
        root_of(root=root)


def test_nothing_is_written_outside_the_folder_or_over_an_input(tmp_path, root, copy):
    (tmp_path / "data").write_text("mine")
    words = ["--file", "data", "--get", "data", "--into", "."]
    done = cli("run", copy, *words, "--", "/dev/null", "data", cwd=tmp_path)
    assert done.returncode == 2 and "an input of this run" in done.stderr
    assert (tmp_path / "data").read_text() == "mine"

    settings = {"workload": "micro/hello", "root": str(root)}
    for path, folder, words in [
        ("/../escaped", tmp_path / "back", "outside"),
        ("/share/x", root, "outside"),
        ("/new", root, "an input"),
        ("/x", tmp_path / "data/below", "not a folder"),
    ]:
        with pytest.raises(InputError, match=words):
            destinations(settings, [path], folder)


@pytest.mark.needs("mmdebstrap")
@pytest.mark.needs("riscv64-linux-gnu-gcc")
def test_a_dynamic_program_gets_debians_libc_and_its_own_library(tmp_path):
    (tmp_path / "seven.c").write_text('int puts(char *); int seven(void) { return puts("") * 7; }')
    (tmp_path / "main.c").write_text("int seven(void); int main(void) { return seven(); }")
    library = glibc_program(tmp_path, [tmp_path / "seven.c"], "-shared", "-fPIC", "-w")
    library = library.rename(tmp_path / "libseven.so")
    program = glibc_program(tmp_path, [tmp_path / "main.c", f"-L{tmp_path}", "-lseven"], "-pie")
    with pytest.raises(InputError, match=r"program: it needs the library libseven\.so"):
        teesim.run(program)
    assert job_for({"workload": "micro/hello", "files": library}).artefacts["packages"] == {}
    result = teesim.run(program, files=f"{library}=/usr/lib/")
    assert result.exit_code == 7 and result.provenance["packages"]["libc6"].startswith("2.41-")


@pytest.mark.needs("riscv64-linux-gnu-gcc")
def test_a_root_with_an_interpreter_gets_nothing_from_debian(tmp_path, root):
    program = glibc_program(root, [f"{GUESTS}/programs/echo.c"], "-pie")
    (root / "lib").mkdir()
    shutil.copy(f"{CROSS_LIBRARIES}/ld-linux-riscv64-lp64d.so.1", root / "lib")
    with pytest.raises(InputError, match=r"needs the library libc\.so\.6"):
        teesim.run(program, root=root)
    shutil.copy(f"{CROSS_LIBRARIES}/libc.so.6", root / "lib")
    result = teesim.run(program, root=root, args="word")
    assert "argument word" in result.stdout and result.provenance["packages"] == {}

    other = glibc_program(tmp_path, [f"{GUESTS}/programs/echo.c"], "-Wl,-I,/lib/ld-other.so")
    with pytest.raises(InputError, match=r"its interpreter /lib/ld-other\.so is missing"):
        teesim.run(other)
