"""Users' own code: the flags that it is compiled with, and whose fault an error is."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from teesim.common.errors import HostError, InputError
from teesim.settings.plugins import Plugin

# Other warnings stay errors, since they are faults more often than not.
LENIENT = ["-Wno-unused", "-Wno-unused-parameter", "-Wno-sign-compare", "-Wno-date-time"]
LENIENT += ["-Wno-null-dereference"]  # it says that the access is dropped, which is not so here
# An optimiser takes undefined behaviour for unreachable, and drops the code around it. With these,
# a null pointer or a division by zero traps where it is, and an endless loop stays one.
KEEP_UNDEFINED = ["-fno-delete-null-pointer-checks", "-fno-finite-loops"]
AS_WRITTEN = [*KEEP_UNDEFINED, "-fwrapv", "-fno-sanitize-merge"]
AS_WRITTEN += [f"-fsanitize{how}=integer-divide-by-zero,unreachable" for how in ("", "-trap")]


def without_folders(plugins: Sequence[Plugin]) -> list[str]:
    """So that __FILE__ is the same wherever a plug-in lies."""
    folders = (each.path if each.path.is_dir() else each.path.parent for each in plugins)
    return [f"-ffile-prefix-map={folder}/=" for folder in folders]


@contextmanager
def compiling(plugins: Sequence[Plugin]) -> Iterator[None]:
    """teesim's own code compiles, so with a user's beside it, a failure is in theirs."""
    try:
        yield
    except HostError as error:
        if not (own := [str(each) for each in plugins if each.is_users]):
            raise
        raise InputError(f"{', '.join(own)}: {error}") from None


def embeds_files(preprocessed: str) -> bool:
    """No compiler lists what its assembler reads."""
    return bool(re.search(r"\.(incbin|include)\b", preprocessed, re.IGNORECASE))
