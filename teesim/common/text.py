"""Text from a guest or a user, made safe to show."""

import re

_CONTROL = re.compile(
    r"\r(?!\n)|[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """With an escape in place of each character that would move a cursor or turn text round."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
