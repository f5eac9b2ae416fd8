"""RVAS, observed from machine-mode firmware.

An outcome such as `r!!p` is of a load, a store, an AMO and a fetch. A letter of `rwax` is success,
`!` the authentication exception and `p` a page fault, with the address in mtval.
"""

import functools
import random

import pytest

import teesim
from tests.backends.spike.test_engines import small_machine
from tests.support import assert_engines_agree, bare_metal, final_a0, first, group_of

RVAS = {"platform": "cva6", "cache.line": 64, "rvas.enabled": True, "memory.pool": "64MiB"}
WITH_GUESTS = {"isa": "rv64gch_zicclsm", "rvas.cpu_key": 77}
OPEN, SHUT = "rwax", "!!!!"
REFUSED, ILLEGAL, VIRTUAL_INSTRUCTION, ECALL, ALL = 16, 2, 22, 0x73, 2**64 - 1

guest = functools.cache(bare_metal)


@functools.cache
def run(enabled=True):
    result = teesim.exec(guest("rvas.c"), RVAS | WITH_GUESTS | {"rvas.enabled": enabled})
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    return result


def seen(group, enabled=True):
    return group_of(run(enabled).stdout, group)


RANGES = {0x801: "USM", 0x5C0: "SM", 0x7C0: "M"}


def test_each_csr_belongs_to_its_mode_and_those_above():
    writers = {first + index: modes for first, modes in RANGES.items() for index in range(4)}
    writers |= {0x7C5: "M", 0x7CF: "M", 0x7D9: "M", 0xFC0: ""}
    assert seen("modes") == {
        f"{number:x}": sum(1 << "USM".index(mode) for mode in modes)
        for number, modes in writers.items()
    }


def test_ranges_hold_whole_lines_and_the_key_cannot_be_written():
    written = ALL - 2**40
    holds = {
        first + index: written & (-64 if index < 2 else ALL)
        for first in RANGES
        for index in range(4)
    }
    holds |= {0x7C5: written % 2**51, 0x7CF: written % 2**51, 0x7D9: 1, 0xFC0: 77}
    assert seen("holds") == {f"{number:x}": value for number, value in holds.items()}
    assert seen("key") == {"second_half": ALL - 77, "from_supervisor": ILLEGAL}


def test_the_exception_cannot_be_delegated():
    assert seen("delegation") == {"kept": 0}


def test_a_leaf_has_three_more_bits():
    reserved = dict.fromkeys(["57", "in_a_pointer"], "pppp")
    assert seen("pte") == dict.fromkeys(["54", "55", "56"], OPEN) | reserved


def test_without_rvas_there_are_no_csrs_bits_or_counters():
    assert set(seen("holds", enabled=False).values()) == {ALL}
    assert set(seen("pte", enabled=False).values()) == {"pppp"}
    assert not [name for name in run(enabled=False).counters if name.startswith(("rvas", "mech"))]


def test_a_line_opens_to_its_own_tweak_alone():
    assert seen("field") == {
        "same": OPEN,
        "last_word": OPEN,
        "normal_page_in_range": SHUT,
        "machine_mode": SHUT,
        "another_mapping": SHUT,
        "privilege": "!!!p",
        "session": SHUT,
        "offset": SHUT,
        "no_range": SHUT,
        "normal_page_in_no_range": OPEN,
        "another_range": SHUT,
        "one_more_range": SHUT,
        "same_again": OPEN,
        "global": SHUT,
        "not_executable": "!!!p",
        "not_writable": "!pp!",
        "software_bit": OPEN,
        "select_bits": SHUT,
        "moved_page": SHUT,
        "moved_with_its_range": OPEN,
        "user_bit": SHUT,
        "read_bit": SHUT,
    }


def test_the_select_bits_choose_up_to_80_bits_of_the_sessions():
    sid0, sid1_low, sid1_high = 1, 2, 4
    assert seen("session") == {
        "neither": 0,
        "enclave": sid0,
        "shared_code": sid1_low | sid1_high,
        "shared_data": sid0 | sid1_low,
    }


def test_the_least_privileged_range_gives_the_offset_and_the_session():
    assert seen("precedence") == {"all": 1, "without_user": 2, "machine": 4}


def test_each_line_of_an_access_or_a_page_has_its_own_tweak():
    assert seen("edge") == {
        "straddles_equal_lines": 0,
        "straddles_pages": REFUSED,
        "address_in_the_second_page": 4096,
        "inside_the_range": 0,
        "past_the_range": REFUSED,
        "straddles_the_range": REFUSED,
        "straddles_two_that_open": 0,
        "past_the_normal_line": REFUSED,
        "store_straddles": REFUSED,
        "word_under_that": ECALL,
        "fetch_straddles": REFUSED,
        "address_of_that": 64,
    }


