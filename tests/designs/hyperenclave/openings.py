"""The attacks that `none` does not let through, each with the flaw or the settings that does."""

OPENINGS = {
    "buffer_lies_in_enclave": "any buffer will do",
    "enclave_chooses_exit_target": "any target will do",
    "exception_tells_of_victim": "an exception is passed on as it was",
    "process_acts_as_driver": "every process is the driver",
    "host_unseals_root_key": "no flood",
    "page_flags_are_altered": "a page's flags are not measured",
}
