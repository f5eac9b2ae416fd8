"""The virtio devices and the IOPMP, from machine mode."""

import pytest

from tests.support import STANDARD, assert_engines_agree, bare_metal, observe

DEVICES = {
    "virtio.enabled": True,
    "iopmp.entries": 2,
    "disk.size": "1MiB",
    "platform": "rocket",
} | STANDARD
DONE, FAILED, UNKNOWN, NOTHING = 0, 1, 2, 99


@pytest.fixture(scope="module")
def seen():
    return observe("devices.c", DEVICES)


def some(seen, *names):
    return [seen[name] for name in names]


def test_the_disk_gives_back_what_was_written(seen):
    assert some(seen, "sectors", "read_back", "code") == [2048, 7, 12]
    assert set(some(seen, "write", "read", "last_sector", "flush")) == {DONE}


def test_the_disk_refuses_a_wrong_request(seen):
    wrong = some(seen, "past_end", "far_past_end", "part_of_sector", "outside_ram")
    assert (set(wrong), seen["unknown"]) == ({FAILED}, UNKNOWN)
    assert some(seen, "broken", "after_reset") == [64, DONE]


@pytest.mark.parametrize(
    ("settings", "latency", "cycles_a_byte"),
    [({}, 5000, 0.5), ({"disk.latency": "1ms", "disk.bandwidth": 0}, 100_000, 100 / 800)],
)
def test_a_request_takes_the_latency_and_the_slower_of_disk_and_dram(
    settings, latency, cycles_a_byte
):
    small, large = some(observe("devices.c", DEVICES | settings), "small_cycles", "large_cycles")
    assert latency < small < latency + 1000
    assert large - small == pytest.approx(0x10000 * cycles_a_byte, rel=0.03)


def test_a_frame_comes_back_if_a_buffer_can_hold_it(seen):
    assert some(seen, "frame", "frame_word", "small_buffer", "no_buffer") == [100, 5, 0, NOTHING]


def test_a_frame_says_that_it_fills_one_buffer(seen):
    assert seen["num_buffers"] == 1


def test_the_configuration_can_be_read_in_parts(seen):
    assert some(seen, "second_byte", "first_half") == [2048 >> 8, 2048]


def test_a_driver_can_suppress_its_interrupt(seen):
    assert seen["suppressed_interrupts"] == 0


def test_the_first_entry_of_the_iopmp_that_matches_decides(seen):
    assert some(seen, "entries", "disabled", "may_read", "unchanged") == [2, DONE, DONE, 9]
    assert set(some(seen, "may_not_write", "straddles", "unmatched")) == {FAILED}


@pytest.mark.parametrize("platform", ["rocket", "nanhu"])
def test_the_engines_agree(platform):
    report = assert_engines_agree(
        DEVICES | {"firmware": bare_metal("devices.c"), "platform": platform}
    )
    assert report.whole.counters["dma.refusals"] == 4
