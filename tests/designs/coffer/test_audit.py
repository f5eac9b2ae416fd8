"""What the audit finds under COFFER, and under a user's policy for it."""

import json
import shutil

import pytest

from teesim.common.sources import ROOT
from tests.support import cli
from tests.support.audits import PHYSICAL, breached

HASTY = ROOT / "tests/designs/coffer/guests/hasty.c"


def test_a_policy_that_does_not_fence_is_breached_where_tlbs_keep_verdicts():
    hasty, row = {"lpmp.policy": HASTY, "plugin.shortcut": 1}, "stale-tlb-after-switch"
    assert breached(hasty, tee="coffer") == PHYSICAL | {row, "reused-identifier"}
    assert not breached(hasty | {"pmp.cached_in_tlb": False}, tee="coffer", scenarios=row)


@pytest.mark.thorough
def test_a_policy_is_made_to_evict_and_leaves_the_other_designs_alone():
    row = "enclave-reads-neighbour"
    settings = ["--set", f"lpmp.policy={HASTY}", "--set", "plugin.shortcut=2"]
    rows = json.loads(cli("audit", "--json", "--scenario", row, *settings).stdout)
    assert {"scenario": row, "tee": "coffer", "outcome": "breached"} in rows
    assert {each["tee"] for each in rows if each["outcome"] == "breached"} == {"coffer", "none"}


def test_a_design_that_neither_scrubs_nor_revokes(tmp_path):
    folder = shutil.copytree(ROOT / "firmware/monitor/designs/coffer", tmp_path / "careless")
    shutil.copy(ROOT / "configs/tees/coffer.toml", folder / "design.toml")
    careless = ".lose = keep, .leaves_memory_unscrubbed = true"
    text = (folder / "design.c").read_text().replace(".lose = regions_remove", careless)
    keep = "static void keep(struct enclave *enclave, u64 chunk) {}\nconst struct design design"
    (folder / "design.c").write_text(text.replace("const struct design design", keep))
    opened = {"leftover-memory", "stale-tlb-after-revocation", "write-after-hand-over"}
    assert breached(tee=folder) == PHYSICAL | opened
