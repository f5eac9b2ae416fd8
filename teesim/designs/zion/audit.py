"""What ZION adds to the audit. Its attacks are in firmware/audit/designs/zion/."""

ORDER = 2
SCENARIOS = {
    "shared-vcpu": ["shared_vcpu_is_altered"],
    "shared-table": ["shared_table_leads_to_pool", "hosts_own_table_leads_to_pool"],
}
