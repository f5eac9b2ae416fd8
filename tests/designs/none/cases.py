"""This design's cases for the shared tests in tests/firmware/monitor/."""

from tests.support.segments import CHUNKS, SEGMENTS

THOROUGH_SWITCHES = [{"place": "host"}]
UNDER_LINUX = UNPROTECTED = [{}]
THREADS = [{"runtime.port": "supervisor"}]
RANDOM_CALLS = [({}, CHUNKS | SEGMENTS, False)]
