"""Both variants of SPMP, observed from machine-mode firmware.

An outcome such as `r-p` is of a load, a store and a fetch. A letter of `rwx` is success, `-` an
access fault (5, 7, 1) and `p` a page fault (13, 15, 12), with the address in mtval.
"""

import functools
import shutil

import pytest

import teesim
from teesim import InputError
from teesim.common.sources import ROOT
from tests.support import PLATFORMS, bare_metal, group_of

FRAMES, PAGE, ABSENT = 0x80400000, 4096, 2**64 - 1
ILLEGAL, VIRTUAL_INSTRUCTION = 2, 22
FINE = {"platform": "rocket", "pmp.entries": 16, "pmp.cached_in_tlb": False}  # a grain of 4 bytes
both_variants = pytest.mark.parametrize("variant", ["nanhu", "sspmp"])


@functools.cache
def guest(variant):
    return bare_metal(f"spmp_{variant}.c")


@functools.cache
def _run(variant, settings):
    result = teesim.exec(
        guest(variant), {"spmp.variant": variant, "spmp.entries": 16} | dict(settings)
    )
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    return result


def run(variant, settings=None):
    return _run(variant, frozenset(({"platform": "unmatched"} | (settings or {})).items()))


def seen(variant, group, settings=None):
    return group_of(run(variant, settings).stdout, group)


def faults_of(variant, outcome):
    return outcome.replace("-", "p") if variant == "sspmp" else outcome


# For each RWX: user mode, then supervisor mode without and with SUM.
TABLES = {
    ("nanhu", "u"): {
        "000": "--- --- ---",
        "001": "--x --- ---",
        "010": "r-- rw- rw-",
        "011": "rw- rw- rw-",
        "100": "r-- --- r--",
        "101": "r-x --- r--",
        "110": "rw- --- rw-",
        "111": "rwx --- rw-",
    },
    ("nanhu", "s"): {
        "000": "rwx rwx rwx",
        "001": "--- --x --x",
        "010": "--x --x --x",
        "011": "--x r-x r-x",
        "100": "--- r-- r--",
        "101": "--- r-x r-x",
        "110": "--- rw- rw-",
        "111": "r-- r-- r--",
    },
    # Sspmp reserves 010 and 011. A write of either leaves W clear.
    ("sspmp", "u"): {
        "000": "ppp ppp ppp",
        "001": "ppx ppp ppp",
        "010": "ppp ppp ppp",
        "011": "ppx ppp ppp",
        "100": "rpp ppp rpp",
        "101": "rpx ppp rpp",
        "110": "rwp ppp rwp",
        "111": "rwx ppp rwp",
    },
    ("sspmp", "s"): {
        "000": "ppp ppp ppp",
        "001": "ppp ppx ppx",
        "010": "ppp ppp ppp",
        "011": "ppp ppx ppx",
        "100": "ppp rpp rpp",
        "101": "ppp rpx rpx",
        "110": "ppp rwp rwp",
        "111": "ppp rwx rwx",
    },
    ("sspmp", "b"): {  # shared by both modes
        "000": "ppp ppp ppp",
        "001": "ppx ppx ppx",
        "010": "ppp ppp ppp",
        "011": "ppx ppx ppx",
        "100": "rpp rpp rpp",
        "101": "rpx rpx rpx",
        "110": "rpp rwp rwp",
        "111": "ppx rwx rwx",
    },
}


@pytest.mark.parametrize(("variant", "kind"), TABLES)
def test_permission_table(variant, kind):
    expected = {}
    for given, row in TABLES[variant, kind].items():
        user, without_sum, with_sum = row.split()
        columns = {"U0": user, "U1": user, "S0": without_sum, "S1": with_sum}
        expected |= {f"{given}.{column}": outcome for column, outcome in columns.items()}
    assert seen(variant, kind) == expected


MATCHING = {
    "none_user": "---",
    "none_supervisor": "---",
    "none_machine": "rwx",
    "off": "---",
    "below_napot": "---",
    "napot_start": "rwx",
    "napot_end": "rwx",
    "above_napot": "---",
    "tor_from_zero": "rwx",
    "below_tor": "---",
    "tor_start": "rwx",
    "tor_end": "rwx",
    "above_tor": "---",
    "backward_tor": "---",
    "lower_entry_refuses": "r--",
    "lower_entry_allows": "rwx",
    "lower_entry_is_another_modes": "---",
    "machine": "rwx",
}


