"""Counts lines of C and assembly, for the papers that publish the size of their code."""

import re

STRING_OR_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')|//[^\n]*|/\*.*?\*/""", re.S
)


def lines_of_code(text: str) -> int:
    """Those that are neither blank nor only comment."""
    code = STRING_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return sum(bool(line.strip()) for line in code.splitlines())
