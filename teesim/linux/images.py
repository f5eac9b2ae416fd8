"""`teesim firmware`: a point's images as files, for another simulator or a board."""

from dataclasses import replace
from pathlib import Path

from teesim.boot import boot_blob
from teesim.errors import InputError
from teesim.job import Job


def booting_from_cold(job: Job) -> Job:
    """With the kernel and the initramfs, in place of the saved machine."""
    if not (job.linux and job.linux.boot):
        return job
    return replace(job, files=job.linux.boot.files, linux=replace(job.linux, boot=None))


def write_images(job: Job, folder: Path) -> list[Path]:
    if reason := job.why_not_with_linux:
        raise InputError(reason)
    if job.linux and job.linux.boot and job.host:
        raise InputError("hyperenclave can only wake a saved Linux; set host=builtin")
    job = booting_from_cold(job)
    contents = {"firmware.elf": job.firmware.content, "initrd": boot_blob(job)}
    if job.linux and job.linux.boots:
        contents["Image"] = job.linux.kernel.content
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; choose another --out") from None
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in contents]
