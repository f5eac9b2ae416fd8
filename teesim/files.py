"""The files that a program finds in its enclave."""

from dataclasses import dataclass

from teesim.build.cache import Artefact


@dataclass(frozen=True)
class Entry:
    """A file, a folder or a symbolic link. The folders above an entry need none of their own."""

    mode: int  # as in `stat`, with the type
    content: Artefact | None = None  # a file's bytes, or a link's target
