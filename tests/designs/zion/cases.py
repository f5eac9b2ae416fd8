"""This design's cases for the shared tests in tests/firmware/monitor/."""

SWITCHES = [{}]
THOROUGH_SWITCHES = [{"zion.path": "long"}]
