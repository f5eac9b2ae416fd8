"""The attacks that `none` does not let through, each with the settings that does."""

OPENINGS = {
    "disk_reads_pool": {},
    "disk_writes_pool": {},
    "stale_after_growth": {},
    "host_takes_vmid": {},
}
