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
    "the IOPMP is the host's": [skip("guard", "pmp_add IOPMP_BASE")],
    "a guest's entries outlast its exit": [skip("leave", "fence_guests")],
    "other harts keep their view": [instead("guard", "harts_online", "1 & CALL")],
}
