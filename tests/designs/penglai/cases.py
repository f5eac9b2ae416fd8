"""This design's cases for the shared tests in tests/firmware/monitor/."""

from tests.support.segments import REMAPPING

OCALLS = THOROUGH_UNDER_LINUX = BUFFERS = ONLY_USER_MODE = [{}]
SEGMENT_KINDS = FULL_MEMBERS = [({}, True)]
OFFERS = [({}, REMAPPING)]
SEGMENT_LIMITS = [({}, True, 8 - 1, "no PMP entry left")]  # the segments share a pool
RANDOM_CALLS = [({"runtime.port": "user", "enclaves": 5}, REMAPPING, True)]
