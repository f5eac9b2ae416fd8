"""Explanations: owners, the profile, samples and the timeline."""

import itertools
import json

import pandas as pd
import pytest

import teesim
from tests.support import SCATTERED, assembled, cli, final_a0, first

ALL_ON = {"trace.profile": True, "trace.timeline": True, "trace.interval": "20us"}
STORM = SCATTERED | {
    "args": "16 1500",
    "lpmp.flush": "all",
    "enclaves": 3,
    "scheduler.tick": "100us",
    "scheduler.slice": 2,
}
MEASURED = {"cycles", "instructions", "phases", "enclaves", "breakdown", "owners", "counters"}


@pytest.mark.parametrize("machine", first(1, [{"harts": 2}, {}, {"harts": 3, "platform": "boom"}]))
def test_recording_changes_nothing_and_misses_nothing(machine):
    plain = teesim.run("micro/random", STORM | machine)
    traced = teesim.run("micro/random", STORM | machine | ALL_ON)
    assert traced.model_dump(include=MEASURED) == plain.model_dump(include=MEASURED)
    assert (plain.profile, plain.samples, plain.timeline) == ([], [], [])

    for owner in ("program", "runtime", "monitor", "host"):
        spent = sum(each.cycles for each in traced.profile if each.owner == owner)
        assert spent == traced.owners[owner] > 0
    assert sum(each.instructions for each in traced.profile) == traced.instructions
    samples = pd.DataFrame(traced.samples)
    assert samples["dtlb.misses"].sum() == traced.counters["dtlb.misses"]
    assert samples["cycles"].sum() == traced.cycles
    faults = [each for each in traced.timeline if each["name"].endswith("access fault")]
    assert len(faults) == traced.counters["lpmp.faults"] > 100


@pytest.mark.parametrize("port", ["supervisor", "user"])
def test_the_profile_names_functions_in_every_image(port):
    result = teesim.run("micro/random", STORM | {"trace.profile": True, "runtime.port": port})
    named = {(each.owner, each.name) for each in result.profile}
    expected = {
        ("program", "main"),
        ("runtime", "zero_pages"),
        ("monitor", "trap"),
        ("host", "work"),
    }
    assert named >= expected
    assert not [name for _, name in named if name.startswith("0x")]


def test_the_profile_demangles_names(tmp_path):
    names = {
        "_ZN12_GLOBAL__N_14Grid4stepEi": "(anonymous namespace)::Grid::step(int)",
        "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
        "_Zebra": "_Zebra",
    }
    calls, functions = (
        "; ".join(form.format(each) for each in names) for form in ("call {}", "{}: ret")
    )
    result = final_a0(tmp_path, f"{calls}; j done; {functions}; done:", {"trace.profile": True})
    assert {each.name for each in result.profile} >= set(names.values())


def test_a_functions_instructions_are_counted_exactly(tmp_path):
    code = """call short; call long; call short; li a0, 0; j done
              short: li t0, 10; 1: addi t0, t0, -1; bnez t0, 1b; ret
              long: li t0, 500; 1: addi t0, t0, -1; bnez t0, 1b; ret
              done:"""
    profile = final_a0(tmp_path, code, {"trace.profile": True}).profile
    counts = {each.name: each.instructions for each in profile}
    assert (profile[0].name, counts["long"], counts["short"]) == ("long", 1002, 44)


def test_the_command_line_writes_a_timeline_and_samples(tmp_path):
    files = ["--timeline", tmp_path / "trace.json", "--samples", tmp_path / "samples.csv"]
    settings = [f"--set={key}={value}" for key, value in (STORM | {"harts": 2}).items()]
    done = cli("run", "micro/random", "--profile", *files, *settings)
    assert done.returncode == 0 and "zero_pages" in done.stdout

    events = pd.DataFrame(json.loads((tmp_path / "trace.json").read_text())["traceEvents"])
    assert set(events["ph"]) == {"M", "X", "i", "C"}
    slices = events[events["ph"] == "X"]
    assert {"host", "enclave 1", "enclave 3", "timer interrupt", "wfi"} <= set(slices["name"])
    # Perfetto drops a slice that only partly overlaps another on its thread.
    for _, thread in slices.groupby("tid"):
        starts, lengths = ((thread[key] * 1000).astype(int) for key in ("ts", "dur"))  # as it does
        spans = zip(starts, starts + lengths, strict=True)
        for (start, end), (next_start, next_end) in itertools.pairwise(spans):
            assert start <= next_start and (next_start >= end or next_end <= end)

    samples = pd.read_csv(tmp_path / "samples.csv")
    assert 1000 <= len(samples) <= 2001 and samples["seconds"].is_monotonic_increasing


def test_a_full_timeline_says_so(tmp_path):
    code = """lla t0, 2f; csrw mtvec, t0; li a0, 150000
              1: ecall; addi a0, a0, -1; bnez a0, 1b; exit 0
              .balign 4; 2: csrr t0, mepc; addi t0, t0, 4; csrw mepc, t0; mret"""
    timeline = teesim.exec(assembled(tmp_path, code), {"trace.timeline": True}).timeline
    assert timeline[-1]["name"] == "the timeline is full: 100001 later events are left out"
