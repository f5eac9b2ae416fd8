"""The notebooks run as committed."""

import nbclient
import nbformat
import pytest

from teesim.sources import ROOT, catalogue


@pytest.mark.needs("mmdebstrap")
@pytest.mark.parametrize("paper", ["coffer", "dep-tee", "servas", "zion", "hyperenclave"])
def test_a_notebook_draws_every_figure(paper, tmp_path, monkeypatch):
    notebook = nbformat.read(ROOT / f"notebooks/{paper}.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "commit it without outputs"
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    nbclient.execute(notebook, cwd=tmp_path, timeout=1200)

    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    figures = [name for name in catalogue(f"configs/experiments/{paper}") if "." not in name]
    assert sum("image/png" in each for each in shown) == len(figures)
    tables = "".join(each.get("text/html", "") for each in shown)
    assert "agrees" in tables and "failed" not in tables and "<td>error" not in tables
