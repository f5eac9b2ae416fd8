"""A feature adds its results from a module of its own."""

import pytest
from pydantic import ValidationError

import teesim
from teesim.jobs.report import Report
from teesim.jobs.simulation import simulate
from teesim.measure import collectors, running
from teesim.workflows.run import job_for

COLLECTOR = """
from teesim.measure.collectors import Collected

def collect(run):
    return Collected(
        counters={"mine.harts": len(run.report.pcs)},
        metrics={"mine_ipc": run.span.instructions / run.span.cycles},
    )
"""


def test_a_new_module_is_all_that_a_collector_needs(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(COLLECTOR)
    monkeypatch.setattr(collectors, "__path__", [*collectors.__path__, str(tmp_path)])
    monkeypatch.setattr(running, "_collectors", running._collectors.__wrapped__)
    result = teesim.run("micro/hello", harts=2)
    assert result.counters["mine.harts"] == 2
    assert result.metrics["mine_ipc"] == result.instructions / result.cycles


def test_a_misspelt_field_of_a_report_is_refused():
    fields = simulate(job_for({"workload": "micro/hello"})).report.model_dump()
    assert Report.model_validate(fields).checker == "active"
    fields["chekcer"] = fields.pop("checker")
    with pytest.raises(ValidationError, match="chekcer"):
        Report.model_validate(fields)
