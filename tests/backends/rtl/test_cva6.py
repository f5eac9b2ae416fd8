"""Where CVA6's RTL departs from the specification, and what becomes of a run that meets that."""

import pytest

import teesim
from tests.support import assembled, bare_metal, parse

pytestmark = pytest.mark.needs("verilator")

VIRTUAL, FRAMES = 0x40000000, 0x80400000  # as in bare.h
ILLEGAL, LOAD_ACCESS, STORE_ACCESS, LOAD_PAGE_FAULT = 2, 5, 7, 13


def execute(firmware, backend="rtl"):
    return teesim.exec(firmware, platform="cva6", backend=backend)


def test_what_firmware_can_see_of_them():
    spike, rtl = (parse(execute(bare_metal("departures.c"), on).stdout) for on in ("spike", "rtl"))
    assert (rtl["denied_load"], rtl["denied_store"]) == (LOAD_ACCESS, STORE_ACCESS)
    assert {name: (spike[name], rtl[name]) for name in spike if spike[name] != rtl[name]} == {
        "denied_load_value": (VIRTUAL + 8, FRAMES + 8),
        "denied_store_value": (VIRTUAL + 16, FRAMES + 16),
        "non_canonical_load": (LOAD_PAGE_FAULT, LOAD_ACCESS),
        "cycle_closed_by_machine_mode": (ILLEGAL, 0),
        "delegates_illegal_instructions": (1, 0),
        "base_of_locked_range": (FRAMES, 0),
    }


def test_a_fetch_that_pmp_denies_under_paging_is_refused():
    firmware = bare_metal("departures.c", defines=["-DFETCHES"])
    assert parse(execute(firmware, "spike").stdout)["denied_fetch"] == 1
    result = execute(firmware)
    assert result.status == "unsupported" and "PMP denies a fetch" in result.reason


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("li t0, 0x2000; csrs mstatus, t0; fdiv.d f0, f0, f0", "lacks the divider"),
        ("li t0, 0x2000; csrs mstatus, t0; fsqrt.s f0, f0", "lacks the divider"),
        ("li t0, 0x40000000; ld t0, (t0)", "nothing lies at the address"),
        ("li t0, 0x40000000; sd t0, (t0); fence", "nothing lies at the address"),
        ("li t0, 0x80400004; sc.w t1, t0, (t0)", "reports that as a success"),
    ],
)
def test_what_would_give_a_wrong_result_is_refused(tmp_path, code, reason):
    result = execute(assembled(tmp_path, f"{code}; exit 0"))
    assert result.status == "unsupported" and reason in result.reason


def test_the_wrappers_atomics_give_what_spikes_do():
    spike, rtl = (execute(bare_metal("atomics.c"), on) for on in ("spike", "rtl"))
    assert len(parse(spike.stdout)) == 10 and rtl.stdout == spike.stdout


@pytest.mark.thorough
def test_the_monitor_serves_lpmp_faults_without_mtval():
    settings = {"platform": "cva6", "runtime.verify": False, "runtime.pages": "4KiB"}
    settings |= {"memory.pool": "16MiB", "memory.chunk": "64KiB", "memory.fragmentation": 1}
    settings |= {"roi.begin": "symbol:main", "roi.end": "symbol:exit", "roi.stop": True}
    spike, rtl = (
        teesim.run("rv8/qsort", settings, args="2000", backend=on) for on in ("spike", "rtl")
    )
    assert (rtl.status, rtl.stdout) == ("ok", spike.stdout)
