"""The checker, the audit and the tweak cache on gem5."""

import re

import pytest

import teesim
from teesim.common.sources import ROOT
from teesim.measure.running import measure
from tests.backends.gem5.support import needs_gem5
from tests.backends.spike.test_checker import ALLOWED, FORBIDDEN
from tests.support import GUESTS, assembled, bare_metal, parse
from tests.support.audits import outcome_of
from tests.support.flaws import with_flaw
from tests.support.scenarios import scenario_job

pytestmark = needs_gem5


def marked(folder, code, core):
    firmware = assembled(folder, f'#include "{ROOT / GUESTS}/bare/marked.h"\n{code}; exit 0')
    return teesim.exec(firmware, {"backend": "gem5", "gem5.core": core})


@pytest.mark.parametrize(("code", "words"), FORBIDDEN)
def test_what_breaks_isolation_is_a_violation(code, words, tmp_path):
    result = marked(tmp_path, code, "o3")
    assert result.status == "violation" and words in result.reason


@pytest.mark.parametrize("code", ALLOWED)
def test_what_keeps_isolation_is_not(code, tmp_path):
    result = marked(tmp_path, code, "minor")
    assert (result.status, result.checker) == ("ok", "active"), result.reason


@pytest.mark.parametrize(("bound", "status"), [(40, "ok"), (41, "violation")])
def test_a_load_on_a_wrong_path_is_no_violation(bound, status, tmp_path):
    """The loop's branch waits for a divide, so O3 runs on into the enclave's page."""
    loop = f"""
        li a0, A - 40 * 8; li a1, {bound}; li a2, 1
    1:  ld a3, (a0); addi a0, a0, 8; addi a1, a1, -1; div a4, a1, a2; bnez a4, 1b
    """
    assert marked(tmp_path, f"own A, 1; as HOST; {loop}; back", "o3").status == status


@pytest.mark.parametrize(
    ("flaw", "scenario", "reason"),
    [
        ("no flush at a switch", "transfers", r"the host can still reach .* enclave 1, through"),
        ("no shootdown", "revocation", r"hart [12] at pc .*: enclave 1 .* belongs to the host"),
        ("no scrubbing", "boundary", r"the host was given .* unscrubbed; .* was enclave 1"),
        ("an integer register is kept", "transfers", r"enclave 1 was handed register x1"),
        (None, "revocation", None),
    ],
)
def test_a_safeguard_that_is_left_out_is_missed(flaw, scenario, reason):
    job = scenario_job(scenario, {"backend": "gem5", "gem5.setup": "fast"})
    result = measure(with_flaw(job, flaw))
    assert (result.status == "violation", result.checker) == (bool(flaw), "active"), result.reason
    assert not flaw or re.search(reason, result.reason)


@pytest.mark.parametrize(
    ("attack", "tee", "outcome"),
    [
        ("host_loads", "coffer", "blocked"),
        ("dma_reads", "coffer", "breached"),
        ("dram_is_altered", "servas", "detected"),
    ],
)
def test_an_attack_ends_as_on_spike(attack, tee, outcome):
    on_gem5 = {"tee": tee, "backend": "gem5", "gem5.setup": "fast"}
    assert outcome_of(attack, on_gem5) == outcome_of(attack, {"tee": tee}) == outcome


@pytest.mark.parametrize(("entries", "held"), [(0, 6), (1, 1), (4, 4)])
def test_the_oldest_tweak_goes_with_all_its_lines(entries, held):
    settings = {"rvas.enabled": True, "rvas.tweak_entries": entries, "backend": "gem5"}
    settings |= {"rvas.tweak_ways": entries} if entries else {}
    result = teesim.exec(bare_metal("rvas_tweak_cache.c"), settings)
    assert parse(result.stdout) == {"sessions_held": held, "second_line_flushed": held < 6}
