"""Commands that boot a job's images, unchanged, on simulators that know nothing of teesim.
Each prints the firmware's log, which records.read_log() reads."""

from pathlib import Path

from teesim.build.tools import spike_folder
from teesim.jobs.boot import boot_blob
from teesim.jobs.job import Job
from teesim.settings.memory_map import pool_base


def _blob_file(job: Job, folder: Path) -> Path:
    path = folder / "blob"
    path.write_bytes(boot_blob(job))
    return path


def spike_command(job: Job, folder: Path) -> list[str]:
    """Needs dtc."""
    settings, pool = job.point.settings, pool_base(job.point.settings)
    # Spike puts the initrd at the top of the first range, whose end has to fit in 32 bits.
    memory = f"{job.ram.start:#x}:0x40000000,{pool:#x}:{job.ram.stop - pool:#x}"
    return [
        str(spike_folder() / "bin/spike"),
        f"--isa={settings['isa']}",
        f"--pmpregions={settings['pmp.entries']}",
        f"--pmpgranularity={settings['pmp.grain']}",
        f"-p{settings['harts']}",
        f"-m{memory}",
        *([f"--initrd={_blob_file(job, folder)}"] if job.programs else []),
        str(job.firmware.path),
    ]


def _qemu_disk(job: Job, folder: Path) -> list[str]:
    path = folder / "disk"
    with path.open("wb") as disk:
        disk.truncate(job.point.settings["disk.size"])
    return [
        *("-global", "virtio-mmio.force-legacy=false"),
        *("-drive", f"if=none,id=disk,format=raw,file={str(path).replace(',', ',,')}"),
        *("-device", "virtio-blk-device,drive=disk,bus=virtio-mmio-bus.0"),
    ]


def _qemu_images(job: Job) -> list[str]:
    if "kernel" not in job.files:
        return ["-bios", "none", "-kernel", str(job.firmware.path)]
    # With Sstc, a kernel would set its timer where the monitor does not see it.
    cpu = ["-cpu", "rv64,sstc=false"]
    return [*cpu, "-bios", str(job.firmware.path), "-kernel", str(job.files["kernel"][0].path)]


def qemu_command(job: Job, folder: Path) -> list[str]:
    """QEMU has 16 PMP entries, whatever pmp.entries says, and no IOPMP or looped network."""
    job = job.host.from_cold(job) if job.host else job
    return [
        *("qemu-system-riscv64", "-machine", "virt", "-m", f"{len(job.ram) >> 20}M"),
        *("-smp", str(job.point.settings["harts"])),
        *("-display", "none", "-monitor", "none", "-nic", "none", "-serial", "stdio"),
        *_qemu_images(job),
        *("-initrd", str(_blob_file(job, folder))),
        *(_qemu_disk(job, folder) if job.point.settings["virtio.enabled"] else []),
    ]