@both_variants
@pytest.mark.parametrize("settings", [{}, FINE])
def test_address_modes_and_the_priority_of_entries(variant, settings):
    expected = {name: faults_of(variant, outcome) for name, outcome in MATCHING.items()}
    assert seen(variant, "match", settings) == expected


@both_variants
def test_the_grain_is_that_of_pmp(variant):
    whole_page = faults_of(variant, "r-x")
    assert seen(variant, "grain") == {
        "probed": 2**54 - PAGE // 4,
        "on_na4": whole_page,
        "beside_na4": whole_page,
    }
    assert seen(variant, "grain", FINE) == {
        "probed": 2**54 - 1,
        "on_na4": faults_of(variant, "--x"),  # it covers only half of the load and the store
        "beside_na4": "rwx",
    }


def test_an_access_needs_pmp_too_and_sspmps_fault_comes_first():
    assert seen("nanhu", "with_pmp") == {"one_refuses": "r--", "both_refuse": "---"}
    assert seen("sspmp", "with_pmp") == {"one_refuses": "r-p", "both_refuse": "ppp"}


def test_at_reset_nothing_is_checked():
    assert seen("nanhu", "reset") == {"switch": 0, "config": 0, "access": "rwx"}
    assert seen("sspmp", "reset") == {"entry": 0, "spmpen": 0, "access": "rwx"}


def test_nanhus_csrs():
    assert seen("nanhu", "csr") == {
        "switch": 1,
        "address_under_s": FRAMES >> 2,
        "odd_config": ABSENT,
        "from_supervisor": 0,
        "switch_after_that": 0,
        "from_user": ILLEGAL,
    }


def test_nanhu_checks_a_walk_as_supervisor_mode_and_a_page_fault_comes_first():
    assert seen("nanhu", "walk") == {
        "no_match": "---",
        "user_rule_without_sum": "---",
        "user_rule_with_sum": "r-x",
        "supervisor_rule": "r-x",
        "both_refuse": "ppp",
    }


@pytest.mark.parametrize("platform", ["nanhu", "unmatched"])
def test_loads_and_stores_keep_supervisor_modes_verdict_until_a_fence(platform):
    assert seen("nanhu", "kept", {"platform": platform}) == {
        "granted": "rwx",
        "after_closing": "rw-",
        "after_its_fence": "---",
        "after_switching_off": "--x",
        "after_a_full_fence": "rwx",
        "refilled_without_sum": "--x",
        "supervisor_rule": "rw-",
    }


def test_a_core_that_keeps_no_verdict_of_pmp_keeps_none_of_spmp():
    assert seen("nanhu", "kept", FINE) == {
        "granted": "rwx",
        "after_closing": "---",
        "after_its_fence": "---",
        "after_switching_off": "rwx",
        "after_a_full_fence": "rwx",
        "refilled_without_sum": "rwx",
        "supervisor_rule": "---",
    }


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_segment_changes_hands_under_a_paged_enclave(platform):
    assert seen("nanhu", "enclave", {"platform": platform}) == {
        "owner_load": 0,
        "owner_store": 0,
        "reader_load": 0,
        "reader_store": 7,
        "other_load": 5,
        "other_store": 7,
        "past_the_segment": 5,
        "switched_off": 0,
    }


def test_sspmps_csrs():
    assert seen("sspmp", "csr") == {
        "all_ones": 0x39F,
        "write_without_read": 0x104,
        "shared_without_u": 0x001,
        "sireg_from_user": ILLEGAL,
        "mireg_from_supervisor": ILLEGAL,
        "mpmpdeleg_from_supervisor": ILLEGAL,
    }


def test_paging_turns_sspmp_off_and_leaves_pmp():
    assert seen("sspmp", "paging") == {"bare": "ppp", "sv39": "rwx", "sv39_and_pmp": "---"}


def test_spmpen_takes_entries_out_of_matching():
    assert seen("sspmp", "spmpen") == {"all": "rpp", "tor_alone": "rwx", "none": "ppp"}


