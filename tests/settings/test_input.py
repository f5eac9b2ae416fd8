"""Files and settings as people really write them."""

import pytest

import teesim
from teesim.experiments.experiment import load_experiment
from teesim.settings.components import load_design
from teesim.settings.presets import load_platform
from teesim.settings.workloads import load_workload
from teesim.workflows.run import job_for
from tests.support import cli

CLEAN = """description = "a study"
[set]
workload = "micro/hello"
memory.chunk = "2MiB"
stdin = "data/in.txt"
[paper]
harts = 2
[axes]
tee = ["coffer"]
[paper.axes]
tee = ["keystone"]
[baseline]
tee = "none"
"""


@pytest.fixture
def folder(tmp_path):
    place = tmp_path / "mes études"
    (place / "data").mkdir(parents=True)
    (place / "data/in.txt").write_text("text")
    return place


def saved(folder, text, name="study.toml", **how):
    (folder / name).write_text(text, **{"encoding": "utf-8"} | how)
    return folder / name


@pytest.mark.parametrize(
    ("clean", "written"),
    [
        *((part, part.upper()) for part in ("[set]", "paper", ".axes]", "description")),
        ("memory.chunk", "Memory.Chunk"),
        ("micro/hello", "Micro/Hello"),
        *(('"2MiB"', size) for size in ('"2M"', '"2 MiB"', "2097152", '"2\u00a0mib"')),
        ('["coffer"]', '"COFFER"'),
        ("data/in.txt", "./data/../data/in.txt"),
    ],
)
def test_an_experiment_from_windows_reads_as_the_clean_one(folder, clean, written):
    expected = load_experiment(saved(folder, CLEAN))
    assert expected.fixed["stdin"] == str(folder / "data/in.txt") and expected.paper_axes
    text = CLEAN.replace(clean, written)
    other = saved(folder, text, encoding="utf-8-sig", newline="\r\n")
    assert load_experiment(other) == expected


@pytest.mark.parametrize(
    ("clean", "written", "cause"),
    [
        ('"data/in.txt"', r"'data\in.txt'", "write paths with /"),
        ("data/in.txt", r"data\new.txt", "write paths with /"),
        ("data/in.txt", r"data\u0000", "there is no"),
        ("data/in.txt", "~nobody-here/in.txt", "there is no file"),
        ("harts = 2", "harts = 2\nHarts = 4", "harts is given twice"),
        ("[baseline]", "[Set]", "set is given twice"),
        ("[baseline]", "[basline]", "did you mean 'baseline'"),
        ("memory.chunk", "memory.chunks", "did you mean 'memory.chunk'"),
    ],
)
def test_a_mistake_is_named(folder, clean, written, cause):
    with pytest.raises(teesim.InputError, match=f"study.toml: .*{cause}"):
        load_experiment(saved(folder, CLEAN.replace(clean, written)))


def test_the_other_files_take_any_case_and_single_values(folder):
    board = 'Extends = "Rocket"\n[Set]\nPMP.Entries = { Value = 4, Source = "ours" }'
    platform = load_platform(str(saved(folder, board)))
    assert (platform.values["pmp.entries"], platform.sources["pmp.entries"]) == (4, "ours")

    saved(folder, 'Settings = "LPMP.*"', "design.toml")
    assert "lpmp.flush" not in load_design(str(folder)).ignored

    program = 'Sources = "data/in.txt"\n[Args]\nQuick = 1\nPaper = "2 3"'
    workload = load_workload(str(saved(folder, program)))
    assert workload.main.args == {"quick": ["1"], "paper": ["2", "3"]}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"tee": "keystone", "lpmp.split": False}, "tee=keystone"),
        ({"mee.arity": 4}, "mee.engine=none"),
        ({"mee.engine": "xts", "mee.fault_cycles": 4}, "mee.region=0"),
        ({"comm.size": 4}, "workload=micro/hello"),
        ({"disk.size": "1MiB"}, "virtio.enabled=false"),
        ({"gem5.core": "o3"}, "backend=spike"),
        ({"lpmp.split": False}, None),
    ],
)
def test_a_setting_that_is_ignored_gets_a_warning(capsys, settings, reason):
    job_for({"workload": "micro/hello"}, settings)
    warnings = [line for line in capsys.readouterr().err.splitlines() if "warning" in line]
    expected = f"teesim: warning: {list(settings)[-1]} has no effect with {reason}"
    assert warnings == [expected] * bool(reason)


@pytest.mark.parametrize(("tees", "warned"), [("none,keystone", True), ("none,coffer", False)])
def test_a_sweep_warns_only_if_no_point_heeds_it(folder, tees, warned):
    study = saved(folder, '[set]\nworkload = "micro/hello"\nlpmp.split = false')
    done = cli("sweep", study, "--axis", f"tee={tees}", "--dry-run", "--out", folder)
    assert (done.returncode, done.stderr.count("lpmp.split has no effect")) == (0, warned)


@pytest.mark.parametrize(
    ("settings", "limit"),
    [
        ({"harts": 17}, "to 16"),
        ({"memory.pool": "33GiB"}, "to 32GiB"),
        ({"enclaves": 10**6}, "to "),
    ],
)
def test_a_machine_past_a_limit_is_refused(settings, limit):
    with pytest.raises(teesim.InputError, match=limit):
        teesim.run("micro/hello", settings)
