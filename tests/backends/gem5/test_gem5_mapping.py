"""What of the gem5 back end needs no gem5."""

import contextlib
import json
import os
import re

import pandas as pd
import pytest

import teesim
from teesim.analysis.validation.crosscheck.parts import Part
from teesim.backends.gem5 import statistics
from teesim.backends.gem5.description import describe
from teesim.backends.gem5.releases import for_release
from teesim.common.errors import InputError
from teesim.common.sources import ROOT, catalogue
from teesim.jobs.resolver import Resolver
from teesim.workflows.reproduce import select
from tests.support import PLATFORMS, cli

WITHOUT = {name: value for name, value in os.environ.items() if name != "TEESIM_GEM5"}


def point(settings):
    return Resolver().resolve({"workload": "micro/hello", "backend": "gem5"} | settings)


def described(settings):
    return describe(point(settings).effective)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_preset_keeps_its_caches_and_its_clock(platform):
    settings = point({"platform": platform}).effective
    system = json.loads(json.dumps(describe(settings)))
    assert system["core"]["type"] == ("RiscvO3CPU" if settings["core.window"] else "RiscvMinorCPU")
    period = int(system["system"]["clk_domain"]["clock"].removesuffix("ps"))
    assert period * settings["core.frequency"] == pytest.approx(1e12, rel=0.002)
    for level in ("l1i", "l1d", "l2", "l3"):
        size = settings[f"{level}.size"]
        assert (level in system) == bool(size)
        if size:
            assert system[level]["size"] == f"{size}B"
            assert (size // settings["cache.line"] // system[level]["assoc"]).bit_count() == 1


def test_settings_reach_gem5s_parameters():
    system = described({"platform": "nanhu", "core.window": 100, "core.width": 3, "harts": 2})
    assert (system["core"]["numROBEntries"], system["core"]["commitWidth"]) == (100, 3)
    assert (system["harts"], system["encrypts"]) == (2, False)
    assert described({"mee.engine": "xts"})["encrypts"]
    assert described({"gem5.core": "timing"})["core"] == {"type": "RiscvTimingSimpleCPU"}


def test_a_policy_that_gem5_lacks_is_ours_with_gem5s_shape():
    policy = str(ROOT / "teesim/workflows/templates/replacement.cc")
    system = described({"l2.replacement": policy, "l2.size": 64 << 10, "l2.ways": 4})
    assert {name: each[1:] for name, each in system["our_policies"].items()} == {
        "l2": ["l2", 256, 4]
    }


@pytest.mark.parametrize("core", ["timing", "minor", "o3"])
def test_a_later_release_gets_the_same_core_in_its_own_objects(core):
    system = described({"platform": "boom", "gem5.core": core})
    assert for_release(system, {"IprAccess", "enable_rvv"}) == system
    later = for_release(system, {"ConditionalPredictor", "IQUnit"})
    assert not re.search("IprAccess|enable_rvv|numIQEntries", json.dumps(later))
    before, after = system["core"], later["core"]
    if core != "timing":
        assert after["branchPred"]["btb"] == before["branchPred"]["btb"]
        assert after["branchPred"]["conditionalBranchPred"]["type"] == before["branchPred"]["type"]
    if core == "o3":
        assert [each["numEntries"] for each in after["instQueues"]] == [before["numIQEntries"]]


def test_statistics_are_summed_over_harts():
    text = """
---------- Begin Simulation Statistics ----------
system.l1d0.demandMshrMisses::total          120    # number of demand MSHR misses (Count)
system.l1d1.demandMshrMisses::total            3    # number of demand MSHR misses (Count)
system.l1d1.demandMshrMisses::detailed1.data   3    # number of demand MSHR misses (Count)
system.l1d1.demandMissRate::total            nan    # miss rate for demand accesses (Ratio)
system.l2.demandMshrMisses::total             40    # number of demand MSHR misses (Count)
system.detailed1.branchPred.condIncorrect      7    # Number of branches incorrect (Count)
"""
    found = {name: count for name, count in statistics.counters(text).items() if count}
    assert found == {"l1d.misses": 123, "l2.misses": 40, "branch.mispredictions": 7}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"core.hypervisor": True}, "no H extension"),
        ({"isa": "rv64gc_zfa"}, "no Zfa"),
        ({"trap.physical_tval": True}, "backend=gem5 cannot run with trap.physical_tval=true"),
        ({"platform": "noel-v"}, "backend=gem5 cannot run with l1d.write_through=true"),
        ({"platform": "visionfive2"}, "backend=gem5 cannot run with dram.write_penalty=62ns"),
        ({"trace.accesses": True}, "backend=gem5 cannot run with trace.accesses=true"),
        ({"trap.extra_cycles": 5}, "backend=gem5 cannot run with trap.extra_cycles=5"),
        ({"virtio.enabled": True}, "backend=gem5 cannot run with virtio.enabled=true"),
    ],
)
def test_what_gem5_cannot_run_has_a_reason(settings, reason):
    assert reason in point(settings).unsupported


