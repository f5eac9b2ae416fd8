"""The audit shows what each design stops, and a flaw in just the rows that it opens."""

import functools
import json
import re
import shutil
from dataclasses import replace

import pytest

import teesim
from teesim.common.sources import ROOT, catalogue
from teesim.workflows.audit.matrix import attack
from teesim.workflows.audit.scenarios import SCENARIOS
from teesim.workflows.audit.setups import setups_for
from tests.support import GUESTS, cli
from tests.support.flaws import with_flaw

FLAWED, HASTY = ROOT / GUESTS / "audit/flawed", ROOT / GUESTS / "audit/hasty.c"
FLAWS = ["", "no fence in", "no fence out", "no shootdown", "shared fp", "too wide", "dead", "loop"]
FLAWS += ["trusts asids"]
PHYSICAL = {"dma-read", "dma-reads-monitor", "dma-write", "dram-read", "dram-write", "dram-replay"}
SHARED_FP = {"tee": str(FLAWED), "plugin.flaw": FLAWS.index("shared fp")}
COUNTER_TREE = {"mee.engine": "counter-tree"}
# The attacks that `none` does not let through, each with a design and the flaw that does.
SAFEGUARDS = {
    "owner_stores_after_remapping": ("dep-tee", "no fence at a transfer"),
    "thread_stores_after_remapping": ("dep-tee", "no shootdown at a transfer"),
    "flip_with_spmp_locked": ("dep-tee", "the host's SPMP locks stay"),
    "remapped_segment_number_is_reused": ("dep-tee", "a destroyed segment stays mapped"),
    "older_page_is_put_back": ("servas", "edestroy leaves the page"),
    "swapped_page_stays_mapped": ("servas", "a swapped page stays valid"),
    "swapped_page_is_replayed": ("servas", "a record is not used up"),
    "swapped_page_goes_to_heir": ("servas", "an instance has its number's tweak"),
    "shared_page_is_substituted": ("servas", "the host's user range stays"),
    "secret_is_guessed": ("servas", "guesses are free"),
    "shared_code_is_borrowed": ("servas", "images share an id"),
    "shared_vcpu_is_altered": ("zion", "no check after load"),
    "disk_reads_pool": ("zion", "the IOPMP is the host's"),
    "disk_writes_pool": ("zion", "the IOPMP is the host's"),
    "stale_after_growth": ("zion", "other harts keep their view"),
    "host_takes_vmid": ("zion", "a guest's entries outlast its exit"),
    "buffer_lies_in_enclave": ("hyperenclave", "any buffer will do"),
    "enclave_chooses_exit_target": ("hyperenclave", "any target will do"),
    "host_unseals_root_key": ("hyperenclave", "no flood"),
    "page_flags_are_altered": ("hyperenclave", "a page's flags are not measured"),
}
# Likewise, with the settings that do.
OPENINGS = {
    "shared_table_leads_to_pool": {"tee": "zion"},
    "host_takes_asid": {
        "tee": str(FLAWED),
        "plugin.flaw": FLAWS.index("trusts asids"),
        "tlb.asids": True,
    },
    "registers_after_pause": SHARED_FP,
    "registers_after_exit": SHARED_FP,
    "registers_of_next_enclave": SHARED_FP,
}
ATTACKS = list(dict.fromkeys(each for listed in SCENARIOS.values() for each in listed))


@functools.cache
def _cast(settings):
    (cast,) = setups_for(dict(settings)).values()
    return cast


def cast_with(settings):
    return _cast(tuple(settings.items()))


def flawed(tee, flaw):
    sound = cast_with({"tee": tee})
    return replace(sound, job=with_flaw(sound.job, flaw))


def outcomes(settings=None, **named):
    table = teesim.audit(settings, **named)
    return dict(zip(table["scenario"], table["outcome"], strict=True))


def breached(settings=None, **named):
    return {name for name, outcome in outcomes(settings, **named).items() if outcome == "breached"}


