"""Finds the papers and the checks: each has a package that offers a `SUBJECT`."""

import functools
import importlib
import pkgutil

import pandas as pd

from teesim.analysis import papers, validation
from teesim.analysis.claims.subject import Analysis, Subject
from teesim.common.errors import InputError


@functools.cache
def subjects() -> dict[str, Subject]:
    packages = (
        importlib.import_module(module.name)
        for home in (papers, validation)
        for module in pkgutil.iter_modules(home.__path__, f"{home.__name__}.")
        if module.ispkg
    )
    return {each.SUBJECT.name: each.SUBJECT for each in packages if hasattr(each, "SUBJECT")}


def subject_of(experiment: str) -> Subject:
    name = experiment.partition("/")[0]
    if name not in subjects():
        raise InputError(f"{experiment}: this teesim has no analysis/papers/ folder for {name}")
    return subjects()[name]


def analysis_of(experiment: str) -> Analysis | None:
    """An experiment with a dot in its name only supports the figure before the dot."""
    return None if "." in experiment else subject_of(experiment).analysis(experiment)


def figure_tables(table: pd.DataFrame) -> list[pd.DataFrame]:
    """The numbers behind each published figure in a reproduction's table."""
    analyses = map(analysis_of, table["experiment"].unique())
    return [analysis.grid(table) for analysis in analyses if analysis]
