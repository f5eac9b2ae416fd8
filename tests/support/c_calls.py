"""Finds functions, and the calls in them, among the tokens of a C file. Spacing, comments and
preprocessor lines make no difference."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_LEXEME = re.compile(
    r"""/\*.*?\*/ | //[^\n]* | ^[ \t]*\#(?:\\\n|[^\n])*
        | (?P<token> "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | \w+ | \S )""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
Tokens = list[re.Match[str]]


@dataclass(frozen=True)
class Call:
    start: int
    end: int
    words: frozenset[str]  # the tokens of its arguments


@dataclass(frozen=True)
class Function:
    name: str
    body: Tokens  # with its braces

    @property
    def entry(self) -> int:
        return self.body[0].end()

    def calls_of(self, callee: str) -> Iterator[Call]:
        for index, token in enumerate(self.body):
            if token[0] == callee and self.body[index + 1][0] == "(":
                arguments = _bracketed(self.body, index + 1)
                words = frozenset(each[0] for each in arguments)
                yield Call(token.start(), arguments[-1].end(), words)


def _bracketed(tokens: Tokens, start: int) -> Tokens:
    depth = 0
    for end in range(start, len(tokens)):
        depth += (tokens[end][0] in "([{") - (tokens[end][0] in ")]}")
        if not depth:
            return tokens[start : end + 1]
    raise ValueError("a bracket is not closed")


def functions_in(text: str) -> Iterator[Function]:
    tokens = [each for each in _LEXEME.finditer(text) if each["token"]]
    index, name = 0, None
    while index < len(tokens):
        group = _bracketed(tokens, index)
        if group[0][0] == "{" and name:
            yield Function(name, group)
        name = tokens[index - 1][0] if group[0][0] == "(" else None
        index += len(group)
