"""The attacks that `none` does not let through, each with the flaw or the settings that does."""

OPENINGS = {
    "shared_vcpu_is_altered": "no check after load",
    "disk_reads_pool": "the IOPMP is the host's",
    "disk_writes_pool": "the IOPMP is the host's",
    "stale_after_growth": "other harts keep their view",
    "host_takes_vmid": "a guest's entries outlast its exit",
    "shared_table_leads_to_pool": {},
    "hosts_own_table_leads_to_pool": {},
}
