"""Our counters, from gem5's statistics."""

import re

_LINE = re.compile(r"^(\S+) +(\d+) ", re.MULTILINE)
# With several harts, a part's name ends in its hart's number.
COUNTERS = {
    **{
        f"{level}.misses": rf"system\.{level}\d*\.demandMshrMisses::total"
        for level in ("l1i", "l1d")
    },
    **{f"{level}.misses": rf"system\.{level}\.demandMshrMisses::total" for level in ("l2", "l3")},
    "branch.mispredictions": r"system\.detailed\d*\.branchPred\.condIncorrect",
    "dram.reads": r"system\.memory\.numReads::total",
    "dram.writes": r"system\.memory\.numWrites::total",
}


def counters(statistics: str) -> dict[str, int]:
    """Summed over harts. gem5 leaves out what is zero."""
    values = _LINE.findall(statistics)
    return {
        counter: sum(int(value) for name, value in values if re.fullmatch(pattern, name))
        for counter, pattern in COUNTERS.items()
    }
