"""The settings of the memory encryption engines, and what each engine has for them by default."""

from pathlib import Path
from typing import Any

from teesim.common.errors import InputError
from teesim.settings.hardware import GIB, KIB
from teesim.settings.kinds import Choice, Kind, Switch
from teesim.settings.models import model_names
from teesim.settings.quantities import Count, Size

PAGE = 4 * KIB

_SERVAS, _MEMSEC, _SGX = "SERVAS's RTL", "MEMSEC's RTL", "third-party accounts of SGX"
_AES = {
    "mee.word": ("64B", "assumed: four AES blocks side by side"),
    "mee.rounds": (10, "AES-128"),
    "mee.rounds_per_cycle": (1, "assumed"),
    "mee.cores": (4, "assumed"),
    "mee.write_queue": (16, "assumed"),
    "mee.read_before_write": (False, "assumed"),
}
_CHECKS = dict.fromkeys(("mee.checks_tags", "mee.checks_counters"), (True, "as designed"))

# Each value with its source. An engine ignores the settings that it has no value for.
ENGINES: dict[str, dict[str, tuple[Any, str]]] = {
    **dict.fromkeys(model_names("memory/encryption/engines"), _AES),  # unless it is below
    "xts": _AES | {"mee.start_rounds": (10, "XTS enciphers the address")},
    "counter-tree": _AES
    | _CHECKS
    | {
        "mee.start_rounds": (0, "counter mode"),
        "mee.tag_rounds": (4, "assumed: a Carter-Wegman hash"),
        "mee.tag": ("8B", f"{_SGX}: 56 bits, eight to a line"),
        "mee.arity": (8, _SGX),
        "mee.roots": (512, f"{_SGX}: a top level of 4 KiB"),
        "mee.cache_entries": (1024, "assumed: 64 KiB"),
        "mee.cache_ways": (8, "assumed"),
    },
    "tec-tree": _CHECKS
    | {
        "mee.word": ("8B", "Ascon-128"),
        "mee.rounds": (6, "Ascon-128"),
        "mee.start_rounds": (12, "Ascon-128"),
        "mee.tag_rounds": (12, "Ascon-128"),
        "mee.rounds_per_cycle": (3, _SERVAS),
        "mee.cores": (1, _MEMSEC),
        "mee.write_queue": (0, f"{_MEMSEC}, which takes a write's data last"),
        "mee.read_before_write": (True, _MEMSEC),
        "mee.tag": ("8B", _MEMSEC),
        "mee.arity": (4, _SERVAS),
        "mee.roots": (4, _SERVAS),
        "mee.cache_entries": (1024, _SERVAS),
        "mee.cache_ways": (1, _MEMSEC),
    },
}

# Those without a default take the engine's.
# fmt: off
ENCRYPTION: list[tuple[str, Kind, Any, str]] = [
    ("mee.engine", Choice("none", *ENGINES), "none",
     "Memory encryption, between the last cache and DRAM"),
    ("mee.tweak_cycles", Count(0, 100_000), 0,
     "Added to each line or tree node that passes through the cipher"),
    ("mee.bypass", Switch(), False, "Memory that needs no protection skips the engine"),
    ("mee.region", Size(0, 64 * GIB), 0,
     "The protected memory, beyond which pages are swapped; 0 for all of RAM"),
    ("mee.fault_cycles", Count(0, 10**6), 0,
     "Added to each such swap, to ask what if software makes it"),
    ("mee.word", Size(1, 256, power_of_two=True), None, "What a cipher core takes at once"),
    ("mee.rounds", Count(1, 1000), None, "The cipher's rounds for each word"),
    ("mee.start_rounds", Count(0, 1000), None, "Its rounds before the first word"),
    ("mee.tag_rounds", Count(0, 1000), None, "Its rounds after the last, for the tag"),
    ("mee.rounds_per_cycle", Count(1, 1000), None, "How many it runs in one of the core's cycles"),
    ("mee.cores", Count(1, 64, power_of_two=True), None, "Cipher cores in each direction"),
    ("mee.write_queue", Count(0, 256), None, "Writes that the engine takes before they are done"),
    ("mee.read_before_write", Switch(), None,
     "Even a whole line is read before it is written, as part of a line always is"),
    ("mee.tag", Size(4, 16, power_of_two=True), None, "A line's tag, and likewise its counter"),
    ("mee.checks_tags", Switch(), None,
     "If false, an audit's engine ignores a line's tag. It changes no time."),
    ("mee.checks_counters", Switch(), None, "Likewise for the tree of counters"),
    ("mee.arity", Count(2, 128, power_of_two=True), None, "Counters in a node of the tree"),
    ("mee.roots", Count(1, 1 << 32), None, "Counters on the chip; more make the tree shallower"),
    ("mee.cache_entries", Count(1, 1 << 22), None,
     "The metadata cache: lines in counter-tree, and single counters in tec-tree"),
    ("mee.cache_ways", Count(1, 32), None, "Its associativity"),
]
# fmt: on
_KINDS = {key: kind for key, kind, *_ in ENCRYPTION}
_DEFAULTS = {
    engine: {key: _KINDS[key].parse(value, Path()) for key, (value, _) in own.items()}
    for engine, own in ENGINES.items()
}


def with_engine_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    own = _DEFAULTS.get(settings["mee.engine"], {})
    return settings | {key: value for key, value in own.items() if settings[key] is None}


def unused_by_engine(settings: dict[str, Any]) -> set[str]:
    if settings["mee.engine"] == "none":
        return _KINDS.keys() - {"mee.engine"}
    unused = {key for key, _, default, _ in ENCRYPTION if default is None}
    unused -= ENGINES[settings["mee.engine"]].keys()
    return unused if settings["mee.region"] else unused | {"mee.fault_cycles"}


def check_engine(effective: dict[str, Any]) -> None:
    if (region := effective.get("mee.region", 0)) % PAGE:
        raise InputError(
            f"mee.region={region}B must be a multiple of 4KiB; give a unit, as in 93MiB"
        )
    if "mee.cache_entries" in effective:
        entries, ways = effective["mee.cache_entries"], effective["mee.cache_ways"]
        if entries % ways or (entries // ways).bit_count() > 1:
            raise InputError(
                f"mee.cache_entries={entries} must be mee.cache_ways={ways} times a power of two"
            )
