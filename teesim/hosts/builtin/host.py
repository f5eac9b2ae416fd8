"""Our own small kernel is linked into the monitor's image."""

from teesim.build import guest
from teesim.build.cache import Artefact
from teesim.jobs.host import Host
from teesim.jobs.monitor import map_defines, monitor_around
from teesim.jobs.once import Once
from teesim.settings.point import Point


class Builtin(Host):
    marks_alarms = True

    @classmethod
    def build(cls, point: Point, once: Once) -> tuple[Host, Artefact]:
        defines = map_defines(point.settings)
        image = once(guest.build_host, tee=point.settings["tee"], defines=defines)
        return cls(image, point.settings["place"] == "host"), monitor_around(image, point, once)
