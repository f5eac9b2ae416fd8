"""The bits that RVAS's tweaks add to the caches. They follow from the settings alone."""

from collections.abc import Mapping
from typing import Any

from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun
from teesim.settings.tweaks import Tags, tweak_bits


def counters(settings: Mapping[str, Any]) -> dict[str, int]:
    if not settings["rvas.enabled"]:
        return {}

    def lines(*caches: str) -> int:
        return sum(settings[f"{cache}.size"] // settings["cache.line"] for cache in caches)

    whole = tweak_bits(settings)
    tags = Tags(whole, settings["rvas.tweak_entries"], settings["rvas.low_offset_bits"])
    return {
        "rvas.tweak_bits": whole,
        "rvas.line_tag_bits": tags.line_bits,
        "rvas.tag_bits": tags.bits(lines("l1i", "l1d")),
        "rvas.shared_tag_bits": whole * lines("l2", "l3"),
    }


def collect(run: FinishedRun) -> Collected:
    return Collected(counters=counters(run.settings))