@pytest.mark.parametrize("tee", catalogue("configs/tees"))
def test_every_design_can_run_unless_it_needs_the_hypervisor_extension(tee):
    resolved = point({"tee": tee})
    assert bool(resolved.unsupported) == resolved.settings["core.hypervisor"]


def test_a_setting_that_its_own_pipeline_replaces_is_said_to_have_no_effect():
    assert point({}).why_ignored("core.fence_cycles") == "backend=gem5"
    assert point({}).why_ignored("core.multiply_cycles") is None


@pytest.mark.parametrize("core", ["timing", "minor", "o3"])
def test_a_number_of_the_core_or_its_caches_reaches_gem5_or_is_known_not_to(core):
    base = {"platform": "nanhu" if core == "o3" else "unmatched", "gem5.core": core}
    base |= {"branch.targets": 8192, "l1d.requests": 4, "l1d.store_buffer": 4}
    parts = ("core.", "fpu.", "branch.", "fetch.", "trap.", "l1", "l2.", "l3.", "dram.")
    first, tried, silent = point(base), 0, []
    for key, value in first.effective.items():
        if not key.startswith(parts) or type(value) is not int or first.why_ignored(key):
            continue
        with contextlib.suppress(InputError):
            other = point(base | {key: 2 * value or 2})
            tried += 1
            if not other.unsupported and describe(other.effective) == describe(first.effective):
                silent.append(key)
    assert tried > 10 and not silent


def test_what_a_core_replaces_depends_on_the_core():
    replaced = {core: point({"gem5.core": core}).replaced for core in ("timing", "minor", "o3")}
    assert {"core.width", "branch.counters"} <= replaced["timing"] - replaced["minor"]
    assert "trap.cycles" in replaced["minor"] - replaced["o3"]
    assert not point({"backend": "spike"}).replaced


def test_a_replaced_setting_is_refused_as_an_axis(tmp_path):
    (study := tmp_path / "study.toml").write_text("""
        [set]
        workload = "micro/hello"
        [axes]
        backend = ["spike", "gem5"]
        core.fence_cycles = [5, 50]
    """)
    with pytest.raises(InputError, match=r"core\.fence_cycles cannot be an axis with backend=gem5"):
        teesim.sweep(study, out=tmp_path / "out")


@pytest.mark.parametrize(
    "words", [("run", "micro/hello", "--backend", "gem5"), ("reproduce", "crosscheck")]
)
def test_without_gem5_there_is_one_message(words, tmp_path):
    done = cli(*words, env=WITHOUT, cwd=tmp_path)
    assert done.returncode != 0
    assert done.stderr.count("set TEESIM_GEM5 to") == 1 and "Traceback" not in done.stderr


def test_a_binary_out_of_its_tree_is_named(tmp_path):
    (binary := tmp_path / "gem5.opt").touch()
    done = cli("doctor", env=WITHOUT | {"TEESIM_GEM5": str(binary)})
    assert done.returncode != 0 and "apart from its sources" in " ".join(done.stdout.split())


def test_the_scoreboard_needs_no_gem5(monkeypatch):
    monkeypatch.delenv("TEESIM_GEM5", raising=False)
    selection = select("all", {}, packages=False)
    assert not any("TEESIM_GEM5" in reason for reason in selection.omissions.values())
    assert not any("crosscheck" in each.name for each in selection.experiments)


@pytest.mark.parametrize(
    ("changed", "verdicts"),
    [
        ({"lpmp.faults": 104}, ["agrees", "agrees"]),
        ({"lpmp.faults": 106}, ["agrees", "differs"]),
        ({"traps.exceptions": 180}, ["agrees", "differs"]),
        ({"stdout_hash": "b"}, ["differs", "agrees"]),
        ({"overhead": None}, []),
    ],
)
def test_the_cross_check_judges_outputs_and_faults(changed, verdicts):
    part = Part("crosscheck/fragmentation")
    spike = {"experiment": part.name, "lpmp.flush": "all", "backend": "spike", "overhead": 0.1}
    spike |= {"stdout_hash": "a", "lpmp.faults": 100, "traps.exceptions": 200}
    table = pd.DataFrame([spike, spike | {"backend": "gem5"} | changed])
    assert [row["verdict"] for row in part.judge(table)] == verdicts
