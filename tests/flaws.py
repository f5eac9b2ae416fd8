"""A monitor built from patched copies of its files, which can leave out one safeguard at a time."""

import functools
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

from puppets import puppeteer

from teesim.build import guest
from teesim.build.cache import Artefact, sources
from teesim.sources import ROOT

# The file, some text in it, and what that becomes. FLAW is true when this one is chosen.
FLAWS = {
    "no flush at a switch": (
        "core/threads.c",
        "fence_all_pages();",
        "if (!FLAW) fence_all_pages();",
    ),
    "no flush when a list changes": (
        "core/harts.c",
        "(in_host || requests & REQUEST_FOR_ENCLAVE)",
        "(in_host || (requests & REQUEST_FOR_ENCLAVE && !FLAW))",
    ),
    "no shootdown": (
        "core/transfer.c",
        "views_hold(harts);",
        "views_hold(harts &= FLAW ? 1UL << this_hart()->id : ~0UL);",
    ),
    "no shootdown for the host": (
        "core/host_view.c",
        "harts_online()",
        "FLAW ? 1UL << this_hart()->id : harts_online()",
    ),
    "no scrubbing": ("core/enclave.c", "pool_scrub(enclave);", "if (!FLAW) pool_scrub(enclave);"),
    "an integer register is kept": (
        "machine/context.c",
        "this_hart()->frame = context->frame;",
        "struct frame *frame = &this_hart()->frame; u64 kept = frame->ra;"
        "*frame = context->frame; if (FLAW) frame->ra = kept;",
    ),
    "floating point is kept": ("machine/context.c", "fp_load(", "if (!FLAW) fp_load("),
    "a CSR is kept": (
        "machine/context.c",
        "SWITCHED_CSRS(LOAD)",
        "u64 stays = csr_read(sscratch); SWITCHED_CSRS(LOAD) if (FLAW) csr_write(sscratch, stays);",
    ),
    "chunks stay free": (
        "core/free_chunks.c",
        "set_bit(bits, chunk, free);",
        "set_bit(bits, chunk, free || FLAW);",
    ),
    "anyone may transfer": (
        "core/transfer.c",
        "!may_use(giver, span)",
        "(!FLAW && !may_use(giver, span))",
    ),
}
# One build serves all: the last byte of this text in the image becomes the flaw's number.
CHOICE = b"the chosen flaw is ?"
PRELUDE = f'[[gnu::weak]] volatile char flaw[] = "{CHOICE.decode()}";\n'


@functools.cache
def _flawed_monitor():
    texts = {}
    for number, (file, old, new) in enumerate(FLAWS.values()):
        path = f"firmware/monitor/{file}"
        text = texts.get(path) or PRELUDE + (ROOT / path).read_text()
        assert text.count(old) == 1, f"{file} no longer has one {old}"
        texts[path] = text.replace(
            old, new.replace("FLAW", f"!(flaw[{len(CHOICE) - 1}] - {number})")
        )
    host = puppeteer()
    with tempfile.TemporaryDirectory() as folder:
        copies = {path: str(Path(folder, Path(path).name)) for path in texts}
        for path, copy in copies.items():
            Path(copy).write_text(texts[path])

        def with_copies(*patterns):
            return [copies.get(path, path) for path in sources(*patterns)]

        with mock.patch.object(guest, "sources", with_copies):
            return guest.build_monitor("coffer", "mru", host)


def with_flaw(job, name):
    """For a job of puppets under coffer. With no name, the same image has every safeguard."""
    monitor = _flawed_monitor()
    chosen = CHOICE[:-1] + bytes([list(FLAWS).index(name)]) if name else CHOICE
    return replace(job, firmware=Artefact(monitor.path, monitor.content.replace(CHOICE, chosen)))
