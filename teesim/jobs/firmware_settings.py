"""The settings that firmware is given, in the boot blob."""

from typing import Any

from teesim.jobs.job import Job
from teesim.settings import communication
from teesim.settings.declarations import SETTINGS
from teesim.settings.quantities import Chance, Time

_ALSO_FOR_FIRMWARE = ("harts", "tee", "spmp.entries", "spmp.variant")


def _for_firmware(key: str, value: Any) -> str | list[int]:
    kind = SETTINGS[key].kind
    scale = 10**9 if isinstance(kind, Time) else 2**32 if isinstance(kind, Chance) else 1
    return value if isinstance(value, str) else [round(value * scale)]


def firmware_settings(job: Job) -> dict[str, str | list[int]]:
    settings = job.point.effective
    values = {
        key: _for_firmware(key, value)
        for key, value in settings.items()
        if SETTINGS[key].scope == "firmware" or key in _ALSO_FOR_FIRMWARE
    }
    if job.point.grouping:
        for_host = communication.for_host(job.point.grouping, settings)
        values |= {key: [number] for key, number in for_host.items()}
    return values
