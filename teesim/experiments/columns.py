"""The columns of a study's table that can be known before it has run.

Counters and metrics cannot: firmware, models and programs each name their own.
"""

import difflib

from teesim.common.errors import InputError, unknown
from teesim.settings.metrics import PREFIX, built_in_direction

BASELINE = "baseline."  # before a column's name, for the baseline's value
COUNTER = "counters."  # before a counter's, as PREFIX is before a metric's
# The groups of columns that split a run's cycles.
SPLITS = {
    "phases": ("create", "run", "destroy"),
    "breakdown": (
        *("issue", "branch", "icache", "dcache", "tlb"),
        *("divide", "system", "trap", "device", "idle"),
    ),
    "owners": ("program", "runtime", "monitor", "host", "idle"),
}
OF_EACH_ENCLAVE = ("enclaves.cpu_cycles", "enclaves.completion_seconds")
SHARES = ("overhead", "overhead_total", "overhead_zeroing", "overhead_scrubbing")
KNOWN = (
    *("cycles", "instructions", "seconds", "host_seconds", *SHARES),
    *("hardware_bits", "added_bits", "trusted_bytes", "capacity"),
    *("enclaves.mean_cpu_cycles", "enclaves.most_cpu_cycles", *OF_EACH_ENCLAVE),
    *(f"{group}.{part}" for group, parts in SPLITS.items() for part in parts),
)
_ALIKE = 0.82  # enough for one slip in a short name


def needs_baseline(column: str) -> bool:
    return column in (*SHARES, "added_bits") or column.startswith(BASELINE)


def looks_like_a_result(name: str) -> bool:
    column = name.lower().removeprefix(BASELINE)
    return bool(
        column in KNOWN or column.startswith((PREFIX, COUNTER)) or built_in_direction(column)
    )


def check_column(name: str, has_baseline: bool) -> None:
    """Refuses one that the table cannot have, or that is nearly the name of one that it has."""
    if needs_baseline(name.lower()) and not has_baseline:
        raise InputError(f"{name} needs a [baseline]")
    if (column := name.lower().removeprefix(BASELINE)) in KNOWN or column.startswith(
        (PREFIX, COUNTER)
    ):
        return
    if (group := column.partition(".")[0]) in SPLITS:
        raise unknown("column", name, (f"{group}.{part}" for part in SPLITS[group]))
    plain = [each for each in KNOWN if "." not in each]
    if nearest := difflib.get_close_matches(column, plain, n=1, cutoff=_ALIKE):
        raise InputError(
            f"unknown column {name!r}; did you mean {nearest[0]!r}? "
            f"If a program reports it, write {PREFIX}{name}"
        )
