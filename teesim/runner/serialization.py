"""A job as it travels to a worker: a short outline, and the payloads that it names by hash."""

import hashlib
import io
import pickle
from collections.abc import Mapping
from typing import Any

from teesim.build.cache import Artefact
from teesim.jobs.job import Job


class Packer:
    """Packs each of a builder's files once, however many jobs have it."""

    def __init__(self) -> None:
        self.payloads: dict[str, bytes] = {}
        self._packed: dict[int, tuple[str, object]] = {}  # holding an object keeps its id its own

    def _name_of(self, part: object) -> str:
        if id(part) not in self._packed:
            payload = pickle.dumps(part)
            name = hashlib.sha256(payload).hexdigest()
            self.payloads[name], self._packed[id(part)] = payload, (name, part)
        return self._packed[id(part)][0]

    def pack(self, job: Job) -> tuple[bytes, set[str]]:
        """The outline, and the names of its payloads. A root, with its many files, makes one."""
        programs = [each for program in job.programs for each in program.with_client]
        bundles = {id(part) for each in programs for part in (each.root, each.modules)}
        names, name_of = set(), self._name_of

        class Pickler(pickle.Pickler):
            def persistent_id(self, part: object) -> str | None:
                if not (isinstance(part, Artefact) or id(part) in bundles):
                    return None
                names.add(name := name_of(part))
                return name

        outline = io.BytesIO()
        Pickler(outline).dump(job)
        return outline.getvalue(), names


def unpack(outline: bytes, payloads: Mapping[str, bytes]) -> Job:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, name: str) -> Any:
            return pickle.loads(payloads[name])

    job: Job = Unpickler(io.BytesIO(outline)).load()
    return job
