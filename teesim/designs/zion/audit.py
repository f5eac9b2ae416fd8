"""What ZION adds to the audit. Its attacks are in firmware/audit/designs/zion/."""

ORDER = 2
SCENARIOS = {
    "enclave-reads-neighbour": ["instruction_cannot_be_read"],
    "leftover-registers": ["fault_leaves_its_address"],
    "shared-vcpu": ["shared_vcpu_is_altered", "call_is_answered_as_load"],
    "forwarded-calls": [
        "call_shows_other_registers",
        "remote_fence_is_dropped",
        "clock_is_set_back",
    ],
    "shared-table": ["shared_table_leads_to_pool", "hosts_own_table_leads_to_pool"],
}
