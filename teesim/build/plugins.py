"""Users' own code: the hardware plug-ins that the simulator loads, and whose fault an error is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from teesim.errors import HostError, InputError
from teesim.settings.plugins import Plugin

# Other warnings stay errors, since they are faults more often than not.
LENIENT = ["-Wno-unused", "-Wno-unused-parameter", "-Wno-sign-compare"]


@contextmanager
def compiling(plugins: Sequence[Plugin]) -> Iterator[None]:
    """teesim's own code compiles, so with a user's beside it, a failure is in theirs."""
    try:
        yield
    except HostError as error:
        if not (own := [f"{each.key}={each.path}" for each in plugins if each.is_users]):
            raise
        raise InputError(f"{', '.join(own)}: {error}") from None
