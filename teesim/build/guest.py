"""What runs inside the machine: the monitor with its host, the runtime, and workloads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from teesim.build import tools, zig
from teesim.build.cache import Artefact, built, embeds_files, sources
from teesim.build.plugins import AS_WRITTEN, LENIENT, compiling, without_folders
from teesim.common.sources import ROOT
from teesim.settings.plugins import load_plugin
from teesim.settings.presets import load_design

WARNINGS = ["-Wall", "-Wextra", "-Werror"]
# Zig defines NDEBUG whenever it optimises.
COMMON = ["-O2", "-UNDEBUG", "-g0", "-fomit-frame-pointer", "-fno-stack-protector", *WARNINGS]
# Without floating point, so that firmware never disturbs a program's registers.
BARE = ["-target", "riscv64-freestanding-none", "-mcpu=generic_rv64+m+a+c+zicsr+zifencei"]
FIRMWARE = [
    *BARE,
    *("-std=gnu23", "-mcmodel=medany", "-ffreestanding", "-nostdlib", "-fno-unwind-tables"),
    *("-Ifirmware", "-Ifirmware/include", "-ffunction-sections", "-Wl,--gc-sections", *COMMON),
]
PROGRAM = ["-target", "riscv64-linux-musl", "-mcpu=baseline_rv64", "-static", *COMMON]

# For every monitor, so that a built-in policy is compiled as a user's is.
_MONITOR = ["-flto", "-Ifirmware/monitor/libc", *AS_WRITTEN]
_LINE_TABLES = ["-Xclang", "-debug-info-kind=line-tables-only", "-Xclang", "-dwarf-version=4"]
_LINE_TABLES += ["-fno-sanitize-debug-trap-reasons"]  # which would take the place of a trap's line
_LIBRARY = "firmware/common/*.c"
_MONITOR_SCRIPT = "firmware/monitor/monitor.ld"


def compile_guest(
    name: str,
    flags: Sequence[str],
    files: Sequence[str],
    also: Sequence[str] = (),
    users: Sequence[str] = (),
    folder: Path = ROOT,
) -> Artefact:
    """`also` are the other files that the result depends on. For those `files` that are the
    `users`, the preprocessor finds them. Paths are relative to `folder`."""
    text = "".join(zig.run_zig(["cc", *flags, "-E", file], folder) for file in users)
    artefact = built(
        name,
        [folder / file for file in (*files, *also)],
        (flags, tools.version("ziglang"), zig.NUMBERED.pattern, text),
        lambda target: zig.link([*flags, *files], target, folder),
        # The preprocessor skips a .s file.
        always=embeds_files(text) or any(file.endswith(".s") for file in users),
    )
    read = sorted(set(re.findall(r'^# \d+ "([^<].*)"', text, re.MULTILINE)))
    return replace(artefact, sources=tuple(folder / file for file in read))


def build_zig(source: str) -> Path:
    """An object file for firmware."""
    flags = [
        *BARE,
        "-mcmodel=medany",
        "-OReleaseFast",
        "-fPIE",
        "-fno-strip",
        "-fno-unwind-tables",
    ]
    flags += ["-ffunction-sections", "-fdata-sections", "-fomit-frame-pointer"]
    flags += ["-j1"]  # for the same object on any computer

    def make(target: Path) -> None:
        output = target.with_suffix(".o")
        zig.run_zig(["build-obj", source, *flags, f"-femit-bin={output}"])
        output.rename(target)

    # A user's may import or embed any file.
    recipe, is_users = (flags, tools.version("ziglang")), Path(source).is_absolute()
    return built(Path(source).stem, [source], recipe, make, ".o", always=is_users).path


def build_zig_library(source: str) -> Path:
    """The same for this computer, so that the harness uses the firmware's own cipher."""
    flags = ["-dynamic", "-OReleaseSmall", "-target", "x86_64-linux", "-mcpu=baseline"]

    def make(target: Path) -> None:
        zig.run_zig(["build-lib", source, *flags, f"-femit-bin={target}"])

    name = f"{Path(source).stem} library"
    return built(name, [source], (flags, tools.version("ziglang")), make, ".so").path


def link_firmware(
    name: str,
    script: str,
    files: Sequence[str],
    *flags: str,
    also: Sequence[str] = (),
    users: Sequence[str] = (),
) -> Artefact:
    also = [script, *sources("firmware/**/*.h"), *also]
    everything = [*FIRMWARE, f"-Wl,-T,{script}", *flags]
    library = [*sources(_LIBRARY), str(build_zig("firmware/common/crypto.zig"))]
    return compile_guest(name, everything, [*files, *library], also, users)


