"""`firmware`: a point's images as files, for another simulator or a board."""

import os
from dataclasses import replace
from pathlib import Path

from teesim.build.cache import Artefact
from teesim.common.errors import InputError
from teesim.common.writing import OutputFolder, make_folder
from teesim.jobs import keys
from teesim.jobs.boot import boot_blob
from teesim.jobs.job import Job
from teesim.jobs.program import Program
from teesim.jobs.signing import signed
from teesim.settings.point import DEFAULTS

FOR_A_BOARD = {"host": "linux", "workload": "micro/hello"}  # unless the user says otherwise


def _with_keys(job: Job, folder: Path) -> Job:
    """In place of a simulation's stand-ins. A `rvas.cpu_key` that the user has set is theirs."""
    secret = keys.secret_in(folder, "modules")

    def resigned(program: Program) -> Program:
        client = program.client and resigned(program.client)
        modules = signed(program.modules, program.runtime, secret)
        return replace(program, modules=modules, client=client, seeded=False)

    settings = job.point.settings
    if (
        settings["runtime.port"] == "hosted"
        and settings["rvas.cpu_key"] == DEFAULTS["rvas.cpu_key"]
    ):
        settings = settings | {"rvas.cpu_key": keys.cpu_key_in(folder)}
    image = keys.with_fuses_programmed(job.firmware.content, folder)
    return replace(
        job,
        point=replace(job.point, settings=settings),
        firmware=Artefact(job.firmware.path, image),
        programs=list(map(resigned, job.programs)),
    )


def write_images(job: Job, folder: Path, key_folder: Path) -> list[Path]:
    if not job.host or job.point.unsupported:
        raise InputError(job.point.unsupported or "firmware: leave it out; this writes teesim's")
    job, out = job.host.from_cold(job), OutputFolder(folder, "firmware")
    kernel = {"Image": job.files["kernel"][0].content} if "kernel" in job.files else {}
    out.check(["firmware.elf", "initrd", *kernel])
    make_folder(folder)
    job = _with_keys(job, key_folder)
    umask = os.umask(0o077)  # the firmware holds keys
    try:
        return out.write({"firmware.elf": job.firmware.content, "initrd": boot_blob(job), **kernel})
    finally:
        os.umask(umask)
