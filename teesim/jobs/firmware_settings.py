"""The settings that firmware is given, in the boot blob."""

from collections.abc import Mapping
from typing import Any

import fdt

from teesim.build.declared.firmware import packed
from teesim.common.device_tree import node
from teesim.jobs.job import Job
from teesim.settings import communication, derived
from teesim.settings.declarations import NO_DESIGN, SETTINGS
from teesim.settings.quantities import Chance, Time


def _for_firmware(key: str, value: Any) -> str | list[int]:
    kind = SETTINGS[key].kind
    scale = 10**9 if isinstance(kind, Time) else 2**32 if isinstance(kind, Chance) else 1
    return value if isinstance(value, str) else [round(value * scale)]


def firmware_settings(job: Job) -> dict[str, str | list[int]]:
    """Each is a word, or one number in a list."""
    settings = job.point.effective
    values = {
        key: _for_firmware(key, value)
        for key, value in settings.items()
        if SETTINGS[key].scope == "firmware" or key in ("tee", *derived.ALSO_FOR_FIRMWARE)
    }
    more = communication.for_host(job.point.grouping, settings) if job.point.grouping else {}
    more |= {"memory.scrubbed": int(settings["tee"] != NO_DESIGN)}
    more |= job.host.firmware_settings(settings) if job.host else {}
    return values | {key: [number] for key, number in more.items()}


def settings_nodes(values: Mapping[str, str | list[int]]) -> list[fdt.Node]:
    """The blob's first nodes: the struct that firmware copies, and then each setting by name, for
    users' plug-ins and host scripts."""
    strays = [key for key in values if key not in SETTINGS and key not in derived.FOR_FIRMWARE]
    assert not strays, f"undeclared: {strays}"
    plain = {key: each if isinstance(each, str) else each[0] for key, each in values.items()}
    struct = fdt.Node("struct", fdt.PropBytes("settings", data=packed(plain)))
    return [struct, node("settings", dict(values))]