def test_every_built_in_design_is_audited_as_the_manual_shows():
    done = cli("audit")
    assert done.returncode == 0, done.stderr
    evidence, matrix = (
        [line.split(maxsplit=most) for line in part.splitlines()]
        for part, most in zip(done.stdout.split("\n\n"), (3, -1), strict=True)
    )
    tees = matrix[0][1:]
    assert tees == list(catalogue("configs/tees"))
    page = (ROOT / "docs/guides/audit.md").read_text().partition("## The matrix")[2]
    page = page.partition("\n## ")[0].replace("`", "")
    manual = [row.split(" | ")[:-1] for row in re.findall(r"^\| (.*) \|$", page, re.MULTILINE)]
    assert (tees, matrix[1:]) == (manual[0][1:], manual[1:])
    safe = [row[0] for row in matrix[1:] if row[1 + tees.index("none")] != "breached"]
    assert {play for name in safe for play in SCENARIOS[name]} <= {*SAFEGUARDS, *OPENINGS}
    assert [len(row) for row in evidence[1:]] == [4] * len(SCENARIOS) * len(tees)


def test_every_play_belongs_to_a_scenario():
    code = "".join(path.read_text() for path in (ROOT / "firmware/audit/plays").glob("*.c"))
    named = {each for listed in SCENARIOS.values() for each in listed if isinstance(each, str)}
    assert set(re.findall(r"^PLAY\((\w+)\)", code, re.MULTILINE)) == named


@pytest.mark.parametrize("how", ATTACKS, ids=lambda how: getattr(how, "__name__", how))
def test_every_attack_can_succeed(how):
    """A row shows only its worst."""
    if how in SAFEGUARDS:
        cast = flawed(*SAFEGUARDS[how])
        assert attack(flawed(SAFEGUARDS[how][0], None), how).outcome in ("blocked", "detected")
    else:
        cast = cast_with(OPENINGS.get(how, {"tee": "none"}))
    verdict = attack(cast, how)
    assert verdict.outcome == "breached", verdict


@pytest.mark.parametrize(
    ("tee", "play", "flaw"),
    [
        ("hyperenclave", "host_loads_saved_registers", "the host's second stage has the monitor"),
        ("hyperenclave", "enclave_loads_pinned", "a second stage has the whole pool"),
        ("servas", "dma_reads_saved_registers", "paused registers have no tweak"),
    ],
)
def test_one_safeguard_is_what_stops_an_attack(tee, play, flaw):
    seen = [attack(flawed(tee, each), play).outcome for each in (None, flaw)]
    assert seen == ["blocked", "breached"]


@pytest.mark.parametrize(
    ("tee", "play", "flaw"),
    [
        ("servas", "swapped_page_stays_mapped", "authentication fails as a page fault"),
        ("servas", "shared_code_is_borrowed", "authentication fails as a page fault"),
        ("servas", "dram_is_altered", "authentication fails as a page fault"),
        ("servas", "secret_is_guessed", "the last guess ends it for no reason"),
        ("servas", "runtime_is_altered", "an altered image fails for want of memory"),
    ],
)
def test_a_failure_of_another_kind_is_no_detection(tee, play, flaw):
    seen = [attack(flawed(tee, each), play).outcome for each in (None, flaw)]
    assert seen == ["detected", "error"]


def test_hardware_that_keeps_a_destroyed_enclaves_verdicts_is_breached(tmp_path):
    folder = shutil.copytree(ROOT / "examples/permission-table", tmp_path / "tagged")
    table = (folder / "table.cc").read_text().replace("MECHANISM(PermissionTable);", "")
    (folder / "table.cc").write_text(table + (ROOT / GUESTS / "audit/tagged.h").read_text())
    rows = ["reused-identifier", "enclave-reads-neighbour", "leftover-memory"]
    assert breached(tee=folder, scenarios=rows) == {"reused-identifier"}
    sound = outcomes({"plugin.kept_grants": 0}, tee=folder, scenarios="reused-identifier")
    assert sound == {"reused-identifier": "blocked"}


@pytest.mark.parametrize(
    ("tee", "settings", "row", "outcome"),
    [
        ("zion", {"zion.shared_table": "validated"}, "shared-table", "blocked"),
        ("zion", {"zion.shared_vcpu": False, "zion.path": "long"}, "shared-vcpu", "detected"),
        ("zion", {"iopmp.entries": 0}, "dma-read", "breached"),
        ("hyperenclave", {"iopmp.entries": 0}, "dma-write", "breached"),
        ("hyperenclave", {"mee.engine": "counter-tree"}, "dram-replay", "detected"),
        ("hyperenclave", {"mee.engine": "none"}, "page-table-bit-flip", "blocked"),
        (
            "hyperenclave",
            {"mee.engine": "none", "hyperenclave.mode": "hu"},
            "page-table-bit-flip",
            "breached",
        ),
    ],
)
def test_a_designs_settings_change_their_rows(tee, settings, row, outcome):
    assert outcomes(settings, tee=tee, scenarios=row) == {row: outcome}


