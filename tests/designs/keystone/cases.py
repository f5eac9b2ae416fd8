"""This design's cases for the shared tests in tests/firmware/monitor/."""

from tests.support.segments import REMAPPING, SEGMENTS

HOST_LPMP, USER = {"keystone.host_lpmp": True}, {"runtime.port": "user"}

THREADS = ATTESTED = [USER]
PROBED = [{"memory.pool": "8MiB", "enclaves": 2}, {"memory.pool": "32MiB", "enclaves": 6}]
ON_QEMU = [(HOST_LPMP | {"memory.pool": "256MiB"}, "host_paging")]
CAPACITIES = [
    ({"pmp.entries": 8}, 6, "only 6 enclaves, with pmp.entries=8"),
    ({"pmp.entries": 16}, 14, "only 14 enclaves"),
    ({"pmp.entries": 64}, 62, "only 62 enclaves"),
    ({"memory.region": "6MiB"}, 3, "only 3 enclaves"),
    ({"memory.region": "8MiB", "memory.pool": "8MiB"}, 1, "8 contiguous MiB"),
    (HOST_LPMP, 100, "4 contiguous MiB, and memory.pool (400 MiB)"),
    (HOST_LPMP | {"memory.region": "6MiB", "pmp.entries": 3}, 66, "6 contiguous MiB"),
]
CROWDS = [(HOST_LPMP, 512)]
SEGMENT_KINDS = [({}, False)]
BUFFERS = [{}]
OFFERS = [({}, SEGMENTS), (USER, SEGMENTS | REMAPPING)]
SEGMENT_LIMITS = [
    ({}, False, 8 - 3, "PMP entries for only 6 enclaves and segments"),
    (HOST_LPMP, False, 8 - 1, "no PMP entry left"),
]
RANDOM_CALLS = [({"enclaves": 6}, SEGMENTS, True), (HOST_LPMP | {"enclaves": 8}, SEGMENTS, True)]
