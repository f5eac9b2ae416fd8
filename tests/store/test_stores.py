"""A study's folder loses nothing of the user's, and shows nothing stale as current."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pandas as pd
import pytest

import teesim
from teesim.build import debian
from teesim.build.debian import Packages
from teesim.common.sources import ROOT
from tests.support import cli, first, same_results, stored_results

HELLO = {"set": {"workload": "micro/hello", "tee": "none"}}
TWO = HELLO | {"axes": {"enclaves": [1, 2]}}
# What 8fb7200 stored for study.toml, whole and in two shards, and for search.toml.
RELEASED = ROOT / "tests/store/released/release-0.1"


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def visible(folder):
    return {path.name for path in folder.glob("[!.]*")}


def execute(folder, script):
    folder.mkdir(exist_ok=True)
    with closing(sqlite3.connect(folder / "results.sqlite")) as connection:
        connection.executescript(script)
    return folder


def released(tmp_path, name):
    return execute(tmp_path / name, (RELEASED / f"{name}.sql").read_text())


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    teesim.sweep(TWO, folder := tmp_path_factory.mktemp("finished"))
    return folder


@pytest.fixture
def out(tmp_path, finished):
    return shutil.copytree(finished, tmp_path / "out")


@pytest.mark.parametrize("name", ["results.csv", "report.html", "figure.pdf", "means.csv"])
def test_a_users_file_in_the_way_is_refused(tmp_path, simulated, name):
    (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(teesim.InputError, match=f"holds {name}"):
        teesim.sweep(HELLO, tmp_path, repeats=2)
    assert snapshot(tmp_path) == before and not simulated


def test_every_command_that_writes_a_folder_refuses(tmp_path, out):
    (mine := tmp_path / "mine").mkdir()
    for name in ("front.svg", "claims.csv", "cycles.png"):
        (mine / name).write_text("mine")
    (out / "results.csv").write_text((out / "results.csv").read_text() + "my own row\n")
    before = snapshot(tmp_path)
    for name, write in [
        ("front.svg", lambda: teesim.explore(RELEASED / "search.toml", mine)),
        ("claims.csv", lambda: teesim.reproduce("dep-tee/table4", mine)),
        ("cycles.png", lambda: teesim.merge(out, out=mine)),
        ("results.csv", lambda: teesim.report(out)),
        ("results.csv", lambda: teesim.sweep(TWO, out)),
    ]:
        with pytest.raises(teesim.InputError, match=f"holds .*{name}"):
            write()
    assert snapshot(tmp_path) == before


def test_a_study_does_not_replace_its_own_input(out):
    with pytest.raises(teesim.InputError, match="an input of this run"):
        teesim.sweep(HELLO, out, settings={"stdin": out / "results.csv"})


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE points (x, y); INSERT INTO points VALUES (1, 2);",
        "CREATE TABLE notes (text); PRAGMA user_version = 1;",
        "PRAGMA journal_mode = WAL; CREATE TABLE study (x); PRAGMA user_version = 2;",
    ],
)
def test_another_programs_database_is_left_as_it_is(tmp_path, finished, script):
    theirs = execute(tmp_path / "theirs", script)
    before = snapshot(tmp_path)
    for use in (
        lambda: teesim.sweep(HELLO, theirs),
        lambda: teesim.merge(finished, out=theirs),
        lambda: teesim.merge(theirs, out=tmp_path / "merged"),
        lambda: teesim.load(theirs),
        lambda: teesim.report(theirs),
        lambda: teesim.rerun(f"{theirs}:p1234"),
        lambda: teesim.compare(theirs, finished),
    ):
        with pytest.raises(teesim.InputError, match="not a teesim store"):
            use()
    assert snapshot(tmp_path) == before


def test_a_dry_run_changes_nothing(tmp_path):
    (tmp_path / "results.sqlite").touch()
    (tmp_path / "study.toml").write_text('[set]\nworkload = "micro/hello"\ntee = "none"')
    before = snapshot(tmp_path)
    done = cli("sweep", "study.toml", "--out", ".", "--dry-run", cwd=tmp_path)
    assert "1 to simulate" in done.stdout and snapshot(tmp_path) == before


def test_a_new_study_leaves_only_its_own_outputs_and_the_users_files(tmp_path, monkeypatch):
    (tmp_path / "claims.csv").write_text("mine")
    teesim.sweep(TWO | {"explore": {"minimise": ["cycles"]}}, tmp_path, repeats=2)
    assert {"means.csv", "front.csv", "front.pdf"} <= visible(tmp_path)
    teesim.sweep(TWO, tmp_path)
    stems = {name.partition(".")[0] for name in visible(tmp_path)}
    assert stems == {"results", "report", "figure", "cycles", "claims"}

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("teesim.workflows.sweep.simulate", interrupt)
    with pytest.raises(KeyboardInterrupt):
        teesim.sweep(HELLO, tmp_path)
    assert visible(tmp_path) == {"results.sqlite", "claims.csv"}


def test_the_files_of_an_earlier_studys_runs_go_too(tmp_path):
    (tmp_path / "data").write_text("given")
    out, settings = tmp_path / "out", {"files": tmp_path / "data", "outputs": "/data"}
    edited, _ = teesim.sweep(TWO, out, settings=settings)["key"]
    assert [path.read_text() for path in out.glob("files/*/data")] == ["given"] * 2
    (out / "files" / edited / "data").write_text("mine")
    teesim.sweep(HELLO, out)
    assert visible(out / "files") == {edited}


def test_a_folder_without_its_manifest_is_recognised(out):
    (out / ".teesim-study").unlink()
    shutil.copy(RELEASED / "means.csv", out)
    shutil.copy(out / "figure.svg", out / "figure-for-the-paper.svg")
    (out / "front.csv").write_text("mine")
    teesim.report(out)
    assert {"front.csv", "figure-for-the-paper.svg"} < visible(out)
    assert "means.csv" not in visible(out)


def test_an_open_cursor_costs_no_point(out, simulated, capsys):
    more = {"enclaves": [1, 2, 3]}
    with closing(sqlite3.connect(out / "results.sqlite")) as notebook:
        cursor = notebook.execute("SELECT * FROM results")
        cursor.fetchone()
        table = teesim.sweep(TWO, out, axes=more)
        assert "a notebook with an open cursor" in capsys.readouterr().err
        same_results(teesim.load(out), table)
        cursor.close()
    assert list(table["status"]) == ["ok"] * 3 and stored_results(out) == 2
    same_results(teesim.sweep(TWO, out, axes=more), table)
    assert len(simulated) == 1 and stored_results(out) == 3
    assert "results.pending" not in visible(out)


def test_a_report_moves_in_what_waited_for_a_cursor(out, capsys):
    with closing(sqlite3.connect(out / "results.sqlite")) as notebook:
        cursor = notebook.execute("SELECT * FROM results")
        cursor.fetchone()
        teesim.sweep(TWO, out, axes={"enclaves": [1, 2, 3]})
        cursor.close()
    capsys.readouterr()
    teesim.report(out)
    assert "locked" not in capsys.readouterr().err and stored_results(out) == 3


NO_LOCKS = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
int flock(int file, int how) { errno = FAILURE; return -1; }
int fcntl64(int file, int command, ...) __attribute__((alias("control")));
int control(int file, int command, long argument) {
    if (command == F_SETLK || command == F_SETLKW || command == F_GETLK) return flock(file, 0);
    return syscall(SYS_fcntl, file, command, argument);
}
"""


