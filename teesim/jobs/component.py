"""What a design, a host and a back end have in common: each has a say in a point."""

import functools
import importlib
import inspect
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from teesim.settings.ignoring import Ignored
from teesim.settings.point import Point

Values = Mapping[str, Any]  # by setting


class Component:
    """These are asked before anything is built. An implementation overrides what it needs."""

    # Its own settings, and others, whose values change what it builds.
    built_by: ClassVar[tuple[str, ...]] = ()

    @classmethod
    @functools.cache
    def defined_in(cls, module: str) -> type[Self]:
        """The one implementation in that module. So shared code imports none of them."""
        found = importlib.import_module(module.replace("-", "_"))
        classes = (each for _, each in inspect.getmembers(found, inspect.isclass))
        return next(
            each for each in classes if issubclass(each, cls) and each.__module__ == found.__name__
        )

    @classmethod
    def implied(cls, settings: Values, given: Values) -> dict[str, Any]:
        """The values that follow from the others. `given` are the user's."""
        return {}

    @classmethod
    def check(cls, effective: Values) -> None:
        """Raises InputError for values that make no sense together."""

    @classmethod
    def moot(cls, settings: Values) -> Ignored:
        """The settings that cannot matter, for a warning to a user who gave one."""
        return {}

    @classmethod
    def why_unsupported(cls, point: Point) -> str | None:
        """For a point that makes sense, but that it cannot run."""
        return None
