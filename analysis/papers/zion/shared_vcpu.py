"""ZION's §V-B: what the shared vCPU saves."""

from teesim.analysis.papers.zion.switches import Comparison

NAME = "zion/shared-vcpu"
_COMPARISON = Comparison(
    NAME,
    "ZION, §V-B: the two ends of an exit for a device",
    "device",
    "zion.shared_vcpu",
    {False: "by calls", True: "shared vCPU"},
)
grid, draw, judge = _COMPARISON.grid, _COMPARISON.draw, _COMPARISON.judge