@pytest.mark.needs("gcc")
@pytest.mark.parametrize("failure", first(1, ["ENOLCK", "ENOSYS"]))
def test_a_sweep_runs_on_a_file_system_without_locks(tmp_path, finished, failure):
    library = tmp_path / "no-locks.so"
    command = ["gcc", "-w", "-shared", "-fPIC", f"-DFAILURE={failure}", "-xc", "-", "-o", library]
    subprocess.run(command, input=NO_LOCKS, text=True, check=True)
    (tmp_path / "study.toml").write_text('[set]\nworkload = "micro/hello"\ntee = "none"')
    environment = os.environ | {"LD_PRELOAD": str(library)}
    done = cli("sweep", "study.toml", "--out", "out", cwd=tmp_path, env=environment)
    assert done.returncode == 0 and "has no locks" in done.stderr
    assert stored_results(tmp_path / "out") == 1


@pytest.mark.parametrize(
    ("damage", "runs"),
    [
        ("UPDATE results SET result = substr(result, 1, 50) WHERE rowid = 1", 1),
        ("UPDATE points SET point = '{}' WHERE position = 1", 0),
        ("UPDATE results SET result = CAST(x'ff' AS TEXT) WHERE rowid = 1", 1),
        ("UPDATE results SET result = json_set(result, '$.provenance', json('{}'))", 2),
        ("UPDATE points SET point = json_set(point, '$.axes.enclaves', 'x')", 0),
        ("UPDATE study SET study = '[]'", 0),
        ("DELETE FROM study", 0),
    ],
)
def test_a_damaged_row_gives_a_message_and_a_sweep_mends_it(out, finished, simulated, damage, runs):
    execute(out, damage)
    for read in (teesim.load, teesim.report):
        with pytest.raises(teesim.InputError, match=r"results\.sqlite: .* damaged; run"):
            read(out)
    same_results(teesim.sweep(TWO, out), teesim.load(finished))
    assert len(simulated) == runs


