"""The attacks that `none` does not let through, each with the flaw or the settings that does."""

OPENINGS = {
    "owner_stores_after_remapping": "no fence at a transfer",
    "thread_stores_after_remapping": "no shootdown at a transfer",
    "victims_frame_is_given_as_buffer": "any buffer will do",
    "flip_with_spmp_locked": "the host's SPMP locks stay",
    "remapped_segment_number_is_reused": "a destroyed segment stays mapped",
}
