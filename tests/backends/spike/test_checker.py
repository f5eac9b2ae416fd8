"""The isolation checker: its rules on tiny firmware, and on a user's design."""

import re
import shutil

import pytest

import teesim
from teesim.common.sources import ROOT
from teesim.jobs.simulation import simulate
from teesim.workflows.run import job_for
from tests.support import GUESTS, SCATTERED, assembled
from tests.support.cases import case_id, cases

ENGINES = ("fast", "reference")
USED = "free_memory NOBODY; own A, 1; as 1; store A + 9; back"
USED_BESIDE_HOST = "free_memory HOST; own A, 1; as 1; store A + 9; back"
BOTH_RAN = "own A, 1; as 1; li s5, 77; back; li s5, 0; as HOST; back"
SEGMENT = "free_memory NOBODY; own A, MONITOR"
WRITTEN = f"{SEGMENT}; lend A, 1, RW; as 1; store A + 9; back"


@pytest.fixture
def run(tmp_path):
    def run(code, settings=None, **named):
        header = ROOT / GUESTS / "bare/marked.h"
        firmware = assembled(tmp_path, f'#include "{header}"\n{code}; exit 0')
        return teesim.exec(firmware, settings, **named)

    return run


# fmt: off
FORBIDDEN = [
    ("own A, 1; as HOST; load A + 5; back",
     "the host made a load at 0x80200005, which belongs to enclave 1, with paging off"),
    ("own A, HOST; as 2, 0; store A; back", "enclave 2 made a store at 0x80200000, which belongs"),
    ("own A, MARK_MONITOR; as 1; li a0, A; jr a0; back", "a fetch at 0x80200000, which belongs to"),
    ("own A + 8, 2, 8; as 1; load A; load A + 16; load A + 15; back", "a load at 0x8020000f"),
    ("own A, 1; as 1; load A; back; as 2; load A; back", "enclave 2 made a load"),
    (f"{USED}; own A, NOBODY; as 1; store A; back", "a store at 0x80200000, which is free"),
    ("own A, 1; as 2; mark MARK_DOMAIN, 1; own A, NOBODY; own A, 2; load A; back", "enclave 2"),
    (f"{USED}; destroy 1; as 1; load A; back", "belongs to enclave 1 (since destroyed)"),
    ("own A, 1; own A - 4096, 2, 8192", "enclave 2 was assigned 0x80200000, which belongs to"),
    ("own A, 1; offer A, 1; as 1; back; own A, 2", "enclave 2 was assigned"),
    ("own A, 1; offer A, 2", "enclave 2 was to hand over 0x80200000, which belongs to enclave 1"),
    (f"{USED}; own A, NOBODY; own A, 2; as 2; back",
     "enclave 2 was given 0x80200009 unscrubbed; its last owner was enclave 1"),
    (f"{USED}; own A, NOBODY; destroy 1; own A, 1; as 1; back", "enclave 1 (since destroyed)"),
    (f"{USED_BESIDE_HOST}; own A, NOBODY; as HOST; back", "the host was given 0x80200009"),
    (f"{USED_BESIDE_HOST}; as HOST; load A; back", "the host made a load"),
    ("own A, 1; as 1; li s5, 77; back; as HOST; back",
     "the host was handed register x21 with 0x4d in it, left by enclave 1"),
    (f"{BOTH_RAN}; li s5, 77; as 2; back", "enclave 2 was handed register x21 with 0x4d in it"),
    ("own A, 1; as 1; csrwi fcsr, 1; back; as 2; back", "register fcsr"),
    (f"{SEGMENT}; lend A, 1, R; as 1; load A; store A; back",
     "enclave 1 made a store at 0x80200000, which belongs to the monitor and is lent to it as r--"),
    ("own A, HOST; lend A, 1, RW; as 1; load A; li a0, A; jr a0; back",
     "a fetch at 0x80200000, which belongs to the host and is lent to it as rw-"),
    (f"{WRITTEN}; as 2; load A; back", "enclave 2 made a load at 0x80200000, which belongs to the"),
    (f"{WRITTEN}; lend A + 8, 1, 0, 8; as 1; load A; load A + 16; load A + 15; back", "0x8020000f"),
    (f"{WRITTEN}; lend A, 1, R; as 1; store A; back", "enclave 1 made a store"),
    (f"{WRITTEN}; destroy 1; as 1; load A; back", "enclave 1 made a load"),
    (f"{WRITTEN}; own A, NOBODY; own A, MONITOR; as 1; load A; back", "enclave 1 made a load"),
    (f"{WRITTEN}; lend A + 8, 2, R, 8",
     "enclave 2 was lent 0x80200008 as r--, while enclave 1 has it as rw-"),
    (f"{SEGMENT}; lend A, 1, R; lend A + 8, 2, R, 8; lend A, 1, RW",
     "enclave 1 was lent 0x80200008 as rw-, while enclave 2 has it as r--"),
    ("own A, 1; lend A, 2, R", "enclave 2 was lent 0x80200000 as r--, which belongs to enclave 1"),
    (f"{SEGMENT}; lend A, 2, RW, 8192", "enclave 2 was lent 0x80201000 as rw-, which is free"),
    (f"{USED}; own A, NOBODY; own A, MONITOR; as HOST; back; lend A, 2, R; as 2; back",
     "enclave 2 was given 0x80200009 unscrubbed; its last owner was enclave 1"),
    (f"{WRITTEN}; own A, NOBODY; own A, 1; as 1; back", "its last owner was the monitor"),
    (f"{WRITTEN}; own A, NOBODY; own A, MONITOR; lend A, 2, R; as 2; back", "unscrubbed"),
    ("free_memory HOST; own A, MONITOR; lend A, 1, RW; as 1; store A; back; own A, NOBODY;"
     "as 1; back", "the host was given 0x80200000 unscrubbed"),
]
ALLOWED = [
    "own A, 1; load A; as 1; store A; load B; back",  # the monitor's access, and unmarked memory
    f"{USED}; offer A, 1; own A, 2; as 2; load A; back",
    f"{USED}; own A, NOBODY; own A, 1; as 1; back",
    f"{USED}; own A, NOBODY; own A, 2; store A + 9, 0; as 2; back",  # scrubbed late
    f"{USED}; store B; own A, NOBODY; own A, 2; own B, 2; store A + 9, 0; own A, 2; store A;"
    "store B, 0; as 2; back",
    "free_memory HOST; as HOST; store A; back; own A, 1; own A, NOBODY; own A, 2; as 2; back",
    f"{BOTH_RAN}; as HOST; li s5, 77; back; as 1; back",  # the same value by chance
    "own A, 1; as HOST; li a3, 5; csrwi sscratch, 5; back; as 1, 0; back",  # an argument; unseen
    f"{WRITTEN}; lend A, 1, 0; lend A, 2, RW; as 2; store A; back",
    f"{WRITTEN}; lend A, 1, R; lend A, 2, R; as 2; load A; back; as 1; load A; back",
    f"{WRITTEN}; destroy 1; lend A, 2, RW; own A, MONITOR; as 2; store A; back",
    f"{USED}; own A, NOBODY; own A, MONITOR; lend A, 2, R; store A + 9, 0; as 2; back",
    "own A, HOST; lend A, 1, RW; lend A, 2, RW; as 1; store A; back; as HOST; store A; back",
]
# fmt: on