def test_a_store_keeps_its_versions_of_debians_packages(tmp_path, monkeypatch):
    """Debian is a stand-in, with one package whose one file has its version."""
    current = {"tool": "1"}

    def root_of(_, versions):
        (root := tmp_path / "debian" / versions["tool"]).mkdir(parents=True, exist_ok=True)
        (root / "version").write_text(versions["tool"])
        return root

    monkeypatch.setattr(debian, "_root_of", root_of)
    monkeypatch.setattr(debian, "_unpinned", lambda *_: Packages(root_of("", current), {**current}))
    (tmp_path / "main.c").write_text("int main(void) { return 0; }")
    (tmp_path / "own.toml").write_text('sources = "main.c"\npackages = "tool"\ntake = "/version"')
    study = {"set": {"workload": tmp_path / "own.toml", "tee": "none"}}
    (pinned,) = teesim.sweep(study, tmp_path / "old")["id"]

    current["tool"] = "2"
    teesim.sweep(HELLO, tmp_path / "old")
    teesim.merge(tmp_path / "old", out=tmp_path / "merged")
    assert teesim.rerun(f"{tmp_path / 'old'}:{pinned}").provenance["packages"] == {"tool": "1"}
    ids = [teesim.sweep(study, tmp_path / out)["id"][0] for out in ("merged", "new")]
    assert ids[0] == pinned != ids[1]


def test_the_first_releases_stores_open_whole(tmp_path):
    sweep, search, *parts = (released(tmp_path, n) for n in ("sweep", "search", "part1", "part2"))
    written = pd.read_csv(RELEASED / "results.csv")
    for table in (teesim.load(sweep), teesim.merge(*parts, out=tmp_path / "merged")):
        assert list(table["id"]) == list(written["id"])
        for column in ("cycles", "overhead", "overhead_total", "phases.run", "l1d.misses"):
            assert list(table[column]) == pytest.approx(list(written[column]))
    means = pd.read_csv(tmp_path / "merged/means.csv")
    assert list(means["cycles"]) == list(pd.read_csv(RELEASED / "means.csv")["cycles"])
    assert "An older teesim made" in (tmp_path / "merged/report.html").read_text()
    assert "An older teesim made" in teesim.report(search).read_text()
    assert len(pd.read_csv(search / "front.csv")) > 0
    assert not teesim.compare(sweep, tmp_path / "merged")["change"].any()


def test_old_results_are_not_resumed_but_kept(tmp_path, simulated):
    folder = released(tmp_path, "search")
    old = teesim.load(folder)
    shutil.copy(RELEASED / "results.csv", folder)
    teesim.explore(RELEASED / "search.toml", folder)
    assert len(simulated) == 3 and not set(teesim.load(folder)["id"]) & set(old["id"])
    same_results(teesim.load(folder / "revision-1"), old)
    assert (folder / "revision-1/results.csv").read_text() == (RELEASED / "results.csv").read_text()


def test_old_results_are_never_set_beside_new_ones(tmp_path, finished):
    old, part = released(tmp_path, "sweep"), released(tmp_path, "part1")
    old_point = f"{old}:{teesim.load(old)['id'][0]}"
    teesim.sweep(RELEASED / "study.toml", new := tmp_path / "new", shard="2/2")
    for mix in (
        lambda: teesim.merge(part, new, out=tmp_path / "mixed"),
        lambda: teesim.merge(finished, old, out=tmp_path / "mixed"),
        lambda: teesim.compare(old, new),
        lambda: teesim.compare(f"{new}:{teesim.load(new)['id'][0]}", old_point),
    ):
        with pytest.raises(teesim.InputError, match="older teesim"):
            mix()
    assert not (tmp_path / "mixed").exists()
    done = cli("rerun", old_point)
    assert done.returncode == 0 and "so the two are not compared" in done.stderr
