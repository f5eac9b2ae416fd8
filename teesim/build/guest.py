"""Which files make the monitor, the built-in host and the runtime."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from teesim.build.cache import Artefact, built, sources
from teesim.build.cross import build_zig, link_firmware
from teesim.build.plugins import AS_WRITTEN
from teesim.common.errors import InputError
from teesim.common.sources import ROOT, catalogue
from teesim.settings.components import load_design
from teesim.settings.plugins import load_plugin

# For every monitor, so that a built-in policy is compiled as a user's is.
_MONITOR = ["-flto", "-Ifirmware/monitor/libc", *AS_WRITTEN]
_MONITOR_SCRIPT = "firmware/monitor/monitor.ld"
SCHEDULER = ("firmware/host/builtin/scheduler.c",)


def parts_for(tee: str | None, layer: str) -> list[str]:
    """The files of `layer`/designs/ that a design needs. Which of them a user's design builds on
    shows only at boot, so that gets them all, as does None."""
    name = tee if tee in catalogue("configs/tees") else "*"
    return sources(f"{layer}/designs/{name}/*.[cS]")


def build_host(
    script: Sequence[str] = SCHEDULER, tee: str | None = None, defines: Sequence[str] = ()
) -> Artefact:
    """`script` holds host_main(). Without a `tee`, the host serves any design."""
    kernel = [file for file in sources("firmware/host/builtin/**/*.[cS]") if file not in SCHEDULER]
    files = [*kernel, *parts_for(tee, "firmware/host"), *script]
    return link_firmware("host", "firmware/host/builtin/host.ld", files, *defines)


def build_kernels() -> Artefact:
    files = sources("workloads/kernels/*.[cS]")
    return link_firmware("kernels", "workloads/kernels/kernels.ld", files)


def _flat(name: str, image: Artefact) -> Path:
    return built(name, [], image.digest, lambda path: path.write_bytes(image.elf.flat_image())).path


def _build_machine_firmware(*defines: str) -> Artefact:
    """The machine-mode firmware of a monitor in HS-mode."""
    files = sources("firmware/monitor/hypervisor/firmware/*.c", "firmware/monitor/board.c")
    shared = ("trap.S", "clint.c", "delegation.c", "misaligned.c", "unprivileged.S")
    files += [f"firmware/monitor/machine/{name}" for name in shared]
    files.append(str(build_zig("firmware/common/crypto/cipher.zig")))
    return link_firmware("firmware", _MONITOR_SCRIPT, files, *defines)


@dataclass(frozen=True)
class Binding:
    """What puts the monitor's core at a level of privilege."""

    script: str
    files: list[str]
    flags: list[str]


def link_monitor(
    name: str, binding: Binding, tee: str, policy: str | None, placement: str
) -> Artefact:
    """One image for each design and policy, so that editing one moves no code in another.

    Each of those is a built-in name or an absolute path.
    """
    chosen = {"tee": tee, "lpmp.policy": policy, "memory.placement": placement}
    plugins = [each for key, value in chosen.items() if value and (each := load_plugin(key, value))]
    files = sorted(binding.files + sources("firmware/monitor/core/**/*.[cS]"))
    files += [file for plugin in plugins for file in plugin.ending_in(".c", ".S")]
    files += [str(build_zig(file)) for plugin in plugins for file in plugin.ending_in(".zig")]
    return link_firmware(name, binding.script, files, *binding.flags, *_MONITOR, plugins=plugins)


def build_monitor(
    tee: str, policy: str | None, host: Artefact, placement: str = "spread", *defines: str
) -> Artefact:
    """With the built-in host inside it."""
    mode = load_design(tee).binding
    files = sources(f"firmware/monitor/{mode}/*.[cS]", "firmware/monitor/*.[cS]")
    flags = [f'-DHOST_IMAGE="{_flat("flat host", host)}"', *defines]
    if mode == "hypervisor":
        below = _flat("flat firmware", _build_machine_firmware(*defines))
        flags += ["-DHYPERVISOR", f'-DFIRMWARE_IMAGE="{below}"']
    return link_monitor("monitor", Binding(_MONITOR_SCRIPT, files, flags), tee, policy, placement)


def link_runtime(name: str, files: Sequence[str], *defines: str) -> Artefact:
    """Each file stays whole, since modules use functions that the manager does not."""
    files = ["firmware/runtime/start.S", *files]
    flags = ["-fPIE", "-pie", "-fno-function-sections", *defines]
    return link_firmware(name, "firmware/runtime/runtime.ld", files, *flags)


def _port_folder(port: str) -> str:
    """A design may bring a port of its own."""
    found = sources(f"firmware/runtime/**/{port}/port.c")
    if not found:
        raise InputError(f"no design here has the port {port}")
    return str(Path(found[0]).parent)


def port_sources(port: str) -> list[str]:
    """Those that provide ports/port.h."""
    upcalls = [] if port == "supervisor" else ["firmware/runtime/ports/upcalls.c"]
    return sources(f"{_port_folder(port)}/port*.[cS]") + upcalls


def port_defines(port: str) -> list[str]:
    return ["-DHOSTED=1"] if port == "hosted" else []


def runtime_additions(port: str, tee: str) -> tuple[str, ...]:
    """The folders that add to the manager and its modules; see runtime/designs/design.h."""
    design = f"firmware/runtime/designs/{tee}"
    return (_port_folder(port), *([design] if (ROOT / design).is_dir() else []))


def build_runtime(port: str, tee: str, *defines: str) -> Artefact:
    """The manager; build/runtime.py builds its modules."""
    parts = (".", "calls", "files", "loading", "memory", "support", "threads")
    folders = [*(f"firmware/runtime/{part}" for part in parts), *runtime_additions(port, tee)]
    files = sources(*(f"{folder}/*.c" for folder in folders)) + port_sources(port)
    files = list(dict.fromkeys(files))
    return link_runtime(f"runtime {port}", files, *port_defines(port), *defines)
