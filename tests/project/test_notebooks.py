"""The notebooks run as committed."""

import nbclient
import nbformat
import pytest

from teesim.common.sources import ROOT, catalogue
from teesim.experiments.lineup import lineup

DESIGNS = catalogue("configs/tees")
PAPERS = [name for name in DESIGNS if catalogue(f"configs/experiments/{name}")]


@pytest.fixture
def outputs_of(tmp_path, monkeypatch):
    def executed(name):
        notebook = nbformat.read(ROOT / f"notebooks/{name}.ipynb", as_version=4)
        assert not any(cell.get("outputs") for cell in notebook.cells), "commit it without outputs"
        nbclient.execute(notebook, cwd=tmp_path, timeout=1200)
        return [out for cell in notebook.cells for out in cell.get("outputs", [])]

    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    return executed


def images_and_tables(outputs):
    shown = [out.get("data", {}) for out in outputs]
    tables = "".join(each.get("text/html", "") for each in shown)
    assert "failed" not in tables and "<td>error" not in tables
    return sum("image/png" in each for each in shown), tables


@pytest.mark.needs("mmdebstrap")
@pytest.mark.parametrize("paper", PAPERS)
def test_a_papers_notebook_draws_every_figure(paper, outputs_of):
    images, tables = images_and_tables(outputs_of(paper))
    figures = [name for name in catalogue(f"configs/experiments/{paper}") if "." not in name]
    assert images == len(figures) and "agrees" in tables


def test_the_designs_are_compared(outputs_of):
    images, tables = images_and_tables(outputs_of("compare"))
    assert images == 4 and "unsupported" in tables
    assert all(name in tables for name, place in lineup().items() if not place.baseline)


def test_a_policy_is_measured_and_a_shortcut_is_caught(outputs_of):
    outputs = outputs_of("policy")
    images, tables = images_and_tables(outputs)
    assert images == 1 and "lpmp.optimal_faults" in tables
    printed = "".join(out.get("text", "") for out in outputs)
    assert all(each in printed for each in ("violation", "mine.c blocked", "hasty.c breached"))
