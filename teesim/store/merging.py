"""Copies results from several stores into one."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from teesim.jobs.result import Result
from teesim.measure.statistics import keep_statistics, statistics_in
from teesim.store.database import Store, open_store


def _results(source: Store, wanted: set[str], out: Path) -> Iterator[tuple[str, Result]]:
    for key in wanted:
        if result := source.result(key):
            keep_statistics(result, out, statistics_in(source.folder, result))
            yield key, result


def copy_results(folders: Sequence[Path], out: Path) -> set[str]:
    """Adds theirs to those in `out`, and gives every key that it then has."""
    with open_store(out, create=True) as store:
        stored = store.keys()
        for folder in (each for each in folders if not each.samefile(out)):
            with open_store(folder) as source:
                store.add_all(_results(source, new := source.keys() - stored, out))
            stored |= new
    return stored
