"""TOML tables and mappings of the same shape: checking their keys, and flattening them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from teesim.common.errors import InputError, unknown


def refuse_repeats(keys: Iterable[str]) -> None:
    for key, count in Counter(key.strip().lower() for key in keys).items():
        if count > 1:
            raise InputError(f"{key} is given twice; keep one")


def with_known_keys(
    table: object, what: str, known: Collection[str], listing: str = ""
) -> dict[str, Any]:
    """The table, with its keys in small letters."""
    if not isinstance(table, Mapping):
        raise InputError(f"{table!r} is not allowed; give a table")
    refuse_repeats(table)
    for key in table:
        if key.lower() not in known:
            raise unknown(what, key, known, listing)
    return {key.lower(): value for key, value in table.items()}


def _leaves(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, item in table.items():
        if isinstance(item, Mapping) and "value" not in map(str.lower, item):
            yield from _leaves(item, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", item


def flatten(table: object, prefix: str = "") -> dict[str, Any]:
    """Nested tables as dotted keys. A table with a `value` is itself a value."""
    if not isinstance(table, Mapping):
        raise InputError(f"expected a table of settings, not {table!r}")
    leaves = list(_leaves(table, prefix))
    refuse_repeats(key for key, _ in leaves)
    return dict(leaves)
