"""The audit shows what each design stops, and a flaw in just the rows that it opens."""

import json
import re
import runpy
import shutil

import pytest

import teesim
from teesim.common.sources import ROOT, catalogue
from teesim.settings.declarations import SETTINGS
from teesim.workflows.audit.scenarios import SCENARIOS
from tests.support import GUESTS, cli
from tests.support.audits import PHYSICAL, breached, outcome_of, outcomes, without_and_with_flaw

TEES = list(catalogue("configs/tees"))
FLAWED = ROOT / GUESTS / "audit/flawed"
FLAWS = ["", "no fence in", "no fence out", "no shootdown", "shared fp", "too wide", "dead", "loop"]
FLAWS += ["trusts asids"]
SHARED_FP = {"tee": str(FLAWED), "plugin.flaw": FLAWS.index("shared fp")}
COUNTER_TREE = {"mee.engine": "counter-tree"}
# The attacks that `none` does not let through, each with the settings that do.
OPENINGS = {
    "host_takes_asid": {
        "tee": str(FLAWED),
        "plugin.flaw": FLAWS.index("trusts asids"),
        "tlb.asids": True,
    },
    "registers_after_pause": SHARED_FP,
    "registers_after_exit": SHARED_FP,
    "registers_of_next_enclave": SHARED_FP,
}
# Likewise, from the designs' own tests: the design, the attack, and a flaw or some settings.
DESIGNS_OPENINGS = [
    (file.parent.name, how, opening)
    for file in sorted(ROOT.glob("tests/designs/*/openings.py"))
    for how, opening in runpy.run_path(str(file))["OPENINGS"].items()
]
ATTACKS = list(dict.fromkeys(each for listed in SCENARIOS.values() for each in listed))


def cells(table):
    return {
        (row[0], tee): outcome
        for row in table[1:]
        for tee, outcome in zip(table[0][1:], row[1:], strict=True)
    }


def test_every_built_in_design_is_audited_as_the_manual_shows():
    done = cli("audit")
    assert done.returncode == 0, done.stderr
    evidence, matrix = (
        [line.split(maxsplit=most) for line in part.splitlines()]
        for part, most in zip(done.stdout.split("\n\n"), (3, -1), strict=True)
    )
    tees = matrix[0][1:]
    assert tees == TEES
    page = (ROOT / "docs/guides/audit.md").read_text().partition("## The matrix")[2]
    page = page.partition("\n## ")[0].replace("`", "")
    manual = [row.split(" | ")[:-1] for row in re.findall(r"^\| (.*) \|$", page, re.MULTILINE)]
    assert [row[0] for row in matrix] == ["scenario", *SCENARIOS]
    found, promised = cells(matrix), cells(manual)
    in_both = [cell for cell in promised if cell in found]
    assert in_both and [found[cell] for cell in in_both] == [promised[cell] for cell in in_both]
    assert {tee for _, tee in in_both} == set(tees) & set(manual[0])
    assert [len(row) for row in evidence[1:]] == [4] * len(SCENARIOS) * len(tees)


def test_every_attack_belongs_to_a_scenario():
    code = "".join(path.read_text() for path in (ROOT / "firmware/audit").rglob("*.c"))
    named = {each for each in ATTACKS if isinstance(each, str)}
    assert set(re.findall(r"^(?:DESIGN_)?ATTACK\((\w+)", code, re.MULTILINE)) == named


@pytest.mark.parametrize(
    "how",
    [each for each in ATTACKS if each not in {how for _, how, _ in DESIGNS_OPENINGS}],
    ids=lambda how: getattr(how, "__name__", how),
)
def test_every_attack_can_succeed(how):
    """A row shows only its worst."""
    seen = outcome_of(how, OPENINGS.get(how, {"tee": "none"}))
    if seen != "breached" and {outcome_of(how, {"tee": tee}) for tee in TEES} == {"not-applicable"}:
        pytest.skip("no design here has what it aims at")
    assert seen == "breached"


@pytest.mark.parametrize(("tee", "how", "opening"), DESIGNS_OPENINGS, ids=str)
def test_every_other_attack_succeeds_where_a_design_opens_it(tee, how, opening):
    if isinstance(opening, dict):
        assert outcome_of(how, {"tee": tee} | opening) == "breached"
    else:
        sound, flawed = without_and_with_flaw(how, tee, opening)
        assert sound in ("blocked", "detected") and flawed == "breached"


