"""What each design brings to the shared tests, so that those name no design."""

import functools
import runpy

from teesim.common.sources import ROOT, catalogue
from teesim.experiments.experiment import load_experiment
from teesim.experiments.lineup import absent_designs

DESIGNS = list(catalogue("configs/tees"))


@functools.cache
def declared_by(tee: str, module: str) -> dict:
    """The names in tests/designs/TEE/MODULE.py, which a design need not have."""
    file = ROOT / "tests/designs" / tee / f"{module}.py"
    return runpy.run_path(str(file)) if file.exists() else {}


def cases(name: str) -> list:
    """The list of that name in every design's cases.py. A case is settings, or a tuple that starts
    with them; `tee` is added here."""
    found = [
        ({"tee": tee} | case[0], *case[1:]) if isinstance(case, tuple) else {"tee": tee} | case
        for tee in DESIGNS
        for case in declared_by(tee, "cases").get(name, [])
    ]
    assert found, f"no design has cases called {name}"
    return found


def experiments_in(folder: str) -> list:
    """Without those that name a design which has been deleted."""
    files = catalogue(folder).values()
    return [load_experiment(file) for file in files if not absent_designs([file])]


def case_id(value: object) -> str | None:
    return "-".join(map(str, value.values())) if isinstance(value, dict) else None
