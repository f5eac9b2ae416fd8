"""What HyperEnclave adds to the audit. Its attacks are in firmware/audit/designs/hyperenclave/."""

ORDER = 3
SCENARIOS = {
    "outside-page": ["buffer_lies_in_enclave"],
    "exit-target": ["enclave_chooses_exit_target"],
    "driver-calls": ["process_acts_as_driver"],
    "leftover-registers": ["exception_tells_of_victim"],
    "root-key": ["host_unseals_root_key"],
    "altered-image": ["page_flags_are_altered"],
}
