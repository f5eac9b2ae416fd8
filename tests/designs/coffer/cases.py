"""This design's cases for the shared tests in tests/firmware/monitor/."""

from tests.support import SCATTERED
from tests.support.segments import CHUNKS

PUBLISHED = {"lpmp.handler": "published"}

SWITCHES = [SCATTERED]
THOROUGH_SWITCHES = [SCATTERED | PUBLISHED, {"runtime.port": "user", "harts": 2}]
THOROUGH_UNDER_LINUX = [{}]
THREADS = ATTESTED = [{"runtime.port": "supervisor"}]
PROBED = [{"memory.pool": "8MiB", "enclaves": 4}]
UNPROTECTED = [{"pmp.enforce": False}]
ON_QEMU = [({"runtime.port": "user"}, "transfers")]
CAPACITIES = [({"memory.pool": "200MiB"}, 100, "memory.pool (200 MiB)")]
CROWDS = [(SCATTERED, 2048)]
OFFERS = [({}, CHUNKS)]
RANDOM_CALLS = [({"memory.fragmentation": 0.25} | more, CHUNKS, True) for more in ({}, PUBLISHED)]
