"""The machines on which a study is repeated, to see what its preset's assumed values do to it."""

from dataclasses import dataclass
from typing import Any, Literal

from teesim.settings.declarations import SETTINGS
from teesim.settings.ranges import value_at

Method = Literal["morris", "sobol"]
DEFAULT_SAMPLES = {"morris": 6, "sobol": 64}
# Morris's grid has only the ends of each range. So an effect is that of the whole range, for a
# number as for a switch, and the machines are the corners, where an order is likeliest to flip.
LEVELS = 2
SEED = 1


def machines_a_sample(method: str, settings: int) -> int:
    return settings + (1 if method == "morris" else 2)


def problem_of(settings: int) -> dict[str, Any]:
    """For SALib, which sees only places in the ranges."""
    names = list(map(str, range(settings)))
    return {"num_vars": settings, "names": names, "bounds": [[0, 1]] * settings}


def places_for(method: str, settings: int, samples: int) -> list[list[float]]:
    from SALib.sample import morris, sobol  # slow to load

    if method == "morris":
        places = morris.sample(problem_of(settings), samples, LEVELS, seed=SEED)
    else:
        places = sobol.sample(problem_of(settings), samples, calc_second_order=False, seed=SEED)
    return list(places.tolist())


@dataclass(frozen=True)
class Assumptions:
    method: Method
    preset: dict[str, Any]  # its own value of each setting that is varied
    ranges: dict[str, list[Any]]
    places: list[list[float]]  # for each machine, where in each of the ranges it lies
    held: dict[str, str]  # why, for each other assumed value that bears on the study

    @property
    def machines(self) -> list[tuple[Any, ...]]:
        """Their values, in the order of the ranges. The preset itself comes first."""
        ranges = [(SETTINGS[key].kind, values) for key, values in self.ranges.items()]
        return [tuple(self.preset[key] for key in self.ranges)] + [
            tuple(value_at(*each, place) for each, place in zip(ranges, row, strict=True))
            for row in self.places
        ]
