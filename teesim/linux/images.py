"""`teesim firmware`: a point's images as files, for another simulator or a board."""

from dataclasses import replace
from pathlib import Path

from teesim.boot import boot_blob
from teesim.errors import InputError
from teesim.job import Job
from teesim.writing import OutputFolder


def booting_from_cold(job: Job) -> Job:
    """With the kernel and the initramfs, in place of the saved machine."""
    if not (job.linux and job.linux.boot):
        return job
    return replace(job, files=job.linux.boot.files, linux=replace(job.linux, boot=None))


def write_images(job: Job, folder: Path) -> list[Path]:
    if reason := job.obstacle:
        raise InputError(reason)
    if job.linux and job.linux.boot and job.host:
        raise InputError("hyperenclave can only wake a saved Linux; set host=builtin")
    job = booting_from_cold(job)
    contents = {"firmware.elf": job.firmware.content, "initrd": boot_blob(job)}
    if job.linux and job.linux.boots:
        contents["Image"] = job.linux.kernel.content
    return OutputFolder(folder, "firmware").write(contents)
