"""Joins studies: the shards of one, or several side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from teesim.common.errors import InputError
from teesim.common.revision import check_one_revision
from teesim.common.writing import real_path
from teesim.experiments.experiment import Experiment
from teesim.experiments.study import OUTDATED, Contents, Shards, Study, contents_of
from teesim.store.database import open_store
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


def joined_study(folders: Sequence[Path]) -> Contents:
    """The one study that the studies in these folders make."""
    if not folders:
        raise InputError("give the folders to merge")
    groups: list[list[_Part]] = []
    for folder in {real_path(each): each for each in folders}.values():
        with open_store(folder) as source:
            part = _Part(folder, *contents_of(source))
        if group := next((g for g in groups if _same_study(g[0].study, part.study)), None):
            group.append(part)
        else:
            groups.append([part])
    check_one_revision({str(part.folder): part.study.revision for g in groups for part in g})
    wholes = list(map(_joined, groups))
    whole = _side_by_side(wholes) if wholes[1:] else wholes[0]
    pins = {name: each for g in groups for part in g for name, each in part.study.pins.items()}
    return replace(whole.study, pins=pins), whole.points
