"""The model against the cores' RTL."""

import pandas as pd
import pytest

import teesim
from teesim.analysis.validation.accuracy.page import overview
from teesim.analysis.validation.rtl.pairs import UNSEEN, compare
from teesim.analysis.validation.rtl.parts import Part
from teesim.common.sources import catalogue
from teesim.experiments.experiment import load_experiment


def verdicts(table):
    return {row["id"].rpartition("/")[2]: row["verdict"] for row in Part(UNSEEN).judge(table)}


@pytest.mark.needs("verilator")
def test_an_enclave_on_rocket_agrees_with_the_model_until_a_cost_is_made_wrong(tmp_path):
    one = {"platform": "rocket", "tee": "coffer", "memory.fragmentation": 1}
    one |= {"workload": "unseen/allocation", "memory.chunk": "4KiB"}
    teesim.reproduce(UNSEEN, tmp_path, settings=one)
    table = teesim.load(tmp_path)
    assert verdicts(table)["worst"] == "agrees" and table["lpmp.faults"].min() > 10
    assert "unseen/allocation" in (tmp_path / "accuracy.md").read_text(encoding="utf-8")

    settings = load_experiment(catalogue("configs/experiments")[UNSEEN]).settings_at(one)
    wrong = teesim.run(settings.pop("workload"), settings | {"l1d.miss_cycles": 90})
    table.loc[table["backend"] == "spike", "cycles"] = wrong.cycles
    assert verdicts(table)["worst"] == verdicts(table)["mean"] == "differs"


def table_of(*runs, experiment=UNSEEN, **more):
    """Each run has a design, and its cycles and faults on the RTL and on Spike."""
    fixed = {"experiment": experiment, "platform": "rocket", "workload": "w"}
    fixed |= {"status": "ok", "exit_code": 0} | more
    return pd.DataFrame(
        fixed | {"tee": tee, "backend": backend, "cycles": cycles, "lpmp.faults": faults}
        for tee, *sides in runs
        for backend, (cycles, faults) in zip(("rtl", "spike"), sides, strict=True)
    )


@pytest.mark.parametrize(
    ("rtl", "spike", "differing"),
    [
        ((1500, 1000), (1540, 1009), set()),
        ((1500, 1000), (1560, 1000), {"overhead"}),
        ((1010, 1000), (1019, 989), {"faults"}),
        ((1010, 1000), (1021, 1000), {"overhead"}),
        ((9000, 1000), (8300, 1000), {"mean"}),
        ((9000, 1000), (8000, 1000), {"mean", "worst", "overhead"}),
    ],
)
def test_each_target_has_its_own_tolerance(rtl, spike, differing):
    found = verdicts(table_of(("none", (1000, 0), (1000, 0)), ("some", rtl, spike)))
    assert len(found) == 4 and {name for name in found if found[name] == "differs"} == differing


def test_no_target_is_judged_while_a_run_has_failed():
    table = table_of(("none", (1000, 0), (1000, 0)), ("some", (1000, 5), (1000, 5)))
    table.loc[2, "status"] = "limit"
    assert verdicts(table) == {}


def test_the_overview_keeps_what_a_fit_used_apart():
    kernels = table_of(("none", (1, 0), (1, 0)), experiment="validation/rtl-kernels")
    fitted = table_of(("none", (100, 0), (150, 0)), experiment="validation/rtl-fitted")
    unseen = table_of(("none", (100, 0), (98, 0)))
    table = pd.concat([kernels.assign(**{"traps/ecall": [100, 104]}), fitted, unseen])
    assert overview({"RTL": compare(table)}) == (
        ["Kind of cost", "`rocket`, RTL"],
        [["programs", "2.0% (1)"], ["traps", "4.0%\\* (1)"]],
    )
