"""Looks for an experiment's Pareto front within a budget of runs.

The path depends only on the seed and on results, so a search resumes by going over it again.
"""

import math
from dataclasses import replace
from typing import Any

from teesim.analysis.tables import front
from teesim.analysis.tables.points import table_of
from teesim.common.errors import InputError, blaming
from teesim.common.progress import progress_bar
from teesim.experiments.experiment import Experiment
from teesim.experiments.sampling import Proposal, Sampler
from teesim.experiments.study import Contents, Shards, Study
from teesim.runner.batch import Batch, open_pool, simulate
from teesim.runner.planning import Planner, with_failures
from teesim.store.database import Store, open_store, store_if_any
from teesim.store.points import Runs, StoredPoint, runs_of
from teesim.workflows.folder import record
from teesim.workflows.preview import Preview, preview

# Proposals in a row that are excluded, impossible or equal to an earlier one.
PATIENCE = 300
# A counter may be missing from the first few results, if only some designs have it.
FINISHED_BEFORE_NAMES_ARE_CHECKED = 10


class Search:
    """A candidate has a point for each workload and seed, and is judged by their mean."""

    def __init__(self, experiment: Experiment, shards: Shards) -> None:
        assert experiment.goal
        (shard,), goal = shards.present, experiment.goal
        self.experiment, self.planner = experiment, Planner([experiment])
        self.budget = (goal.budget + shards.count - shard) // shards.count
        self.points: list[StoredPoint] = []
        self.runs: Runs = {}
        self.impossible: list[str] = []  # the reasons
        with blaming(experiment.name):
            dimensions = experiment.dimensions()
            self._averaged = [each for each in dimensions if each[0].keys() <= front.AVERAGED]
            searched = [each for each in dimensions if each not in self._averaged]
            if (count := math.prod(map(len, searched))) < 2:
                raise InputError(
                    "there is nothing to search; give [axes] besides workload and seed"
                )
        self.candidates, self._goal = count, goal
        self._sampler = Sampler(searched, replace(goal, seed=goal.seed + shard - 1))
        self._open: list[tuple[Proposal, list[StoredPoint]]] = []
        self._idle, self._spent = 0, not self.budget

    def _points_of(self, values: dict[str, Any]) -> list[StoredPoint]:
        places = self.experiment.points_among([[values], *self._averaged])
        try:
            for axes in places:
                for given in self.experiment.runs_at(axes):
                    self.planner.resolve(given)
        except InputError as error:
            self.impossible.append(str(error))
            return []
        return self.planner.plan(((self.experiment, axes) for axes in places), len(self.points))

    def _take(self, proposal: Proposal) -> None:
        points = self._points_of(proposal.values)
        runs = self.runs | runs_of(points)
        self._idle = 0 if len(runs) > len(self.runs) else self._idle + 1
        self._spent = len(runs) > self.budget or self._idle > PATIENCE
        if self._spent and runs and not self.points:
            raise InputError(
                f"{self.experiment.name}: [explore]: one candidate takes {len(runs)} runs, "
                f"and the budget is {self.budget}; raise it"
            )
        if self._spent or not points:
            self._sampler.tell(proposal, None)
            return
        self.runs, self.points = runs, self.points + points
        self._open.append((proposal, points))

    def propose(self) -> list[StoredPoint]:
        """The points of the next batch of candidates, or none at the end."""
        self._open = []
        while len(self._open) < self._goal.batch and not self._spent:
            if not (proposal := self._sampler.ask()):
                break
            self._take(proposal)
        if self.budget and not self.points:
            why = self.impossible[0] if self.impossible else "exclude: it leaves no point"
            raise InputError(f"{self.experiment.name}: {why}")
        return [point for _, points in self._open for point in points]

    def learn(self, store: Store) -> None:
        """From the results of the last proposal."""
        for proposal, points in self._open:
            (_, outcome), *_ = front.candidates(table_of(store, points), self._goal).iterrows()
            self._sampler.tell(proposal, outcome.to_dict() if outcome["measured"] else None)
        if self._sampler.told >= FINISHED_BEFORE_NAMES_ARE_CHECKED and not self._sampler.measured:
            front.check_columns(table_of(store, self.points), self.experiment)

    @property
    def notes(self) -> list[str]:
        text = f"The search took {len(self.runs):,} runs, among {self.candidates:,} candidates."
        if self.impossible:
            text += f" It passed over {len(self.impossible)} impossible ones: {self.impossible[0]}."
        return [text]


def run_search(study: Study, batch: Batch) -> Contents:
    """It stops at a failure of a computer, since going on would take another path."""
    (experiment,) = study.experiments
    search, failures = Search(experiment, batch.shards), dict[str, str]()
    study, proposed = replace(study, shards=batch.shards), search.propose()
    title = f"Searching {search.candidates:,} candidates with at most {search.budget:,} runs"
    with (
        open_pool(batch) as pool,
        open_store(batch.out, create=True) as store,
        progress_bar(title, search.budget) as advance,
    ):
        stored, counted = store.keys(), set[str]()
        while proposed:
            record(store, study, search.points)
            runs = {key: each for key, each in runs_of(proposed).items() if key not in counted}
            counted |= runs.keys()
            for _ in runs.keys() & stored:
                advance()
            missing = {key: each for key, each in runs.items() if key not in stored}
            if failures := simulate(missing, search.planner, pool, store, advance):
                break
            search.learn(store)
            proposed = search.propose()
    return replace(study, notes=search.notes), with_failures(search.points, failures)


def preview_search(study: Study, batch: Batch) -> Preview:
    """As far as the stored results decide its path."""
    search = Search(study.experiments[0], batch.shards)
    with store_if_any(batch.out) as store:
        stored = store.keys() if store else set()
        while (proposed := search.propose()) and store and runs_of(proposed).keys() <= stored:
            search.learn(store)
    more = f"Their results then choose up to {search.budget - len(search.runs)} more runs."
    return preview(search.points, batch, more if proposed else "")
