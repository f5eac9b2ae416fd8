"""Safeguards of ZION's monitor."""

from tests.support.flaws import instead, skip

FLAWS = {
    "no check after load": [
        instead(
            "take_answer",
            "is_answer_to",
            "vcpu->access = decode_transformed(answer.instruction); true",
        )
    ],
    "a call passes both arguments": [instead("serve_standard_call", "has_second_argument", "true")],
    "no remote fence": [skip("fence_every_vcpu", "threads_fence")],
    "the host keeps the time": [instead("enter", "time_offset_of", "hosts->htimedelta")],
    "the long path leaves htval": [
        instead("init", "protection_init", "takes_long_path = true; CALL"),
        skip("relay_arrive", "csr_write htval"),
    ],
    "half an instruction is enough": [
        instead("serve_device", "moves_integer", "access = decode_access(0x2283 /* lw t0 */); true")
    ],
    "the IOPMP is the host's": [skip("guard", "pmp_add IOPMP_BASE")],
    "a guest's entries outlast its exit": [skip("leave", "fence_guests")],
    "a call hands on a register": [
        instead(
            "ask_host",
            "thread_stop",
            "u64 *ra = &this_hart()->frame.ra, kept = *ra; CALL; "
            "*ra = need.need == NEEDS_CALL ? kept : *ra",
        )
    ],
    "other harts keep their view": [instead("guard", "harts_online", "1 & CALL")],
}
