"""OpenSBI from Debian's source package, unchanged, as a library for the monitor to link with."""

import re
from pathlib import Path

from teesim.build import cross, debian, zig
from teesim.build.cache import Artefact, cached_text, sources
from teesim.build.units import Unit, compile_and_link
from teesim.common.errors import HostError

RELEASE = "1.6"
WRAPPED = ("sbi_init", "sbi_hart_switch_mode", "sbi_trap_handler")
_INSIDE = "firmware/monitor/opensbi/inside/*.c"

# The generic platform, with the drivers for the devices of common/layout.h.
_SOURCES = [
    "firmware/fw_jump.S",
    "platform/generic/platform.c",
    "lib/sbi/*.[cS]",
    *(f"lib/utils/libfdt/fdt{part}.c" for part in ("", "_addresses", "_ro", "_rw", "_wip")),
    *(f"lib/utils/fdt/fdt_{name}.c" for name in ("domain", "driver", "fixup", "helper")),
    *(f"lib/utils/serial/{name}.c" for name in ("fdt_serial", "fdt_serial_uart8250", "uart8250")),
    *(f"lib/utils/ipi/{name}.c" for name in ("fdt_ipi", "fdt_ipi_mswi", "aclint_mswi")),
    *(f"lib/utils/timer/{name}.c" for name in ("fdt_timer", "fdt_timer_mtimer", "aclint_mtimer")),
    *(f"lib/utils/irqchip/{name}.c" for name in ("fdt_irqchip", "fdt_irqchip_plic", "plic")),
    *(f"lib/utils/reset/{name}.c" for name in ("fdt_reset", "fdt_reset_syscon")),
    "lib/utils/regmap/*.c",
]
_SWITCHES = [
    "FDT",
    "FDT_DOMAIN",
    "FDT_SERIAL",
    "FDT_IPI",
    "FDT_TIMER",
    "FDT_IRQCHIP",
    "FDT_RESET",
    "FDT_REGMAP",
]
# Left out are the extensions that read or write at an address of the caller's choosing. OpenSBI
# knows nothing of the pool, and would do so in an enclave's memory.
_EXTENSIONS = ("base", "time", "rfence", "ipi", "hsm", "srst")
# What OpenSBI's own build makes from its .carray files.
_TABLES = {
    "lib/sbi/sbi_ecall_exts": [f"ecall_{name}" for name in _EXTENSIONS],
    "platform/generic/platform_override_modules": [],
    "lib/utils/serial/fdt_serial_drivers": ["fdt_serial_uart8250"],
    "lib/utils/ipi/fdt_ipi_drivers": ["fdt_ipi_mswi"],
    "lib/utils/timer/fdt_timer_drivers": ["fdt_timer_mtimer"],
    "lib/utils/irqchip/fdt_irqchip_drivers": ["fdt_irqchip_plic"],
    "lib/utils/reset/fdt_reset_drivers": ["fdt_syscon_poweroff", "fdt_syscon_reboot"],
    "lib/utils/regmap/fdt_regmap_drivers": ["fdt_regmap_syscon"],
}
_FLAGS = [
    *cross.BARE,
    *("-std=gnu11", "-O2", "-g0", "-w", "-mcmodel=medany", "-ffreestanding"),
    *("-fno-stack-protector", "-fno-strict-aliasing", "-fno-unwind-tables", "-ffunction-sections"),
    # Without these it could not emulate a misaligned access of floating point, and would retry it.
    *("-mcpu=baseline_rv64", "-mabi=lp64"),
    # As its own Makefile has them, since they bear on what a trap costs.
    *("-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"),
    *(
        "-DFW_TEXT_START=0x80000000",
        "-DFW_JUMP_OFFSET=0x200000",
        "-DCONFIG_CONSOLE_EARLY_BUFFER_SIZE=256",
    ),
    *('-DCONFIG_PLATFORM_GENERIC_NAME="Generic"', "-DCONFIG_PLATFORM_GENERIC_MAJOR_VER=0"),
    *("-DCONFIG_PLATFORM_GENERIC_MINOR_VER=1", *(f"-DCONFIG_{name}" for name in _SWITCHES)),
]
# Its start-up code has slow ones of its own, under the same names as the monitor's.
_RENAMED = [f"-D{name}=opensbi_{name}" for name in ("memcpy", "memset", "memmove", "memcmp")]


def source_folder() -> Path:
    found = debian.fetch_source("opensbi")
    if found.name != f"opensbi-{RELEASE}":
        raise HostError(f"Debian 13 now has {found.name}, and the monitor is for {RELEASE}")
    return found


def _header_flags(top: Path) -> list[str]:
    folders = ("include", "platform/generic/include", "lib/utils/libfdt")
    return ["-Ifirmware", *(f"-isystem{top / each}" for each in folders)]


def _table(description: Path, entries: list[str]) -> str:
    field = dict(re.findall(r"^(\w+): *(.+)$", description.read_text(), re.MULTILINE))
    declarations = "".join(f"extern {field['TYPE']} {entry};\n" for entry in entries)
    array = (
        f"{field['TYPE']} *const {field['NAME']}[] = {{{''.join(f'&{e}, ' for e in entries)}0}};"
    )
    return f"#include <{field['HEADER']}>\n{declarations}{array}\n"


def build_opensbi() -> Artefact:
    top = source_folder()
    files = [str(file) for pattern in _SOURCES for file in sorted(top.glob(pattern))]
    files += sources(_INSIDE)
    for name, entries in _TABLES.items():
        table = _table(top / f"{name}.carray", entries)
        files.append(str(cached_text(Path(name).name, table, ".c")))
    flags = [*_FLAGS, *_header_flags(top), f"-ffile-prefix-map={top}=opensbi"]
    units = [
        Unit(Path(file).name, [file], flags + (_RENAMED if file.endswith(".S") else []))
        for file in files
    ]

    def archive(objects: list[Path], target: Path) -> None:
        zig.run_zig(["ar", "rcsD", target, *objects])

    return compile_and_link("OpenSBI", zig.compiler(), units, archive, "ar", suffix=".a")
