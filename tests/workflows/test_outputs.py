"""The files of one run are whole or untouched, and never take the place of an input."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import teesim
from teesim.cli.app import app
from teesim.common.writing import OutputFolder, write_whole
from tests.support import cli, first, started
from tests.support.disks import on_a_small_disk

HELLO = ["run", "micro/hello", "--tee", "none"]


@pytest.mark.parametrize(
    "words",
    [
        "--stdin data --samples data",
        "--stdin data --timeline link",
        "--stdin link --timeline hard",
        "--file data --samples folder/../data",
        "--root folder --samples folder/inner",
        "--platform board.toml --timeline board.toml",
        "--platform child.toml --samples board.toml",
        "--timeline new --samples ./new",
        "--timeline data --samples hard",
        "--timeline new --samples dangling",
        "--get new --into . --timeline new",
        "--get folder --into . --samples folder/new",
        "--stdin data --get hard --into .",
        "--samples folder/results.sqlite",
    ],
)
def test_one_file_in_two_roles_is_refused(tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("teesim.workflows.run.measure", pytest.fail)
    (tmp_path / "folder").mkdir()
    (tmp_path / "board.toml").write_text("[set]\npmp.entries = 16")
    (tmp_path / "child.toml").write_text('extends = "board.toml"')
    for name in ("data", "folder/inner"):
        (tmp_path / name).write_text("mine")
    (tmp_path / "link").symlink_to("data")
    (tmp_path / "dangling").symlink_to("new")
    (tmp_path / "hard").hardlink_to("data")
    with pytest.raises(teesim.InputError, match=r"an input of|the same file|a study's store"):
        CliRunner().invoke(app, HELLO + words.split(), catch_exceptions=False)


def test_a_header_is_an_input_too(tmp_path):
    (tmp_path / "config.h").write_text("#define CODE 0")
    (tmp_path / "main.c").write_text('#include "config.h"\nint main(void) { return CODE; }')
    (tmp_path / "own.toml").write_text('sources = "main.c"')
    done = cli("run", "own.toml", "--tee", "none", "--samples", "config.h", cwd=tmp_path)
    assert done.returncode == 2 and "an input of this run" in done.stderr


def test_python_writes_no_recording_over_an_input(tmp_path):
    (data := tmp_path / "data").write_text("mine")
    result = teesim.run("micro/hello", tee="none", stdin=data)
    for write in (teesim.write_timeline, teesim.write_samples):
        with pytest.raises(teesim.InputError, match="an input of this run"):
            write(result, data)
    assert data.read_text() == "mine"


def test_links_modes_and_pipes_stay_what_they_are(tmp_path):
    (file := tmp_path / "file").touch(0o600)
    (link := tmp_path / "link").symlink_to("file")
    write_whole(link, "new")
    assert link.is_symlink() and file.read_text() == "new" and file.stat().st_mode & 0o777 == 0o600

    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_whole(pipe, "through")
        assert reader.read() == "through" and pipe.is_fifo()


def test_a_recording_on_standard_output_comes_before_the_result(tmp_path):
    words = [*HELLO, "--samples", "/dev/stdout", "--timeline", "/dev/null", "--json"]
    with (tmp_path / "both").open("w") as both, started(*words, stdout=both) as process:
        assert process.wait() == 0
    samples, brace, result = (tmp_path / "both").read_text().partition("{")
    assert samples.startswith("seconds,") and json.loads(brace + result)["status"] == "ok"


@pytest.mark.needs("unshare")
def test_a_full_disk_costs_neither_the_earlier_files_nor_the_result(tmp_path):
    (tmp_path / "large").write_bytes(bytes(50_000))
    script = f"""
        echo earlier | tee disk/large > disk/timeline; cat /dev/zero > disk/rest
        teesim new tee disk/mine
        teesim {" ".join(HELLO)} --json --file large --get large --into disk \\
            --timeline disk/timeline --samples samples > result
        echo $?; cat disk/large disk/timeline; ls -A disk
    """
    done = on_a_small_disk(tmp_path, 16, script)
    assert done.stdout.split() == ["1", "earlier", "earlier", "large", "rest", "timeline"]
    for name in ("large", "timeline", "mine"):
        assert f"disk/{name} was not written: No space left" in done.stderr
    assert json.loads((tmp_path / "result").read_text())["status"] == "ok"
    assert (tmp_path / "samples").read_text().startswith("seconds,")


def test_a_full_standard_output_is_named():
    piped = {"stderr": subprocess.PIPE, "env": {"PYTHONUNBUFFERED": ""}}
    with Path("/dev/full").open("w") as full, started("list", "tees", stdout=full, **piped) as done:
        assert done.communicate()[1].startswith("teesim: standard output was not written: No space")
    assert done.returncode == 1


def test_a_new_plugin_needs_a_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(teesim.InputError, match="file: not a folder"):
        teesim.new("policy", tmp_path / "file/mine")


def test_a_folder_of_images_replaces_only_its_own(tmp_path):
    folder = OutputFolder(tmp_path, "firmware")
    folder.write({"initrd": b"one", "Image": b"one"})
    folder.write({"initrd": b"two"})
    assert not (tmp_path / "Image").exists()
    (tmp_path / "Image").write_text("mine")
    with pytest.raises(teesim.InputError, match="holds Image"):
        folder.write({"initrd": b"three", "Image": b"three"})
    assert [(tmp_path / name).read_text() for name in ("initrd", "Image")] == ["two", "mine"]


# The signal comes as the module begins to load, and its importer makes another error of it.
INTERRUPTED_IMPORT = """
import signal, sys

class Finder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal({number})
            except KeyboardInterrupt:
                raise ImportError(name)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder())
from teesim.cli import main
main()
"""


@pytest.mark.parametrize("how", first(1, [signal.SIGINT, signal.SIGTERM]))
@pytest.mark.parametrize("module", ["teesim.common.errors", "typer", "pandas"])
def test_ctrl_c_during_start_up_is_quiet(tmp_path, module, how):
    script = INTERRUPTED_IMPORT.format(module=module, number=int(how))
    done = subprocess.run([sys.executable, "-c", script, "report", tmp_path], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


def test_every_exported_name_loads():
    assert all(getattr(teesim, name).__name__ == name for name in teesim.__all__)
    assert teesim.audit.__module__ == "teesim.api"
