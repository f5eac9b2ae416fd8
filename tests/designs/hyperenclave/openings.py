"""The attacks that `none` does not let through, each with the flaw or the settings that does."""

OPENINGS = {
    "buffer_lies_in_enclave": "any buffer will do",
    "enclave_chooses_exit_target": "any target will do",
    "host_unseals_root_key": "no flood",
    "page_flags_are_altered": "a page's flags are not measured",
}