@pytest.mark.parametrize(
    ("tee", "settings", "write", "replay"),
    [
        ("keystone", {"mee.engine": "xts"}, "breached", "breached"),
        ("keystone", COUNTER_TREE, "detected", "detected"),
        ("keystone", COUNTER_TREE | {"mee.checks_tags": False}, "breached", "breached"),
        ("keystone", COUNTER_TREE | {"mee.checks_counters": False}, "detected", "breached"),
        ("servas", {"mee.checks_tags": False}, "breached", "breached"),
        ("servas", {"mee.checks_counters": False}, "detected", "breached"),
    ],
)
def test_an_engine_hides_dram_and_its_checks_guard_it(tee, settings, write, replay):
    expected = {"dram-read": "blocked", "dram-write": write, "dram-replay": replay}
    assert outcomes(settings, tee=tee, scenarios=[*expected]) == expected


@pytest.mark.parametrize(("engine", "read"), [("none", "breached"), ("xts", "blocked")])
def test_a_tweak_guards_no_more_than_its_engine_can(engine, read):
    expected = {"host-reads-enclave": read, "dma-read": read, "host-writes-enclave": "breached"}
    assert outcomes({"mee.engine": engine}, tee="servas", scenarios=[*expected]) == expected


@pytest.mark.parametrize(("entries", "flip"), [(16, "blocked"), (0, "breached")])
def test_spmp_is_what_stops_a_flip_in_dep_tees_page_tables(entries, flip):
    expected = {"page-table-bit-flip": flip, "write-after-hand-over": "blocked"}
    assert outcomes({"spmp.entries": entries}, tee="dep-tee", scenarios=[*expected]) == expected


def test_dep_tee_blocks_each_attack_in_those_rows_that_applies_to_it():
    """The row would be the same if one of them found nothing to aim at."""
    (cast,) = setups_for({"tee": "dep-tee"}).values()
    for each in SCENARIOS["page-table-bit-flip"] + SCENARIOS["write-after-hand-over"]:
        of_chunks = each.endswith("after_giving")
        assert attack(cast, each).outcome == ("not-applicable" if of_chunks else "blocked"), each


def test_a_design_with_no_entry_for_a_segment_is_not_attacked_through_one():
    row = "write-after-hand-over"
    assert outcomes({"pmp.entries": 4}, tee="keystone", scenarios=row) == {row: "not-applicable"}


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
    assert {"scenario": row, "tee": "keystone", "outcome": "blocked"} in rows


def test_a_design_that_neither_scrubs_nor_revokes(tmp_path):
    folder = shutil.copytree(ROOT / "firmware/monitor/designs/coffer", tmp_path / "careless")
    shutil.copy(ROOT / "configs/tees/coffer.toml", folder / "design.toml")
    careless = ".lose = keep, .leaves_memory_unscrubbed = true"
    text = (folder / "design.c").read_text().replace(".lose = regions_remove", careless)
    keep = "static void keep(struct enclave *enclave, u64 chunk) {}\nconst struct design design"
    (folder / "design.c").write_text(text.replace("const struct design design", keep))
    opened = {"leftover-memory", "stale-tlb-after-revocation", "write-after-hand-over"}
    assert breached(tee=folder) == PHYSICAL | opened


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


def test_an_unmeasured_image_is_a_breach():
    assert breached({"runtime.verify": False}, tee="coffer", scenarios="altered-image")


def test_a_user_mode_enclave_is_attacked_from_supervisor_mode_too():
    table = teesim.audit({"runtime.port": "user"}, scenarios="enclave-reads-host").set_index("tee")
    assert (table.outcome["coffer"], table.outcome["none"]) == ("blocked", "breached")
    assert "refused" in table.evidence["coffer"] and "supervisor" in table.evidence["none"]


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
