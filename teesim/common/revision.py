"""Which teesim made a result. Those of two revisions are never set side by side."""

from collections.abc import Mapping
from typing import Any

from teesim.common.errors import InputError

# Raise it in each release that corrects a result. It is a part of every key, since a correction
# in the harness alone changes no image.
REVISION = 2
FIRST_REVISION = 1  # which did not write its number down


def revision_of(provenance: Mapping[str, Any]) -> int:
    return int(provenance.get("revision", FIRST_REVISION))


def check_one_revision(revisions: Mapping[str, int]) -> None:
    """They are by the name that the user gave each result or study."""
    ordered = sorted(revisions, key=revisions.__getitem__)
    if len(set(revisions.values())) > 1:
        raise InputError(
            f"{ordered[0]} was made by an older teesim than {ordered[-1]}, and results have been "
            "corrected in between; run it again"
        )
