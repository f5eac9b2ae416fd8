"""An axis of every design follows the catalogue."""

import pytest

from teesim.common.errors import InputError
from teesim.common.sources import ROOT, catalogue
from teesim.experiments import lineup
from teesim.experiments.axes import parse_axes
from teesim.workflows.reproduce import select


@pytest.fixture
def designs(tmp_path, monkeypatch):
    def ship(**tables):
        files = {name: tmp_path / f"{name}.toml" for name in sorted(tables)}
        for name, file in files.items():
            file.write_text(f"[comparison]\n{tables[name]}")
        monkeypatch.setattr(lineup, "catalogue", lambda folder: files)
        lineup.lineup.cache_clear()

    yield ship
    lineup.lineup.cache_clear()


def test_a_pattern_gives_the_designs_that_isolate_in_their_order(designs):
    designs(coffer="", keystone="order = 2", none="baseline = true", penglai="order = 1")
    assert parse_axes({"tee": "*"}, ROOT) == {"tee": ["penglai", "keystone", "coffer"]}
    assert parse_axes({"tee": ["none", "k*"]}, ROOT) == {"tee": ["none", "keystone"]}
    with pytest.raises(InputError, match="no built-in tee matches n"):
        parse_axes({"tee": "n*"}, ROOT)


def test_a_misspelt_key_is_refused(designs):
    designs(coffer='color = "red"')
    with pytest.raises(InputError, match="did you mean 'colour'"):
        lineup.lineup()


def test_the_comparisons_have_every_design_that_is_no_baseline():
    baselines = {name for name, place in lineup.lineup().items() if place.baseline}
    assert "none" in baselines
    for each in select("compare/scaling", {}).experiments:
        assert set(each.axes["tee"]) == catalogue("configs/tees").keys() - baselines


def test_a_figure_that_needs_a_deleted_design_is_left_out_and_named(tmp_path, monkeypatch):
    tables = {"p/a": "[set]\ntee = 'none'", "p/b": "", "p/b.part": "[axes]\ntee = ['none', 'gone']"}
    files = {name: tmp_path / f"{name[2:]}.toml" for name in tables}
    for name, file in files.items():
        file.write_text(tables[name])
    monkeypatch.setattr("teesim.workflows.reproduce.catalogue", lambda folder: files)
    selection = select("p", {"workload": "micro/hello"})
    assert [each.name for each in selection.experiments] == ["p/a"]
    assert selection.omissions == {"p/b": "Not run: p/b, p/b.part. This teesim has no design gone."}
