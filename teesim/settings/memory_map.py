"""What the width of physical addresses decides; see firmware/common/layout.h."""

from collections.abc import Mapping
from typing import Any

from teesim.common.layouts import FINISHER_BASE, HIGH_FINISHER_BASE, NARROW_POOL_BASE, POOL_BASE
from teesim.settings.declarations import show

BITS = "memory.address_bits"
_STEP = 256 << 20


def is_narrow(settings: Mapping[str, Any]) -> bool:
    return bool(1 << settings[BITS] <= POOL_BASE)


def pool_base(settings: Mapping[str, Any]) -> int:
    return NARROW_POOL_BASE if is_narrow(settings) else POOL_BASE


def finisher_base(settings: Mapping[str, Any]) -> int:
    return HIGH_FINISHER_BASE if is_narrow(settings) else FINISHER_BASE


def _room(settings: Mapping[str, Any]) -> int:
    """The pool has to be smaller, since no PMP entry can hold the address of the very end."""
    return int((1 << settings[BITS]) - pool_base(settings))


def default_pool(settings: Mapping[str, Any]) -> int:
    return int(min(settings["memory.pool"], _room(settings) - _STEP))


def why_pool_is_too_large(settings: Mapping[str, Any]) -> str | None:
    if settings["memory.pool"] < (room := _room(settings)):
        return None
    return (
        f"memory.pool={show('memory.pool', settings['memory.pool'])} does not fit in "
        f"{BITS}={settings[BITS]}; keep it below {show('memory.pool', room)}, or raise {BITS}"
    )
