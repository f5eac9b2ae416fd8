"""The description is written for gem5 24. Later releases arrange some of its objects otherwise."""

from collections.abc import Collection
from typing import Any

from teesim.backends.gem5.description import Described

# The parts of a predictor that are not about a branch's direction.
_OF_THE_WHOLE_PREDICTOR = ("instShiftAmt", "btb", "ras", "indirectBranchPred", "requiresBTBHit")


def _without_operation(described: Any, name: str) -> Any:
    if isinstance(described, dict):
        return {key: _without_operation(value, name) for key, value in described.items()}
    if isinstance(described, list):
        kept = (x for x in described if not (isinstance(x, dict) and x.get("opClass") == name))
        return [_without_operation(each, name) for each in kept]
    return described


def _with_direction_apart(predictor: Described) -> Described:
    direction = dict(predictor)
    whole = {key: direction.pop(key) for key in _OF_THE_WHOLE_PREDICTOR if key in direction}
    return {"type": "BranchPredictor", "conditionalBranchPred": direction, **whole}


def for_release(described: Described, names: Collection[str]) -> Described:
    """`names` are the release's classes, its classes of operation and its ISA's parameters."""
    core, isa = dict(described["core"]), dict(described["isa"])
    if "ConditionalPredictor" in names and "branchPred" in core:
        core["branchPred"] = _with_direction_apart(core["branchPred"])
    if "IQUnit" in names and "fuPool" in core:
        queue = {"numEntries": core.pop("numIQEntries"), "fuPool": core.pop("fuPool")}
        core["instQueues"] = [{"type": "IQUnit", **queue}]
    if "IprAccess" not in names:
        core = _without_operation(core, "IprAccess")
    if "enable_rvv" not in names:
        del isa["enable_rvv"]
    return described | {"core": core, "isa": isa}
