"""The model against silicon, and the page that reports it."""

import pandas as pd
import pytest

import teesim
from teesim.analysis.validation.silicon.measurements import SERIES, compare
from teesim.analysis.validation.silicon.parts import Part
from teesim.common.sources import ROOT
from tests.support import cli


def test_the_pipeline_meets_its_target_and_the_manual_is_current(tmp_path):
    assert cli("reproduce", "validation/pipeline", "--out", tmp_path).returncode == 0
    assert list(pd.read_csv(tmp_path / "claims.csv")["verdict"]) == ["agrees"]
    assert (tmp_path / "validation-pipeline.png").stat().st_size > 10_000
    fresh = (tmp_path / "accuracy.md").read_text(encoding="utf-8")
    manual = (ROOT / "docs/validation/accuracy.md").read_text(encoding="utf-8")
    assert fresh.partition("## Fitted values")[2] in manual, "run `make accuracy`"


@pytest.mark.parametrize(("name", "count"), [("latency", 2), ("bandwidth", 2), ("traps", 4)])
@pytest.mark.thorough
def test_memory_and_traps_meet_their_targets(tmp_path, name, count):
    fewer = {"args": "40000"} if name == "latency" else None
    claims = teesim.reproduce(f"validation/{name}", tmp_path, settings=fewer)
    assert list(claims["verdict"]) == ["agrees"] * count


def rv8_table(factor, **changes):
    """As if every program took `factor` times as long as on the board."""
    fixed = {"experiment": "validation/rv8", "status": "ok", "exit_code": 0, "scale": "paper"}
    fixed |= {"cycles": 2e9, "seconds": 1}
    times = SERIES["Unmatched, RV8"].points
    return pd.DataFrame(
        fixed | {"workload": name, "phases.run": 2e9 * factor * seconds} | changes
        for name, seconds in times.items()
    )


def test_an_error_is_judged_by_its_size_in_either_direction():
    assert list(compare(rv8_table(1.1))["error"]) == pytest.approx([0.1] * 8)
    verdicts = [Part("validation/rv8").judge(rv8_table(factor)) for factor in (0.9, 0.8, 1.2)]
    assert [rows[0]["verdict"] for rows in verdicts] == ["agrees", "differs", "differs"]


def test_a_target_is_not_judged_on_other_sizes_or_on_part_of_its_points():
    for table in (rv8_table(1, scale="quick"), rv8_table(1, status="limit"), rv8_table(1)[1:]):
        assert Part("validation/rv8").judge(table) == []
