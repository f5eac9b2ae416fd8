"""`rerun`: one point of a stored study, simulated again."""

from teesim.build import debian
from teesim.common.revision import REVISION, revision_of
from teesim.experiments.study import contents_of
from teesim.jobs.job import Job
from teesim.jobs.result import Result
from teesim.measure.streams import stdout_hash
from teesim.settings.declarations import Settings
from teesim.store.database import open_store
from teesim.store.references import StoredRun
from teesim.workflows.run import job_for


def job_again(stored: StoredRun, *layers: Settings) -> Job:
    """With the versions of Debian's packages that its study had."""
    with open_store(stored.folder) as store:
        study, _ = contents_of(store)
    with debian.pinned(study.pins):
        return job_for(stored.settings, *layers)


def beside_stored(result: Result, stored: Result | None) -> str:
    """Says whether the new result is the same."""
    if not stored:
        return "The study has no result of this point."
    if revision_of(stored.provenance) != REVISION:
        return "An older teesim made the stored result, so the two are not compared."
    if (result.cycles, stdout_hash(result)) == (stored.cycles, stdout_hash(stored)):
        return "The stored result has the same cycles and output."
    same_run = result.provenance["key"] == stored.provenance["key"]
    cause = "" if same_run else " Its settings or the files that it ran were different."
    return f"The stored result differs: it has {stored.cycles:,} cycles.{cause}"
