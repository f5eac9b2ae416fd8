"""Safeguards of SPMP's contexts, and of segments."""

from tests.support.flaws import instead, skip

FLAWS = {
    "no fence at a transfer": [skip("views_release", "fence_all_pages")],
    "no shootdown at a transfer": [
        instead("assign_rights", "views_hold", "harts &= 1UL << this_hart()->id; CALL")
    ],
    "no SPMP switch": [skip("enter", "csr_write SPMPSWITCH")],
    "the host's SPMP locks stay": [skip("enter", "load_configs")],
    "a destroyed segment stays mapped": [
        skip("detach", "user_mode_forget"),
        instead(
            "detach", "unlist", "list_remove(&member->in_segment); list_remove(&member->in_enclave)"
        ),
    ],
    "any buffer will do": [instead("give_buffer", "check_buffer", "SBI_OK")],
    "a segment is not scrubbed": [skip("detach", "scrub_chunk")],
}
