"""Which candidate a search tries next, from Optuna. None comes twice."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution

from teesim.experiments.experiment import Dimension
from teesim.experiments.goals import Goal

Steps = tuple[int, ...]  # the index into each dimension
RANDOM_TRIALS = 8  # before the model takes over


@dataclass(frozen=True)
class Proposal:
    trial: optuna.Trial
    values: dict[str, Any]


def _number_of(step: dict[str, Any]) -> Any:
    first = next(iter(step.values()))
    return first if type(first) in (int, float) else None


def _is_ordered(dimension: Dimension) -> bool:
    return None not in map(_number_of, dimension)


def _distribution(dimension: Dimension) -> BaseDistribution:
    if _is_ordered(dimension):
        return IntDistribution(0, len(dimension) - 1)
    return CategoricalDistribution(range(len(dimension)))


class Sampler:
    def __init__(self, dimensions: list[Dimension], goal: Goal) -> None:
        self._dimensions = [
            sorted(each, key=_number_of) if _is_ordered(each) else each for each in dimensions
        ]
        self._space = {str(index): _distribution(each) for index, each in enumerate(dimensions)}
        self._goal, self._random, self._tried = goal, random.Random(goal.seed), set[Steps]()
        self.told = self.measured = 0
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._study = optuna.create_study(
            directions=["minimize"] * len(goal.objectives),
            sampler=optuna.samplers.TPESampler(
                n_startup_trials=RANDOM_TRIALS, multivariate=True, seed=goal.seed
            ),
        )

    def _anywhere(self) -> Steps:
        return tuple(self._random.randrange(len(each)) for each in self._dimensions)

    def _beside(self, steps: Steps) -> Steps:
        index = self._random.randrange(len(steps))
        size = len(self._dimensions[index])
        if isinstance(self._space[str(index)], IntDistribution):
            step = min(max(steps[index] + self._random.choice((-1, 1)), 0), size - 1)
        else:
            step = self._random.randrange(size)
        return (*steps[:index], step, *steps[index + 1 :])

    def _trial_at(self, steps: Steps) -> optuna.Trial:
        self._study.enqueue_trial(dict(zip(self._space, steps, strict=True)))
        return self._study.ask(self._space)

    def _untried(self) -> Steps:
        """The model often names a good candidate again. Then one near it takes its place."""
        if self._goal.sampler == "random":
            steps = self._anywhere()
        else:
            trial = self._study.ask(self._space)
            self._study.tell(trial, state=optuna.trial.TrialState.FAIL)
            steps = tuple(trial.params[name] for name in self._space)
        while steps in self._tried:
            steps = self._anywhere() if self._goal.sampler == "random" else self._beside(steps)
        return steps

    def ask(self) -> Proposal | None:
        if len(self._tried) == math.prod(map(len, self._dimensions)):
            return None
        self._tried.add(steps := self._untried())
        chosen = (each[step] for each, step in zip(self._dimensions, steps, strict=True))
        values = {key: value for step in chosen for key, value in step.items()}
        return Proposal(self._trial_at(steps), values)

    def tell(self, proposal: Proposal, outcome: Mapping[Any, Any] | None) -> None:
        """A candidate with no outcome is worse than any that only breaks a constraint."""
        objectives, constraints = self._goal.objectives, self._goal.constraints
        values, excess = [math.inf] * len(objectives), math.inf
        if outcome:
            values = [sign * outcome[column] for column, sign in objectives.items()]
            excess = sum(max(each.excess(outcome[each.column]), 0) for each in constraints)
        proposal.trial.set_constraint("excess", excess)
        self._study.tell(proposal.trial, values)
        self.told, self.measured = self.told + 1, self.measured + bool(outcome)
