"""This design's cases for the shared tests in tests/firmware/monitor/."""

SWITCHES = [{"hyperenclave.mode": "gu"}]
THOROUGH_SWITCHES = [{"hyperenclave.mode": mode} for mode in ("hu", "p")]
