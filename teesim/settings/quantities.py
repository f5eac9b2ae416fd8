"""The kinds of setting that are numbers, with their units."""

import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar

from teesim.common.errors import InputError
from teesim.settings.kinds import Kind


@dataclass(frozen=True)
class Count(Kind):
    low: float
    high: float
    power_of_two: bool = False

    noun: ClassVar[str] = "a whole number"
    whole: ClassVar[bool] = True
    # Shown in the largest that fits. Case is ignored, but where it tells bits from bytes.
    units: ClassVar[dict[str, str]] = {"": "1"}
    aliases: ClassVar[dict[str, str]] = {"k": "1e3", "m": "1e6", "g": "1e9"}

    def parse(self, given: object, folder: Path) -> float:
        number = r"[+-]?(?:\d[\d_]*\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?"
        match = re.fullmatch(rf"\s*({number})\s*(\S*)\s*", str(given), re.IGNORECASE)
        if not match or not (factor := self.factor(match[2])):
            raise self.refuse(given)
        return self.checked(Decimal(match[1].replace("_", "")) * factor, given)

    def factor(self, unit: str) -> Decimal | None:
        factors = {name.lower(): factor for name, factor in (self.units | self.aliases).items()}
        return Decimal(factors[unit.lower()]) if unit.lower() in factors else None

    def checked(self, exact: Decimal, given: object) -> float:
        value = int(exact) if self.whole else float(exact)
        if (
            not self.low <= value <= self.high
            or (self.whole and value != exact)
            or (self.power_of_two and int(value).bit_count() > 1)
        ):
            raise self.refuse(given)
        return value

    def describe(self) -> str:
        shape = ", and a power of two" if self.power_of_two else ""
        return f"{self.noun} from {self.show(self.low)} to {self.show(self.high)}{shape}"

    def show(self, value: Any) -> str:
        if value is None:
            return ""
        exact = Decimal(str(value))
        for unit, factor in reversed(self.units.items()):
            scaled = exact / Decimal(factor)
            if scaled >= 1 and (scaled * 100) % 1 == 0:
                return f"{scaled.normalize():f}{unit}"
        return f"{exact.normalize():f}"


class Chance(Count):
    noun, whole = "a number", False
    aliases: ClassVar[dict[str, str]] = {"%": "0.01"}


class Size(Count):
    noun = "a size"
    units: ClassVar[dict[str, str]] = {
        unit: str(1024**power) for power, unit in enumerate(["B", "KiB", "MiB", "GiB"])
    }
    # In memory sizes, MB means MiB, as in the papers.
    aliases: ClassVar[dict[str, str]] = {"": "1"} | {
        unit[0] + ending: factor for unit, factor in units.items() for ending in ("", "B")
    }

    def factor(self, unit: str) -> Decimal | None:
        if unit.lower().endswith("bit") or re.fullmatch("[KMG]i?b", unit):
            raise InputError(f"{unit} counts bits; give a size in bytes, as in 2MiB")
        return super().factor(unit)


class Amount(Size):
    """A count or a size: a plug-in does not say which its setting is."""

    noun, units = Count.noun, Count.units
    aliases: ClassVar[dict[str, str]] = Size.units | Size.aliases | Count.aliases

    def show(self, value: Any) -> str:
        return Kind.show(self, value)


class Time(Count):
    noun, whole = "a time", False
    units: ClassVar[dict[str, str]] = {"ns": "1e-9", "us": "1e-6", "ms": "1e-3", "s": "1"}
    aliases: ClassVar[dict[str, str]] = {"": "1", "µs": "1e-6", "μs": "1e-6"}


class Frequency(Count):
    noun = "a frequency"
    units: ClassVar[dict[str, str]] = {"Hz": "1", "kHz": "1e3", "MHz": "1e6", "GHz": "1e9"}
    aliases: ClassVar[dict[str, str]] = {"": "1"}


class Bandwidth(Count):
    noun = "a bandwidth"
    units: ClassVar[dict[str, str]] = {"B/s": "1", "kB/s": "1e3", "MB/s": "1e6", "GB/s": "1e9"}
    aliases: ClassVar[dict[str, str]] = {"": "1"} | {
        f"{unit}/s": factor for unit, factor in Size.units.items()
    }

    def factor(self, unit: str) -> Decimal | None:
        if re.fullmatch("[mg]i?b/s", unit):
            raise InputError(f"{unit} could be bits or bytes; write it as in 1Gb/s or 125MB/s")
        if not (parts := re.fullmatch(r"(\w*?)(b|bits?)(?:/s|ps)", unit, re.IGNORECASE)):
            return super().factor(unit)
        in_bytes = super().factor(f"{parts[1]}B/s")
        return in_bytes and in_bytes / (1 if parts[2] == "B" else 8)