def test_an_override_replaces_fields_for_its_own_kind_of_access():
    assert seen("override") == {
        "one_field": 0,
        "load": ECALL,
        "not_enabled": REFUSED,
        "of_a_normal_line": REFUSED,
        "of_a_device": REFUSED,
        "store": 0,
        "stored": 42,
        "store_under_the_loads": REFUSED,
        "fetch": REFUSED,
    }


def test_only_an_overridden_store_initialises_and_it_leaves_nothing_of_the_line():
    assert seen("initialise") == {
        "off": REFUSED,
        "without_override": REFUSED,
        "load": REFUSED,
        "device": REFUSED,
        "on": 0,
        "again": 0,
        "stored": 42,
        "rest_of_the_line": 0,
        "old_tweak": REFUSED,
        "next_line": ECALL,
        "monitors_line_for_user": REFUSED,
        "between_loads": REFUSED,
        "between_loads_again": REFUSED,
        "running_code": REFUSED,
        "where_that_stops": 4,
    }


def test_page_tables_of_both_stages_lie_in_normal_memory():
    assert seen("table") == {"sealed": SHUT, "normal_again": OPEN}
    assert seen("guest") == {
        "csr": VIRTUAL_INSTRUCTION,
        "normal_table": 0,
        "sealed_table": REFUSED,
        "sealed_table_under_a_walk": REFUSED,
    }


# Hart 1 spins until it traps. Hart 0 retags the page that it spins on, a line at a time.
TWO_HARTS = """
    lla t0, 3f; csrw mtvec, t0; li a1, 0x80400000; lla a2, cause; csrr t0, mhartid; bnez t0, 2f
    li t0, 5; csrw 0x7c2, t0; li t0, 2000; 1: addi t0, t0, -1; bnez t0, 1b
    lla a1, {victim}; li t0, (1 << 40) | (1 << 30) | (1 << 20); csrwi 0x7d9, 1
    csrw 0x7cf, t0; sd zero, (a1); csrw 0x7cf, zero
    1: ld a0, (a2); beqz a0, 1b; j 4f
    2: lla a1, word; j spin
    .balign 4; 3: csrr t0, mcause; csrr t1, 0x7c2; add t0, t0, t1; sd t0, (a2); 1: wfi; j 1b
    .balign 4096; spin: ld t0, (a1); j spin
    .balign 4096; word: .dword 0
    .balign 4096; cause: .dword 0
    .balign 64; 4:
"""


@pytest.mark.parametrize("victim", ["word", "spin"])
def test_a_tweak_binds_every_hart_at_once_and_each_has_its_own_csrs(tmp_path, victim):
    settings = RVAS | {"harts": 2, "limit.instructions": "100k"}
    result = final_a0(tmp_path, TWO_HARTS.format(victim=victim), settings)
    assert result.exit_code == REFUSED
    assert (result.counters["rvas.exceptions"], result.counters["rvas.initialised_lines"]) == (1, 1)


@pytest.mark.parametrize("settings", [{}, {"platform": "boom", "rvas.tweak_entries": 4}])
def test_the_engines_agree_on_all_of_that(settings):
    assert_engines_agree(RVAS | WITH_GUESTS | {"firmware": guest("rvas.c")} | settings)


@pytest.mark.parametrize("seed", first(4, range(60)))
def test_the_engines_agree_on_random_tweaks(seed):
    rng = random.Random(seed)
    entries, ways = rng.choice([(1, 1), (2, 1), (4, 2), (8, 8)]) if seed % 3 else (0, 1)
    tweaks = {
        "rvas.cpu_key": seed + 1,
        "rvas.tweak_entries": entries,
        "rvas.tweak_ways": ways,
        "rvas.low_offset_bits": rng.choice([0, 2, 6, 20]),
        "rvas.hashed_index": rng.choice([True, False]),
        "mee.engine": rng.choice(["none", "tec-tree"]),
    }
    machine = small_machine(seed) | {"platform": "unmatched", "limit.instructions": "2M"}
    settings = RVAS | machine | tweaks | {"firmware": guest("rvas_random.c")}
    report = assert_engines_agree(settings)
    counters = report.whole.counters
    assert report.exit_code == 0
    assert counters["rvas.exceptions"] > 10 and counters["rvas.initialised_lines"] > 100
    assert entries not in (1, 2) or counters["rvas.flushed_lines"] > 50
