"""Remembers what has been built or read, for as long as one command or call lasts."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made")


class Once:
    """once(make, x) is make(x), but calls it only the first time."""

    def __init__(self) -> None:
        self._cached: Callable[..., Any] = functools.cache(functools.cache)

    def __call__(
        self, make: Callable[Arguments, Made], *args: Arguments.args, **named: Arguments.kwargs
    ) -> Made:
        made: Made = self._cached(make)(*args, **named)
        return made
