"""The bits that RVAS's tweaks add to the caches, by equations 1 to 8 of the SERVAS paper."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

RANGE_BITS, PRIVILEGE_BITS, PTE_BITS, SESSION_BITS = 3, 2, 7, 80
VALID_BITS = 1


def offset_bits(settings: Mapping[str, Any]) -> int:
    """The offset counts lines."""
    return int(settings["mmu.address_bits"]) - (int(settings["cache.line"]).bit_length() - 1)


def tweak_bits(settings: Mapping[str, Any]) -> int:
    """Equation 1. The integrity counter stays in the encryption engine."""
    return offset_bits(settings) + RANGE_BITS + PRIVILEGE_BITS + PTE_BITS + SESSION_BITS


@dataclass(frozen=True)
class Tags:
    """How one hart's first-level caches hold their tweaks."""

    tweak_bits: int
    entries: int = 0  # of the tweak cache; without one, each line holds a whole tweak
    low_offset_bits: int = 0

    @property
    def line_bits(self) -> int:
        """What one line has of equation 2, or of equations 5 and 6."""
        if not self.entries:
            return self.tweak_bits
        return self.low_offset_bits + (self.entries - 1).bit_length()

    @property
    def tweak_cache_bits(self) -> int:
        """Equation 7."""
        return (VALID_BITS + self.tweak_bits - self.low_offset_bits) * self.entries

    def bits(self, lines: int) -> int:
        """Equation 3 or 8, for this many lines in the instruction and data caches together."""
        return self.line_bits * lines + self.tweak_cache_bits

    @property
    def break_even_lines(self) -> float:
        """With more lines than this, the tweak cache takes fewer bits than whole tweaks do."""
        return self.tweak_cache_bits / (self.tweak_bits - self.line_bits)
