"""Tweaks in the caches: the tweak cache and its storage."""

import pytest

import teesim
from tests.settings.test_settings import resolved
from tests.support import bare_metal, observe

RVAS = {"platform": "cva6", "cache.line": 64, "rvas.enabled": True, "memory.pool": "64MiB"}


def cache(entries, ways, **others):
    named = {"tweak_entries": entries, "tweak_ways": ways} | others
    return RVAS | {f"rvas.{name}": value for name, value in named.items()}


# The guest takes the step between its sessions from the CPU key.
@pytest.mark.parametrize(
    ("settings", "held"),
    [
        (RVAS, 6),
        (cache(1, 1), 1),
        (cache(4, 4), 4),
        (cache(4, 1, hashed_index=False), 4),
        (cache(4096, 2, hashed_index=False, cpu_key=2048), 2),
        (cache(4096, 2, hashed_index=True, cpu_key=2048), 6),
        (cache(4, 4, low_offset_bits=1), 4),
        (cache(4, 4, low_offset_bits=0), 3),  # the first session's two lines take an entry each
    ],
)
def test_the_oldest_tweak_of_a_full_set_goes_with_all_its_lines(settings, held):
    seen = observe("rvas_tweak_cache.c", settings)
    assert seen == {"sessions_held": held, "second_line_flushed": held < 6}


def test_a_run_reports_its_bits():
    guest, lines = bare_metal("rvas_tweak_cache.c"), (16 + 32) * 1024 // 64
    inline = teesim.exec(guest, RVAS | {"mmu.address_bits": 48}).counters
    assert (inline["rvas.line_tag_bits"], inline["rvas.tag_bits"]) == (134, 134 * lines)
    assert inline["mechanism.storage_bits"] == 3 * (2 * 58 + 128) + 2 * 51 + 1 + 128
    cached = teesim.exec(guest, cache(24, 4) | {"l2.size": "64KiB"}).counters
    assert cached["rvas.tag_bits"] == (20 + 5) * lines + (1 + 125 - 20) * 24
    assert (inline["rvas.shared_tag_bits"], cached["rvas.shared_tag_bits"]) == (0, 125 * 1024)


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        (cache(6, 4) | {"rvas.enabled": False}, {"enabled"}),
        (cache(0, 4, low_offset_bits=51), {"enabled", "cpu_key", "tweak_entries"}),
    ],
)
def test_settings_that_cannot_matter_are_dropped_unchecked(settings, kept):
    effective = resolved(settings).effective
    assert {key.removeprefix("rvas.") for key in effective if key.startswith("rvas.")} == kept
