"""What a kernel says on the console."""

import re


def panic_in(console: bytes) -> str | None:
    found = re.search(rb"Kernel panic - [^\r\n]*", console)
    return found[0].decode(errors="replace") if found else None