def build_host(script: Sequence[str] = ("firmware/host/scheduler.c",)) -> Artefact:
    """`script` holds host_main()."""
    kernel = sources("firmware/host/kernel/**/*.[cS]")
    files = ["firmware/host/start.S", "firmware/host/host.c", *kernel, *script]
    return link_firmware("host", "firmware/host/host.ld", files)


def _flat(name: str, image: Artefact) -> Path:
    return built(name, [], image.digest, lambda path: path.write_bytes(image.elf.flat_image())).path


def _build_beneath() -> Artefact:
    """The machine-mode firmware of a monitor in HS-mode."""
    files = sources("firmware/monitor/beneath/*.c", "firmware/monitor/board.c")
    shared = ("trap.S", "clint.c", "delegation.c", "misaligned.c", "unprivileged.S")
    files += [f"firmware/monitor/machine/{name}" for name in shared]
    files.append(str(build_zig("firmware/runtime/modules/comm/cipher.zig")))
    return link_firmware("firmware", _MONITOR_SCRIPT, files)


@dataclass(frozen=True)
class Binding:
    """What puts the monitor's core at a level of privilege."""

    script: str
    files: list[str]
    flags: list[str]


def _keeping_line_tables(script: str) -> str:
    """Of the C files, which link-time optimisation makes into one object."""
    sections = (f".debug_{name}" for name in ("abbrev", "info", "line", "str"))
    kept = "".join(f"{name} 0 : {{ *lto*({name}) }}\n" for name in sections)
    text = f"SECTIONS {{\n{kept}}}\n{(ROOT / script).read_text()}"
    return str(built("script", [], text, lambda path: path.write_text(text), quiet=True).path)


def link_monitor(
    name: str, binding: Binding, tee: str, policy: str | None, placement: str
) -> Artefact:
    """One image for each design and policy, so that editing one moves no code in another.

    Each of those is a built-in name or an absolute path.
    """
    chosen = {"tee": tee, "lpmp.policy": policy, "memory.placement": placement}
    plugins = [each for key, value in chosen.items() if value and (each := load_plugin(key, value))]
    files = sorted(binding.files + sources("firmware/monitor/core/*.[cS]"))
    files += [file for plugin in plugins for file in plugin.ending_in(".c", ".S")]
    files += [str(build_zig(file)) for plugin in plugins for file in plugin.ending_in(".zig")]
    script, flags = binding.script, [*binding.flags, *_MONITOR]
    if users := [plugin for plugin in plugins if plugin.is_users]:
        script = _keeping_line_tables(script)
        flags += [*LENIENT, *_LINE_TABLES, *without_folders(users)]
    with compiling(plugins):
        return link_firmware(
            " ".join([name, *(plugin.name for plugin in plugins)]),
            script,
            files,
            *flags,
            also=[file for plugin in plugins for file in plugin.ending_in()],
            users=[file for plugin in users for file in plugin.ending_in(".c", ".S")],
        )


def build_monitor(
    tee: str, policy: str | None, host: Artefact, placement: str = "spread", *defines: str
) -> Artefact:
    """With the built-in host inside it."""
    mode = load_design(tee).binding
    files = sources(f"firmware/monitor/{mode}/*.[cS]", "firmware/monitor/*.[cS]")
    flags = [f'-DHOST_IMAGE="{_flat("flat host", host)}"', *defines]
    if mode == "hypervisor":
        beneath = _flat("flat firmware", _build_beneath())
        flags += ["-DHYPERVISOR", f'-DFIRMWARE_IMAGE="{beneath}"']
    return link_monitor("monitor", Binding(_MONITOR_SCRIPT, files, flags), tee, policy, placement)


def link_runtime(name: str, files: Sequence[str], *defines: str) -> Artefact:
    """Each file stays whole, since modules use functions that the manager does not."""
    files = ["firmware/runtime/start.S", *files]
    flags = ["-fPIE", "-pie", "-fno-function-sections", *defines]
    return link_firmware(name, "firmware/runtime/runtime.ld", files, *flags)


def port_sources(port: str) -> list[str]:
    upcalls = [] if port == "supervisor" else ["firmware/runtime/ports/upcalls.c"]
    return sources(f"firmware/runtime/ports/{port}*.[cS]") + upcalls


def port_defines(port: str) -> list[str]:
    return ["-DHOSTED=1"] if port == "hosted" else []


def build_runtime(port: str, *defines: str) -> Artefact:
    """The manager; build/runtime.py builds its modules."""
    files = sources("firmware/runtime/*.c", "firmware/runtime/services/*.c")
    files += port_sources(port) + (["firmware/runtime/ports/views.c"] if port == "hosted" else [])
    return link_runtime(f"runtime {port}", files, *port_defines(port), *defines)
