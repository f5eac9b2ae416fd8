"""The attacks that `none` does not let through, each with the flaw or the settings that does."""

OPENINGS = {
    "shared_vcpu_is_altered": "no check after load",
    "call_is_answered_as_load": "no check after load",
    "call_shows_other_registers": "a call passes both arguments",
    "remote_fence_is_dropped": "no remote fence",
    "clock_is_set_back": "the host keeps the time",
    "fault_leaves_its_address": "the long path leaves htval",
    "instruction_cannot_be_read": "half an instruction is enough",
    "disk_reads_pool": "the IOPMP is the host's",
    "disk_writes_pool": "the IOPMP is the host's",
    "stale_after_growth": "other harts keep their view",
    "host_takes_vmid": "a guest's entries outlast its exit",
    "shared_table_leads_to_pool": {},
    "hosts_own_table_leads_to_pool": {},
}
