"""The ways in which a command fails without a result."""

import difflib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The user's input is wrong. The message names the file, the key and the mend."""


class HostError(RuntimeError):
    """This computer failed: a tool is missing, a build broke, or the simulator was killed."""


class AuditError(RuntimeError):
    """A scenario did not run to an outcome, which says nothing for the design or against it."""


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Puts the file or key at the start of any complaint about the input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """Around the import of what only an optional extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise HostError(
            f"{feature} needs {error.name}; install teesim again with its extra, "
            f"as `pip install '.[{extra}]'` does in a checkout"
        ) from None


def warn(text: str) -> None:
    """Of input that is accepted, though it is probably not what the user meant."""
    print(f"teesim: warning: {text}", file=sys.stderr)


def unknown(what: str, name: str, known: Iterable[str], listing: str = "") -> InputError:
    """Suggests the nearest name, or else gives `listing` or all the names."""
    names = list(known)
    if nearest := difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.75):
        return InputError(f"unknown {what} {name!r}; did you mean {nearest[0]!r}?")
    return InputError(f"unknown {what} {name!r}; {listing or 'use one of ' + ', '.join(names)}")