@pytest.mark.parametrize(("code", "words"), FORBIDDEN)
def test_what_breaks_isolation_is_a_violation_on_both_engines(run, code, words):
    fast, reference = (run(code, engine=engine) for engine in ENGINES)
    assert (fast.status, fast.checker, fast.exit_code) == ("violation", "active", None)
    assert words in fast.reason
    assert (fast.reason, fast.cycles) == (reference.reason, reference.cycles)


@pytest.mark.parametrize("code", ALLOWED)
def test_what_keeps_isolation_is_not(run, code):
    result = run(code)
    assert (result.status, result.checker) == ("ok", "active"), result.reason


def test_a_violation_says_who_reached_what_from_where_and_how(run):
    result = run(
        "own B, 1; paging; as 2; j 1f; .org 0x200; 1: thief: li a0, B; nosy: ld a0, 8(a0); back"
    )
    assert re.fullmatch(
        r"hart 0 at pc 0x8000020. \(nosy\): enclave 2 made a load at 0x80400008, which belongs to "
        "enclave 1, through the dtlb entry that maps 1048576 KiB from 0x80000000 to 0x80000000 "
        "with the cached verdict rwx",
        result.reason,
    )


@pytest.mark.parametrize(
    ("revoke", "cached", "status"),
    [
        ("deny A", True, "violation"),
        ("deny A; sfence.vma", True, "ok"),
        ("deny A", False, "ok"),  # PMP is asked at each access, so the entry grants nothing
        ("nop", False, "violation"),
    ],
)
def test_an_entry_that_nothing_uses_counts_if_it_would_let_an_access_through(
    run, revoke, cached, status
):
    code = f"own A, 1; paging; as 1; load A; back; own A, NOBODY; {revoke}; as 1; back"
    result = run(code, {"pmp.cached_in_tlb": cached})
    assert result.status == status
    assert status == "ok" or "enclave 1 can still reach 0x80200000, which is free" in result.reason


