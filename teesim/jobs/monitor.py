"""Which monitor a point asks for."""

from teesim.build import guest
from teesim.build.cache import Artefact
from teesim.jobs.component import Values
from teesim.jobs.once import Once
from teesim.settings.memory_map import is_narrow
from teesim.settings.point import Point


def defines_of(effective: Values) -> list[str]:
    """For the monitor and the runtime."""
    wanted = {
        "-DBYTEWISE=1": effective.get("firmware.bytewise"),
        "-DTIME_TRAPS=1": not effective["core.time_csr"],
        "-DPHYSICAL_TVAL=1": effective["trap.physical_tval"],
    }
    return [*(define for define, applies in wanted.items() if applies), *map_defines(effective)]


def map_defines(settings: Values) -> tuple[str, ...]:
    """For all firmware that knows the memory map."""
    return ("-DNARROW_ADDRESSES",) if is_narrow(settings) else ()


def plugins_of(point: Point) -> tuple[str, str | None, str]:
    """Its design, its policy if the design takes one, and its placement."""
    settings = point.settings
    policy = point.effective.get("lpmp.policy") and settings["lpmp.policy"]
    return settings["tee"], policy, settings["memory.placement"]


def monitor_around(host: Artefact, point: Point, once: Once) -> Artefact:
    """One image, with that host's code inside it."""
    tee, policy, placement = plugins_of(point)
    return once(guest.build_monitor, tee, policy, host, placement, *defines_of(point.effective))