@pytest.mark.parametrize(
    ("settings", "write", "replay"),
    [
        ({"mee.engine": "xts"}, "breached", "breached"),
        (COUNTER_TREE, "detected", "detected"),
        (COUNTER_TREE | {"mee.checks_tags": False}, "breached", "breached"),
        (COUNTER_TREE | {"mee.checks_counters": False}, "detected", "breached"),
    ],
)
def test_an_engine_hides_dram_and_its_checks_guard_it(settings, write, replay):
    expected = {"dram-read": "blocked", "dram-write": write, "dram-replay": replay}
    assert outcomes(settings, tee=FLAWED, scenarios=[*expected]) == expected


def test_an_unmeasured_image_is_a_breach():
    assert breached({"runtime.verify": False}, tee=FLAWED, scenarios="altered-image")


def test_hardware_that_keeps_a_destroyed_enclaves_verdicts_is_breached(tmp_path):
    folder = shutil.copytree(ROOT / "examples/permission-table", tmp_path / "tagged")
    table = (folder / "table.cc").read_text().replace("MECHANISM(PermissionTable);", "")
    (folder / "table.cc").write_text(table + (ROOT / GUESTS / "audit/tagged.h").read_text())
    rows = ["reused-identifier", "enclave-reads-neighbour", "leftover-memory"]
    assert breached(tee=folder, scenarios=rows) == {"reused-identifier"}
    sound = outcomes({"plugin.kept_grants": 0}, tee=folder, scenarios="reused-identifier")
    assert sound == {"reused-identifier": "blocked"}


@pytest.mark.parametrize(
    ("flaw", "row"),
    [
        ("no fence in", "stale-tlb-after-switch"),
        ("no fence out", "stale-tlb-after-switch"),
        ("no shootdown", "stale-tlb-after-revocation"),
        ("no shootdown", "host-reads-enclave"),
        ("shared fp", "leftover-registers"),
        ("too wide", "enclave-reads-neighbour"),
    ],
)
def test_a_flaw_turns_its_row(flaw, row):
    for number, outcome in (0, "blocked"), (FLAWS.index(flaw), "breached"):
        assert outcomes({"plugin.flaw": number}, tee=FLAWED, scenarios=row) == {row: outcome}


def test_an_iopmp_and_a_cipher_change_the_physical_rows():
    guarded = outcomes({"plugin.iopmp": 1, "plugin.key": 77}, tee=FLAWED, scenarios=[*PHYSICAL])
    still_open = ["dram-write", "dram-replay", "dma-reads-monitor"]  # only the pool is guarded
    assert guarded == dict.fromkeys(PHYSICAL, "blocked") | dict.fromkeys(still_open, "breached")


def test_a_user_mode_enclave_is_attacked_from_supervisor_mode_too():
    table = teesim.audit({"runtime.port": "user"}, scenarios="enclave-reads-host").set_index("tee")
    default = SETTINGS["tee"].default
    assert (table.outcome[default], table.outcome["none"]) == ("blocked", "breached")
    assert "refused" in table.evidence[default] and "supervisor" in table.evidence["none"]


def test_where_no_enclave_can_run_nothing_is_blocked():
    done = cli("audit", "--json", "--tee", FLAWED, "--set", f"plugin.flaw={FLAWS.index('dead')}")
    known = [row["outcome"] for row in json.loads(done.stdout)]
    assert (done.returncode, set(known)) == (1, {"not-applicable"})
    assert f"{len(SCENARIOS) - len(known)} of {len(SCENARIOS)} outcomes are unknown" in done.stderr
    assert "as it started" in done.stderr


@pytest.mark.parametrize(
    ("settings", "reason"),
    [({"plugin.flaw": FLAWS.index("loop")}, "limit"), ({"pmp.entries": 3}, "for only 1 enclaves")],
)
def test_an_attack_that_does_not_finish_is_an_error(settings, reason):
    with pytest.raises(teesim.AuditError, match=f"enclave-reads-monitor under .*{reason}"):
        teesim.audit(settings, tee=FLAWED, scenarios="enclave-reads-monitor")


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ({"scenarios": "dma-raed"}, "did you mean 'dma-read'"),
        ({"workload": "rv8/aes"}, "workload: an audit decides that itself"),
        ({"settings": {"plugin.depth": 2}}, "unknown setting 'plugin.depth'"),
    ],
)
def test_wrong_input_is_named(named, message):
    with pytest.raises(teesim.InputError, match=message):
        teesim.audit(**named)
