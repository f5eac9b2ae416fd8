"""Safeguards of the monitor's core, which this design relies on."""

from tests.support.flaws import instead, on_entry, skip

THIS_HART = "1UL << this_hart()->id"
FLAWS = {
    "no flush at a switch": [skip("fence_at_switch", "fence_all_pages")],
    "no flush when a list changes": [on_entry("carry_out", "requests &= ~REQUEST_FOR_ENCLAVE")],
    "no shootdown": [instead("hand_over", "views_hold", f"harts &= {THIS_HART}; CALL")],
    "no shootdown for the host": [instead("host_view_forget", "harts_online", THIS_HART)],
    "no scrubbing": [skip("enclave_destroy", "pool_scrub")],
    "an integer register is kept": [
        instead(
            "context_switch",
            "context_load",
            "u64 kept = this_hart()->frame.ra; CALL; this_hart()->frame.ra = kept",
        )
    ],
    "floating point is kept": [skip("context_load", "fp_load")],
    "a CSR is kept": [
        instead(
            "context_switch",
            "context_load",
            "u64 stays = csr_read(sscratch); CALL; csr_write(sscratch, stays)",
        )
    ],
    "chunks stay free": [on_entry("set_free", "free = true")],
    "anyone may transfer": [instead("transfer", "may_use", "true")],
}
