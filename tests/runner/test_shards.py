"""Job arrays: building beforehand, shards, and joining them."""

import os
import re
import shutil

import pandas as pd
import pytest

import teesim
from teesim.build.cache import cache_folder
from teesim.common.sources import ROOT
from teesim.workflows.run import job_for
from tests.support import cli, same_results

STUDY = {
    "set": {"workload": "micro/hello", "memory.region": "8MiB"},
    "axes": {"tee": ["keystone", "none"], "enclaves": [1, 7], "lpmp.flush": ["all", "page"]},
    "baseline": {"tee": "none", "enclaves": 1},
}


def test_shards_merge_into_the_whole_study(tmp_path, simulated):
    folders = [tmp_path / name for name in "abc"]
    parts = [teesim.sweep(STUDY, out, shard=f"{n}/3") for n, out in enumerate(folders, 1)]
    assert list(map(len, parts)) == [4, 2, 2]  # equal points stay together
    assert "lacks 2, 3" in (folders[0] / "report.html").read_text()

    done = cli("merge", "c", "a", "--out", "most", cwd=tmp_path)
    assert done.returncode == 0 and "Of its 3 shards it lacks 2;" in done.stdout
    merged = teesim.merge(tmp_path / "most", folders[1], folders[1], out=tmp_path / "all")
    assert "lacks" not in (tmp_path / "all/report.html").read_text()
    simulated.clear()
    same_results(merged, teesim.sweep(STUDY, tmp_path / "all"))
    assert not simulated


def test_a_papers_claims_are_judged_once_its_shards_are_merged(tmp_path):
    folders = [tmp_path / name for name in "ab"]
    for number, out in enumerate(folders, 1):
        assert teesim.reproduce("dep-tee/table4", out, shard=f"{number}/2").empty
    teesim.merge(*folders, out=tmp_path / "all")
    merged = pd.read_csv(tmp_path / "all/claims.csv")
    assert list(merged["verdict"]) == list(
        teesim.reproduce("dep-tee/table4", folders[0])["verdict"]
    )


def test_other_studies_stand_side_by_side_but_their_shards_do_not(tmp_path):
    def sweep(name, shard=None, **settings):
        teesim.sweep(STUDY, tmp_path / name, settings={"tee": "none"} | settings, shard=shard)
        return tmp_path / name

    both = teesim.merge(sweep("a"), sweep("b", harts=2), out=tmp_path / "both")
    assert list(both["experiment"].value_counts()) == [4, 4]
    with pytest.raises(teesim.InputError, match="shards of different studies"):
        teesim.merge(sweep("a", "1/2"), sweep("b", "2/2", harts=2), out=tmp_path / "mixed")
    assert not (tmp_path / "mixed").exists()


def test_shards_that_ran_different_programs_say_so(tmp_path):
    experiment = {"set": {"workload": tmp_path / "program"}, "axes": {"seed": [1, 2]}}
    for shard, workload in ((1, "micro/hello"), (2, "micro/traps")):
        shutil.copy(
            job_for({"workload": workload}).programs[0].executable.path, tmp_path / "program"
        )
        teesim.sweep(experiment, tmp_path / str(shard), shard=f"{shard}/2", settings={"args": "1"})
    assert len(teesim.merge(tmp_path / "1", tmp_path / "2", out=tmp_path / "1")) == 2
    assert "different builds" in (tmp_path / "1/report.html").read_text()


def test_a_shard_may_have_no_points(tmp_path):
    experiment = {"set": {"workload": "micro/hello"}}
    assert [len(teesim.sweep(experiment, tmp_path / n, shard=f"{n}/2")) for n in "12"] == [1, 0]
    assert len(teesim.merge(tmp_path / "2", tmp_path / "1", out=tmp_path)) == 1


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "a/b", "1/0"])
def test_a_wrong_shard_is_refused(tmp_path, shard):
    with pytest.raises(teesim.InputError, match="I from 1 to N"):
        teesim.sweep(STUDY, tmp_path, shard=shard)


def test_after_build_a_sweep_builds_nothing(tmp_path):
    (tmp_path / "new.c").write_text(f"// {tmp_path} {os.getpid()}\nint main(void) {{ return 0; }}")
    (tmp_path / "new.toml").write_text('sources = "new.c"')
    (tmp_path / "study.toml").write_text('[axes]\nworkload = ["micro/hello", "new.toml"]')
    assert "Building new" in cli("build", "study.toml", cwd=tmp_path).stderr
    assert not (tmp_path / "results").exists()
    done = cli("sweep", "study.toml", "--shard", "2/2", cwd=tmp_path)
    assert done.returncode == 0 and "Building" not in done.stderr


def test_no_path_of_this_computer_is_in_what_a_key_hashes():
    job = job_for({"workload": "micro/hello"})
    (program,) = job.programs
    images = [job.backend.simulator, job.firmware, program.runtime, program.executable]
    paths = b"|".join(re.escape(os.fsencode(f"{each}")) for each in (ROOT, cache_folder()))
    for image in images + [module.program for module in program.modules]:
        assert not re.search(paths, image.content), image.path
