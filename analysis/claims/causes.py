"""Looks for why a claim differs, by judging its figure again with one thing changed.

The experiment PART.if-NAME stands in for PART, and its description says what it supposes.
"""

from collections.abc import Callable, Sequence

import pandas as pd

from teesim.analysis.claims.claim import sentences
from teesim.analysis.claims.judging import Rows
from teesim.experiments.experiment import Experiment

WHAT_IF, UNEXPLAINED = ".if-", "unexplained"


def _supposing(table: pd.DataFrame, parts: Sequence[Experiment]) -> pd.DataFrame:
    replaced = {each.name: each.name.partition(WHAT_IF)[0] for each in parts}
    kept = table[~table["experiment"].isin(replaced.values())]
    return kept.assign(experiment=kept["experiment"].replace(replaced))


def _with_cause(row: dict[str, str], again: dict[str, str], what_if: Experiment) -> dict[str, str]:
    if not row["cause"].startswith(UNEXPLAINED) or again["simulated"] == row["simulated"]:
        return row
    found = f"{what_if.description}, {what_if.name} gives {again['simulated']}"
    if again["verdict"] == "agrees":
        found += ", which agrees"
    elif again.get("side") != row.get("side"):
        found += ", and the published value lies between"
    else:
        return row | {"cause": sentences(row["cause"], found)}
    return row | {"cause": sentences(found, row["cause"].removeprefix(UNEXPLAINED).lstrip(":. "))}


def judge_with_causes(
    judge: Callable[[pd.DataFrame], Rows], table: pd.DataFrame, parts: Sequence[Experiment]
) -> Rows:
    """`parts` are one figure's. Whether a claim agrees never rests on a what-if."""
    rows = judge(table)
    what_ifs: dict[str, list[Experiment]] = {}
    for each in parts:
        if name := each.name.partition(WHAT_IF)[2]:
            what_ifs.setdefault(name, []).append(each)
    for changed in what_ifs.values():
        again = {row["id"]: row for row in judge(_supposing(table, changed))}
        rows = [_with_cause(row, again.get(row["id"], row), changed[0]) for row in rows]
    return rows
