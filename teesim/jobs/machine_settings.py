"""The settings that a simulator and its models are given."""

from collections.abc import Mapping
from typing import Any

from teesim.build.declared.fields import machine_fields
from teesim.common.layouts import HOST_BASE
from teesim.jobs.images import DEVICE_TREE_ADDRESS, NEXT_STAGE_ADDRESS, htif_word, next_stage
from teesim.jobs.job import Job
from teesim.jobs.symbols import region_bound
from teesim.settings.declarations import PLUGIN, SETTINGS
from teesim.settings.memory_map import pool_base
from teesim.settings.quantities import Time


def counter_table(job: Job) -> range:
    """Where the monitor keeps its counters."""
    elf = job.firmware.elf
    return range(elf.address_of("counters_start"), elf.address_of("counters_end"))


def machine_settings(job: Job) -> dict[str, Any]:
    settings = job.point.effective
    values = {}
    for key, value in settings.items():
        if SETTINGS[key].scope not in ("hardware", "simulator") and not key.startswith(PLUGIN):
            continue
        if isinstance(SETTINGS[key].kind, Time) and value:
            value = max(1, round(value * settings["core.frequency"]))
        values[key] = value if isinstance(value, str) else int(value)
    elf, offset = job.firmware.elf, job.firmware.elf.firmware_offset
    has_lpmp = bool(job.programs) and "lpmp.flush" in settings
    alarms = bool(job.host and job.host.marks_alarms)
    counters = counter_table(job) if job.programs else range(0)
    boots_a_kernel = next_stage(job.ram, job.firmware, job.files)
    return values | {
        **{key: region_bound(job, key) for key in ("roi.begin", "roi.end")},
        "extension": settings["extension"] or [],
        "limit.idle": values["limit.idle"]
        if settings["kernel"] or (job.host and not alarms)
        else 0,
        "boot.injector": job.auditor.elf.address_of("injection") if job.auditor else 0,
        "trace.accesses": int(values["trace.accesses"] and has_lpmp),
        "boot.keeps_tlb": int(settings.get("lpmp.flush") == "page"),
        "boot.enclaves": int(bool(job.programs)),
        "boot.built_in_host": int(alarms),
        "boot.counters": counters.start,
        "boot.counters_size": len(counters),
        "seed": settings["seed"],
        "boot.ram_base": job.ram.start,
        "boot.ram_size": len(job.ram),
        "boot.host_base": HOST_BASE,
        "boot.host_size": pool_base(settings) - HOST_BASE,
        "boot.entry": offset + elf.entry,
        "debug.firmware_offset": offset,
        "debug.listener": job.debugging.listener,
        "debug.trace": job.debugging.trace,
        "boot.device_tree": DEVICE_TREE_ADDRESS,
        "boot.next_stage": NEXT_STAGE_ADDRESS if boots_a_kernel else 0,
        "boot.tohost": htif_word(job.firmware, "tohost", job.ram),
        "boot.fromhost": htif_word(job.firmware, "fromhost", job.ram),
    }


def settings_lines(values: Mapping[str, Any]) -> str:
    """As models/settings.h reads them."""
    strays = values.keys() - {each.key for each in machine_fields()}
    assert all(key.startswith((PLUGIN, "library.")) for key in strays), f"undeclared: {strays}"
    return "".join(
        f"{key}={item}\n"
        for key, value in values.items()
        for item in (value if isinstance(value, list) else [value])
    )
