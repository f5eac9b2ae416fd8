"""Joins stores: the shards of one study, or studies side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from teesim.common.errors import InputError
from teesim.common.revision import check_one_revision
from teesim.common.writing import real_path, write_each
from teesim.experiments.experiment import Experiment
from teesim.experiments.study import OUTDATED, Shards, Study
from teesim.jobs.result import Result
from teesim.measure.measure import statistics_path
from teesim.store.database import Store, open_store
from teesim.store.folders import check_out
from teesim.store.points import StoredPoint

OTHER_BUILDS = (
    "The shards ran different builds of the simulator, the firmware or a program. "
    "Each result's provenance has the hashes."
)


@dataclass(frozen=True)
class _Part:
    folder: Path
    study: Study
    points: list[StoredPoint]


def _nameless(study: Study) -> list[Experiment]:
    """A file's name is as it was typed, which may differ between shards."""
    return [replace(each, name="") for each in study.experiments]


def _same_study(one: Study, other: Study) -> bool:
    same_runs = bool(one.fingerprint) and one.fingerprint == other.fingerprint
    same_words = _nameless(one) == _nameless(other)
    sharded = one.shards.count == other.shards.count > 1
    if one.verb != other.verb:
        return False
    if sharded:
        return same_runs or same_words
    return same_words and (same_runs or one.verb == "explore")


def _renamed(part: _Part, names: Sequence[str]) -> _Part:
    new = dict(zip((each.name for each in part.study.experiments), names, strict=True))
    experiments = [replace(each, name=new[each.name]) for each in part.study.experiments]
    points = [replace(point, experiment=new[point.experiment]) for point in part.points]
    return _Part(part.folder, replace(part.study, experiments=experiments), points)


def _joined(parts: list[_Part]) -> _Part:
    """Of one study."""
    first = parts[0].study
    parts = [_renamed(part, [each.name for each in first.experiments]) for part in parts]
    distinct = {(p.experiment, repr(p.axes)): p for part in parts for p in part.points}
    alike = [part.study.shards for part in parts if part.study.shards.count == first.shards.count]
    shards = Shards(tuple(sorted({n for each in alike for n in each.present})), first.shards.count)
    notes = [note for part in parts for note in part.study.notes]
    notes += [OTHER_BUILDS] * any(part.study.fingerprint != first.fingerprint for part in parts)
    study = replace(first, shards=shards, notes=list(dict.fromkeys(notes)))
    return _Part(parts[0].folder, study, sorted(distinct.values(), key=lambda each: each.number))


def _side_by_side(wholes: list[_Part]) -> _Part:
    if len(unfinished := [each.folder for each in wholes if each.study.shards.missing]) > 1:
        raise InputError(
            f"{unfinished[0]} and {unfinished[1]} are shards of different studies; give every "
            "shard the same file, settings and N, and merge one study at a time"
        )
    experiments: dict[str, Experiment] = {}
    points, notes = [], []
    for whole in wholes:
        names = [each.name for each in whole.study.experiments]
        unique = [f"{name} in {whole.folder}" if name in experiments else name for name in names]
        part = _renamed(whole, unique)
        experiments |= {each.name: each for each in part.study.experiments}
        points += part.points
        caveats = [each for each in part.study.caveats if each != OUTDATED]
        notes += [*caveats, *part.study.omissions.values()]
    study = Study(list(experiments.values()), notes=notes, revision=wholes[0].study.revision)
    return _Part(wholes[0].folder, study, points)


def _results(source: Store, wanted: set[str], out: Path) -> Iterator[tuple[str, Result]]:
    for key in wanted:
        if result := source.result(key):
            if "gem5_stats" in result.provenance:
                result.provenance["gem5_stats"] = str(statistics_path(out, key))
                if (statistics := statistics_path(source.folder, key)).is_file():
                    write_each({statistics_path(out, key): statistics.read_bytes()})
            yield key, result


def merge_stores(folders: Sequence[Path], out: Path) -> tuple[Study, list[StoredPoint]]:
    """Adds their results to those in `out`, and changes no other folder."""
    if not folders:
        raise InputError("give the folders to merge")
    groups: list[list[_Part]] = []
    for folder in {real_path(each): each for each in folders}.values():
        with open_store(folder) as source:
            part = _Part(folder, *source.contents())
        if group := next((g for g in groups if _same_study(g[0].study, part.study)), None):
            group.append(part)
        else:
            groups.append([part])
    check_one_revision({str(part.folder): part.study.revision for g in groups for part in g})
    wholes = list(map(_joined, groups))
    whole = _side_by_side(wholes) if wholes[1:] else wholes[0]

    check_out(whole.study, out)
    with open_store(out, create=True) as store:
        stored = store.keys()
        for folder in (each for each in folders if not each.samefile(out)):
            with open_store(folder) as source:
                store.add_all(_results(source, new := source.keys() - stored, out))
            stored |= new
    pins = {name: each for g in groups for part in g for name, each in part.study.pins.items()}
    return replace(whole.study, pins=pins), [
        replace(point, failure=None)
        if {point.key, point.baseline_key or point.key} <= stored
        else point
        for point in whole.points
    ]
