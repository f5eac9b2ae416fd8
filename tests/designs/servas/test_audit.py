"""What the audit finds under SERVAS."""

import pytest

from tests.support.audits import outcomes, without_and_with_flaw


def test_a_tweak_is_what_keeps_a_device_from_paused_registers():
    seen = without_and_with_flaw("dma_reads_saved_registers", "servas", "metadata has no tweak")
    assert seen == ["blocked", "breached"]


@pytest.mark.parametrize(
    ("how", "flaw"),
    [
        ("swapped_page_stays_mapped", "authentication fails as a page fault"),
        ("shared_code_is_borrowed", "authentication fails as a page fault"),
        ("dram_is_altered", "authentication fails as a page fault"),
        ("secret_is_guessed", "the last guess ends it for no reason"),
        ("runtime_is_altered", "an altered image fails for want of memory"),
    ],
)
def test_a_failure_of_another_kind_is_no_detection(how, flaw):
    assert without_and_with_flaw(how, "servas", flaw) == ["detected", "error"]


@pytest.mark.parametrize(
    ("check", "write"), [("mee.checks_tags", "breached"), ("mee.checks_counters", "detected")]
)
def test_the_engines_checks_guard_dram(check, write):
    expected = {"dram-read": "blocked", "dram-write": write, "dram-replay": "breached"}
    assert outcomes({check: False}, tee="servas", scenarios=[*expected]) == expected


@pytest.mark.parametrize(("engine", "read"), [("none", "breached"), ("xts", "blocked")])
def test_a_tweak_guards_no_more_than_its_engine_can(engine, read):
    expected = {"host-reads-enclave": read, "dma-read": read, "host-writes-enclave": "breached"}
    assert outcomes({"mee.engine": engine}, tee="servas", scenarios=[*expected]) == expected
