"""A monitor built from patched copies of its files, which can leave out one safeguard at a time."""

import functools
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

from teesim.build import guest
from teesim.build.cache import Artefact
from teesim.common.sources import ROOT
from tests.support.puppets import puppeteer

# The file, some text in it, and what that becomes. FLAW is true when this one is chosen.
COFFER = {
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
DEP_TEE = {
    "no fence at a transfer": (
        "core/rights.c",
        "if (harts != other_harts(harts))",
        "if (harts != other_harts(harts) && !FLAW)",
    ),
    "no shootdown at a transfer": (
        "core/rights.c",
        "views_hold(harts);",
        "views_hold(harts &= FLAW ? 1UL << this_hart()->id : ~0UL);",
    ),
    "no SPMP switch": (
        "designs/dep-tee/design.c",
        "csr_write(SPMPSWITCH, 1);",
        "if (!FLAW) csr_write(SPMPSWITCH, 1);",
    ),
    "the host's SPMP locks stay": (
        "designs/dep-tee/design.c",
        "load_configs(&no_entries);",
        "if (!FLAW) load_configs(&no_entries);",
    ),
    "a destroyed segment stays mapped": (
        "core/segments.c",
        "user_mode_forget(enclave, segment->span);\n"
        "    if (segment->owner == member)\n        segment->owner = NULL;\n    unlist(member);",
        "{ if (!FLAW) user_mode_forget(enclave, segment->span); }"
        "if (segment->owner == member) segment->owner = NULL;"
        "if (FLAW) list_remove(&member->in_segment), list_remove(&member->in_enclave);"
        "else unlist(member);",
    ),
    "a segment is not scrubbed": (
        "core/segments.c",
        "scrub_chunk(chunk);",
        "if (!FLAW) scrub_chunk(chunk);",
    ),
}
SERVAS = {
    "edestroy leaves the page": (
        "designs/servas/pages.c",
        "    else\n",
        "    else if (!FLAW || function == SERVAS_EPREPARE)\n",
    ),
    "a swapped page stays valid": (
        "designs/servas/swapping.c",
        "if (holds)",
        "if (holds && !FLAW)",
    ),
    "a record is not used up": (
        "designs/servas/swapping.c",
        "tweaked_fill(monitors(record), &(",
        "if (!FLAW) tweaked_fill(monitors(record), &(",
    ),
    "the host's user range stays": (
        "designs/servas/switches.c",
        "    load_identity(enclave);",
        "if (FLAW && host->range.size) swap_user_range(&host->range); load_identity(enclave);",
    ),
    "images share an id": (
        "designs/servas/images.c",
        "identity->code_id = ",
        "identity->code_id = FLAW ? 1 : ",
    ),
    "an instance has its number's tweak": (
        "designs/servas/images.c",
        "identity->runtime_id = ",
        "identity->runtime_id = FLAW ? enclave->id : ",
    ),
    "paused registers have no tweak": (
        "designs/servas/tweaks.c",
        "u64 type = type_in(place.view);",
        "u64 type = FLAW && !place.enclave ? RVAS_NORMAL : type_in(place.view);",
    ),
    "authentication fails as a page fault": (
        "designs/servas/traps.c",
        "frame->a[1] = fault.cause;",
        "frame->a[1] = FLAW && fault.cause == CAUSE_AUTHENTICATION ? 13 : fault.cause;",
    ),
    "the last guess ends it for no reason": (
        "designs/servas/traps.c",
        "        enclave_fail_authentication(fault.address);",
        "FLAW ? enclave_exit(1) : enclave_fail_authentication(fault.address);",
    ),
    "an altered image fails for want of memory": (
        "designs/servas/images.c",
        "log_failure(",
        'if (FLAW) log_failure("no memory"); else log_failure(',
    ),
    "guesses are free": ("designs/servas/traps.c", "bool last = ", "bool last = !FLAW && "),
}
ZION = {
    "no check after load": (
        "designs/zion/vcpus.c",
        "    if (answer.need != asked->need ||",
        "if (FLAW) vcpu->access.reg = answer.target; else if (answer.need != asked->need ||",
    ),
    "the IOPMP is the host's": (
        "designs/zion/protection.c",
        "IOPMP_SIZE}, PMP_DENY,",
        "IOPMP_SIZE}, FLAW ? PMP_ALLOW : PMP_DENY,",
    ),
    "a guest's entries outlast its exit": (
        "designs/zion/vcpus.c",
        "    fence_guests();\n    guest_csrs_save(&vcpu_of",
        "if (!FLAW) fence_guests(); guest_csrs_save(&vcpu_of",
    ),
    "other harts keep their view": (
        "designs/zion/protection.c",
        "harts_online()",
        "harts_online() & (FLAW ? 1 : ~0UL)",
    ),
}
HYPERENCLAVE = {
    "any buffer will do": (
        "designs/hyperenclave/life_cycle.c",
        ": check_buffer(buffer)",
        ": FLAW ? SBI_OK : check_buffer(buffer)",
    ),
    "any target will do": (
        "designs/hyperenclave/switches.c",
        "    if (stop != EDGE_RETURNED && stop",
        "if (FLAW && target) hart->host.frame.pc = target; if (stop != EDGE_RETURNED && stop",
    ),
    "a page's flags are not measured": (
        "designs/hyperenclave/life_cycle.c",
        "sha256_add(&secs->hash, &flags,",
        "if (!FLAW) sha256_add(&secs->hash, &flags,",
    ),
    "no flood": ("designs/hyperenclave/keys.c", "pcr < PCRS;", "!FLAW && pcr < PCRS;"),
    "the host's second stage has the monitor": (
        "designs/hyperenclave/memory.c",
        "!overlap(span, MONITOR)",
        "(FLAW || !overlap(span, MONITOR))",
    ),
    "a second stage has the whole pool": (
        "designs/hyperenclave/memory.c",
        "return pool_owns(enclave, small)",
        "return FLAW || pool_owns(enclave, small)",
    ),
}
FLAWS = {
    "coffer": COFFER,
    "dep-tee": DEP_TEE,
    "servas": SERVAS,
    "zion": ZION,
    "hyperenclave": HYPERENCLAVE,
}
# One build serves a design's flaws: the last byte of this text in the image becomes one's number.
CHOICE = b"the chosen flaw is ?"
PRELUDE = f'[[gnu::weak]] volatile char flaw[] = "{CHOICE.decode()}";\n'


@functools.cache
def _flawed_monitor(tee):
    texts = {}
    for number, (file, old, new) in enumerate(FLAWS[tee].values()):
        path = f"firmware/monitor/{file}"
        text = texts.get(path) or PRELUDE + (ROOT / path).read_text()
        assert text.count(old) == 1, f"{file} no longer has one {old}"
        texts[path] = text.replace(
            old, new.replace("FLAW", f"!(flaw[{len(CHOICE) - 1}] - {number})")
        )
    host, link = puppeteer(), guest.link_firmware
    with tempfile.TemporaryDirectory() as folder:
        copies = {path: str(Path(folder, Path(path).name)) for path in texts}
        for path, copy in copies.items():
            Path(copy).write_text(texts[path])

        def link_copies(name, script, files, *flags, **named):
            return link(name, script, [copies.get(file, file) for file in files], *flags, **named)

        with mock.patch.object(guest, "link_firmware", link_copies):
            return guest.build_monitor(tee, "mru" if tee == "coffer" else None, host)


def with_flaw(job, name):
    """For a job under that flaw's design. With no name, the same image has every safeguard."""
    tee = job.point.settings["tee"]
    monitor = _flawed_monitor(tee)
    chosen = CHOICE[:-1] + bytes([list(FLAWS[tee]).index(name)]) if name else CHOICE
    return replace(job, firmware=Artefact(monitor.path, monitor.content.replace(CHOICE, chosen)))
