"""ZION's §V-B: what the short path saves."""

from teesim.analysis.papers.zion.switches import Comparison

NAME = "zion/short-path"
_COMPARISON = Comparison(
    NAME,
    "ZION, §V-B: the two ends of an exit for the timer",
    "timer",
    "zion.path",
    {"long": "long path", "short": "short path"},
)
grid, draw, judge = _COMPARISON.grid, _COMPARISON.draw, _COMPARISON.judge
