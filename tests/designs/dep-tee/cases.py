"""This design's cases for the shared tests in tests/firmware/monitor/."""

from tests.support.segments import REMAPPING, SEGMENTS

SPMP_OFF = {"spmp.entries": 0}
PUBLISHED = {"dep_tee.context_switch": "published"}

OCALLS = SWITCHES = ONLY_USER_MODE = [{}]
THOROUGH_SWITCHES = [PUBLISHED]
SEGMENT_KINDS = [
    ({}, False),
    ({"pmp.cached_in_tlb": False}, False),
    (PUBLISHED, False),
    (SPMP_OFF, True),
]
BUFFERS = [{}, SPMP_OFF]
OFFERS = [({}, SEGMENTS | REMAPPING), (SPMP_OFF, REMAPPING)]
SEGMENT_LIMITS = [({}, False, 16 - 1, "no SPMP entry left, with spmp.entries=16")]
FULL_MEMBERS = [({}, False)]
RANDOM_CALLS = [({"runtime.port": "user", "enclaves": 8}, SEGMENTS | REMAPPING, True)]
