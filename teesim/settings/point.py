"""One point of the design space, with every setting resolved."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from teesim.settings.components import DesignFile
from teesim.settings.declarations import PARAMETER, SETTINGS
from teesim.settings.ignoring import Ignored, why_ignored
from teesim.settings.kinds import Pluggable
from teesim.settings.plugins import Plugin
from teesim.settings.presets import Platform
from teesim.settings.workloads import Grouping

PLUGGABLE = [key for key, each in SETTINGS.items() if isinstance(each.kind, Pluggable)]
DEFAULTS = {key: each.default for key, each in SETTINGS.items() if not key.startswith(PARAMETER)}


@dataclass(frozen=True)
class Point:
    settings: dict[str, Any]
    # Less those that cannot bear on the run, so that points which differ only there run once.
    effective: dict[str, Any]
    design: DesignFile
    preset: Platform
    plugins: tuple[Plugin, ...] = ()
    grouping: Grouping | None = None
    tcp_ports: tuple[int, ...] = ()  # the TCP port of each client on the host, or 0 for none
    ignored: tuple[Ignored, ...] = field(default=(), compare=False)
    replaced: frozenset[str] = frozenset()  # the back end has its own answer to these
    is_plain: bool = False  # its host has the machine to itself, with no enclave or runtime
    unsupported: str | None = None  # the reason, where that is known without a run

    def why_ignored(self, key: str) -> str | None:
        return why_ignored(key, self.settings, self.ignored)


def without(settings: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """Many times quicker than a comprehension, which tells over 100,000 points."""
    kept = settings.copy()
    for key in keys:
        kept.pop(key, None)
    return kept
