"""What several commands share."""

from collections.abc import Collection
from typing import Annotated, Any

from typer import Option

from teesim.cli import completion
from teesim.common.defaults import DEFAULT_BACKEND, DEFAULT_TEE
from teesim.common.errors import InputError

INCOMPLETE, WRONG_INPUT = 1, 2

Tee = Annotated[
    str | None,
    Option(
        metavar="NAME|DIR",
        help=f"The design (default: {DEFAULT_TEE}).",
        autocompletion=completion.designs,
    ),
]
Platform = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="The hardware preset.", autocompletion=completion.platforms),
]
Backend = Annotated[
    str | None,
    Option(metavar="NAME", help=f"The simulator (default: {DEFAULT_BACKEND})."),
]
Set = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="A setting; see `teesim list settings`.",
        autocompletion=completion.settings,
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Packages = Annotated[bool, Option(help="Include what needs Debian's packages.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Runs at once (default: one a core).")]


def _split(option: str, word: str) -> tuple[str, str]:
    key, equals, value = word.partition("=")
    if not equals:
        raise InputError(f"{option} {word}: write it as KEY=VALUE")
    return key.strip().lower(), value


def pairs(option: str, words: list[str] | None, taken: Collection[str] = ()) -> dict[str, str]:
    """`taken` are the settings that other options give. An axis may be given in parts."""
    found: dict[str, str] = {}
    for key, value in (_split(option, word) for word in words or []):
        if option == "--axis" and key in found:
            value = f"{found[key]},{value}"
        elif key in taken or found.get(key, value) != value:
            raise InputError(f"{option} {key}: it is given twice; give all of its value at once")
        found[key] = value
    return found


def given(**options: object) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value}