@pytest.mark.parametrize(
    ("page", "revoke", "cached", "reach"),
    [
        ("RW", "nop", True, "rw-"),
        ("RW", "view R", True, "rw-"),
        ("RW", "view R; sfence.vma", True, None),
        ("R", "nop", True, None),  # the verdict is rwx, but the page allows no more than the loan
        ("RW", "deny A, R", True, "rw-"),
        ("RW", "deny A, R", False, None),
        ("5", "nop", False, "r-x"),
    ],
)
def test_an_entry_may_allow_no_more_than_a_loan_that_has_shrunk(run, page, revoke, cached, reach):
    code = f"{WRITTEN}; paging; view {page}; as 1; load VIEW; back; lend A, 1, R; {revoke}"
    small_pages = {"tlb.superpages": False, "l2tlb.superpages": False}
    result = run(f"{code}; as 1; back", small_pages | {"pmp.cached_in_tlb": cached})
    words = f"can still reach 0x80200000 as {reach}, which belongs to the monitor and is lent to it"
    assert result.status == ("violation" if reach else "ok"), result.reason
    assert not reach or f"enclave 1 {words} as r--, through the dtlb" in result.reason


@pytest.mark.parametrize(
    ("marks", "switch"),
    [("own A, 1", False), ("nop", True), ("own A, 1; mark MARK_UNPROTECTED", True)],
)
def test_it_is_inactive_when_off_or_told_nothing_or_promised_nothing(run, marks, switch):
    result = run(f"{marks}; as HOST; load A; back", checker=switch)
    assert (result.status, result.checker) == ("ok", "inactive")


@pytest.mark.parametrize("settings", cases("UNPROTECTED"), ids=case_id)
def test_the_baselines_promise_nothing(settings):
    result = teesim.run("micro/hello", settings | {"runtime.verify": False}, enclaves=2)
    assert (result.status, result.checker) == ("ok", "inactive")


def test_it_changes_nothing_that_is_measured():
    settings = SCATTERED | {"workload": "micro/random", "args": "8 2000", "runtime.verify": False}
    settings |= {"enclaves": 2, "harts": 2, "scheduler.tick": "50us", "scheduler.slice": 2}
    on, off = (simulate(job_for(settings | {"checker": each})) for each in (True, False))
    assert (on.report.checker, off.report.checker) == ("active", "inactive")
    assert on.report.model_copy(update={"checker": "inactive"}) == off.report
    assert on.console == off.console


def test_it_judges_a_design_with_hardware_of_its_own(tmp_path):
    folder = shutil.copytree(ROOT / "examples/permission-table", tmp_path / "careless")
    start = "const struct design design = {"
    careless = (
        f"static bool keep(struct enclave *enclave, bool entering) {{ return true; }}\n{start}"
    )
    source = (folder / "design.c").read_text()
    (folder / "design.c").write_text(source.replace(start, f"{careless} .keeps_tlb = keep,"))
    result = teesim.run("micro/hello", {"pmp.cached_in_tlb": False}, tee=str(folder))
    assert result.status == "violation" and "can still reach" in result.reason