def test_a_lock_holds_against_supervisor_mode_alone():
    assert seen("sspmp", "lock") == {
        "access": "rpp",
        "machine": "rwx",
        "address": FRAMES + PAGE,
        "address_below": FRAMES,
        "spmpen": 0b10,
        "cleared_by_machine": "rwx",
    }


def test_entries_change_sides_with_their_contents_unless_pmp_has_locked_them():
    assert seen("sspmp", "delegation") == {
        "inherited": FRAMES + 3 * PAGE,
        "as_pmp": 0,
        "reclaimed_config": 0x99,
        "reclaimed_binds_machine": "r--",
        "above_a_lock": 8,
        "at_a_lock": 8,
        "below_a_lock": 8,
    }


@both_variants
def test_a_guest_cannot_reach_the_csrs(variant):
    assert seen(variant, "guest", {"isa": "rv64gch"}) == {"csr": VIRTUAL_INSTRUCTION}


@pytest.mark.parametrize("entries", [1, 9, 16, 64])
def test_nanhus_entry_count(entries):
    settings = {"spmp.entries": entries}
    assert seen("nanhu", "count", settings) == {"entries": entries, "last": "r-x"}
    assert run("nanhu", settings).counters["mechanism.storage_bits"] == entries * (6 + 45) + 1


@pytest.mark.parametrize("entries", [1, 56])
def test_sspmps_entries_join_pmps_in_one_pool(entries):
    settings, pool = FINE | {"pmp.entries": 8, "spmp.entries": entries}, 8 + entries
    assert seen("sspmp", "count", settings) == {
        "pool": pool,
        "enabled": 2**pool - 1,
        "last": "rpx",
        "past_the_last": 0,
        "pmp_left": 0,
        "most_pmpnum": pool,
    }
    bits = entries * (6 + 54) + 3 * pool + 7 + 2 * 12
    assert run("sspmp", settings).counters["mechanism.storage_bits"] == bits


def test_without_entries_there_is_no_spmp():
    none = {"spmp.entries": 0}
    assert seen("nanhu", "reset", none) == {"switch": ABSENT, "config": ABSENT, "access": "rwx"}
    assert seen("sspmp", "reset", none) == {"entry": ABSENT, "spmpen": ABSENT, "access": "rwx"}
    assert "mechanism.storage_bits" not in run("nanhu", none).counters


@pytest.mark.parametrize(
    ("variant", "platform"),
    [*(("nanhu", each) for each in PLATFORMS), ("sspmp", "unmatched"), ("sspmp", "rocket")],
)
def test_the_engines_agree(variant, platform):
    fast = run(variant, {"platform": platform})
    reference = run(variant, {"platform": platform, "engine": "reference"})
    assert (fast.stdout, fast.cycles) == (reference.stdout, reference.cycles)
    assert fast.counters == reference.counters


def test_a_pool_of_more_than_64_is_refused():
    with pytest.raises(InputError, match="add up to 64"):
        run("sspmp", {"spmp.entries": 57})


CLOSED_PAGE = """
#include "models/plugin.h"
using namespace teesim;
SETTING(csr, 1984, 0, 4095, "Its one CSR");
struct ClosedPage : Mechanism {
    Rights rights(Range bytes, Privilege) const override {
        return Range{0x80402000, page_size}.overlaps(bytes) ? 0 : all_rights;
    }
    std::vector<u16> csrs() const override { return {static_cast<u16>(csr)}; }
    u64 storage_bits() const override { return 100; }
};
MECHANISM(ClosedPage);
"""


def test_a_users_mechanism_works_beside_spmp_unless_their_csrs_clash(tmp_path):
    design = shutil.copytree(ROOT / "teesim/workflows/templates/tee", tmp_path / "mine")
    (design / "mechanism.cc").write_text(CLOSED_PAGE)
    both = {"tee": design}
    closed = dict.fromkeys(["napot_start", "tor_end", "lower_entry_allows"], "---")
    assert seen("nanhu", "match", both) == MATCHING | closed
    assert run("nanhu", both).counters["mechanism.storage_bits"] == 16 * (6 + 45) + 1 + 100
    with pytest.raises(InputError, match="CSR 0x1b0, whose number is taken by SPMP"):
        run("nanhu", both | {"plugin.csr": 0x1B0})
