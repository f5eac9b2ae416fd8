"""Users' own policies and designs, from outside the project."""

import re
import shutil

import pytest

import teesim
from teesim import InputError
from teesim.common.sources import ROOT
from teesim.workflows.run import job_for
from tests.backends.spike.test_engines import small_machine
from tests.support import SCATTERED, assembled, assert_engines_agree, cli, first
from tests.support.random_streams import DATA, random_stream

SMALL = {"runtime.verify": False, "memory.pool": "128MiB"}
PROBE = SMALL | SCATTERED | {"args": "10 1500"}
TABLE = ROOT / "examples/permission-table"
POLICY = '#include "monitor/core/plugin.h"\n#include "monitor/designs/coffer/policy.h"\n'
LRU = (ROOT / "teesim/workflows/templates/replacement.cc").read_text()


def probe(settings, **named):
    return teesim.run("micro/random", PROBE | settings, **named)


def written(path, text):
    path.write_text(text)
    return path


def policy_that(folder, body):
    hook = f"static void on_miss(struct miss miss) {{ {body} }}\n"
    return written(
        folder / "mine.c", POLICY + hook + "const struct policy policy = {.miss = on_miss};"
    )


@pytest.mark.parametrize(
    ("kind", "key", "counter"),
    [
        ("policy", "lpmp.policy", "policy.prefetches"),
        ("placement", "memory.placement", "placement.adjacent"),
        ("replacement", "l1d.replacement", "replacement.evictions"),
        ("tee", "tee", "bounds.entries"),
    ],
)
def test_each_starting_point_works(tmp_path, kind, key, counter):
    assert cli("new", kind, "my own", cwd=tmp_path).returncode == 0
    (path,) = tmp_path.iterdir()
    settings = {key: path, "memory.fragmentation": 0.5, "memory.pool": "512MiB", "enclaves": 2}
    result = probe(settings)
    assert (result.status, result.exit_code, result.checker) == ("ok", 0, "active"), result.reason
    assert result.counters[counter] > 0


def test_new_overwrites_nothing(tmp_path):
    mine = written(tmp_path / "mine.c", "work")
    with pytest.raises(InputError, match="exists already"):
        teesim.new("policy", tmp_path / "mine")
    assert mine.read_text() == "work"


def test_a_copy_of_a_built_in_policy_gives_its_cycles_wherever_it_lies(tmp_path):
    copy = shutil.copy(ROOT / "firmware/monitor/designs/coffer/policies/fifo.c", tmp_path)
    keys = {
        job_for({"workload": "micro/hello", "lpmp.policy": each}).key for each in (copy, "fifo")
    }
    assert len(keys) == 1


def test_a_policys_instructions_are_timed(tmp_path):
    def run(nops):
        body = f'move_to_front(miss.list, miss.region); __asm__(".rept {nops}; nop; .endr");'
        return probe({"lpmp.policy": policy_that(tmp_path, body), "lpmp.flush": "all"})

    lean, padded = run(0), run(100)
    faults = lean.counters["lpmp.faults"]
    assert padded.counters["lpmp.faults"] == faults > 500
    assert padded.instructions - lean.instructions == pytest.approx(100 * faults, rel=0.05)
    assert padded.phases["run"] - lean.phases["run"] > 40 * faults


def test_own_settings_are_swept_and_an_edit_reruns_only_its_own_points(tmp_path):
    header = written(tmp_path / "step.h", "#define STEP 1\n")
    mine = policy_that(
        tmp_path, "move_to_front(miss.list, miss.region); steps.value += STEP * size;"
    )
    declarations = (
        '#include "step.h"\n/* SETTING(old, 1, 0, 1, "Gone"); */\n'
        'SETTING(size, 1, 1, 0x1000,\n        "Any; with // in it");\nCOUNTER(steps, "my.steps");\n'
    )
    text = mine.read_text().replace(POLICY, POLICY + declarations)
    mine.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    study = {
        "set": PROBE | {"workload": "micro/random"},
        "axes": {"lpmp.policy": ["mru", mine], "plugin.size": [1, "2k"]},
    }

    def sweep():
        table = teesim.sweep(study, tmp_path / "out", jobs=1)
        return list(table["host_seconds"]), list(table["my.steps"] / table["lpmp.faults"])[2:]

    before, steps = sweep()
    assert before[0] == before[1] and steps == [1, 2000]
    header.write_text("#define STEP 3\n")
    after, steps = sweep()
    assert after[:2] == before[:2] and steps == [3, 6000]


@pytest.mark.parametrize(
    ("line", "settings", "message"),
    [
        ('SETTING(depth, 2, 0, 8, "");', {"plugin.depth": 9}, "plugin.depth: .* from 0 to 8"),
        ('SETTING(depth, 2, 0, 8, "");', {"plugin.dept": 1}, "did you mean 'plugin.depth'"),
        ('SETTING(depth, 9, 0, 8, "");', {}, r"mine\.c:3: the default of depth"),
        ('SETTING(depth, 1 << 2, 0, 8, "");', {}, r"mine\.c:3: .*plain whole numbers"),
        ('COUNTER(sum, "=1+1");', {}, r"mine\.c:3: write COUNTER"),
        ("int lacks_a_semicolon", {}, r"(?s)lpmp\.policy=.*mine\.c:3:\d+: error: expected ';'"),
        ("", {}, r"(?s)lpmp\.policy=.*undefined .*symbol: policy"),
    ],
)
def test_a_mistake_is_named(tmp_path, line, settings, message):
    with pytest.raises(InputError, match=message):
        probe({"lpmp.policy": written(tmp_path / "mine.c", POLICY + line)} | settings)


def test_the_wrong_kind_of_file_is_refused(tmp_path):
    mine = written(tmp_path / "mine.c", "")
    for key, message in [("tee", "not a folder"), ("l2.replacement", r"not a \.cc")]:
        with pytest.raises(InputError, match=message):
            probe({key: mine})
    with pytest.raises(InputError, match="there is no"):
        probe({"lpmp.policy": tmp_path / "lost.c"})


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("*(volatile int *)0x70 = 1;", "error", "the monitor took a store access fault"),
        ("for (volatile u64 count = 0;; count++) {}", "limit", "no progress"),
    ],
)
def test_a_policy_that_crashes_or_livelocks_is_stopped_and_named(tmp_path, body, status, words):
    mine = policy_that(tmp_path, body)
    result = probe({"lpmp.policy": mine, "limit.stuck": "20ms", "limit.seconds": 1})
    assert result.status == status and words in result.reason and str(mine) in result.reason


@pytest.mark.parametrize(
    "case",
    first(
        3,
        [
            ("static int *lost; *lost = 1;", r"on 0x0 at pc \w+ \(.*mine\.c:4\)"),
            ("*(int *)0 = 1;", r"on 0x0 at pc \w+ \(.*mine\.c:4\)"),
            ("assert(!miss.list);", r"mine\.c:4: assertion failed: !miss\.list"),
            ('static u64 none; if ((u64)miss.region / none) __asm__("nop");', r"\(.*mine\.c:4\)"),
            ("static void (*hook)(void); hook();", "at pc 0x0"),
            ("u64 turn = (u64)miss.list * 2; while (turn != 1) turn += 2;", "no progress"),
        ],
    ),
)
def test_undefined_behaviour_in_a_policy_is_not_compiled_away(tmp_path, case):
    body, words = case
    mine = policy_that(tmp_path, body)
    mine.write_text("#include <assert.h>\n" + mine.read_text())
    result = probe({"lpmp.policy": mine, "limit.stuck": "20ms", "limit.seconds": 1})
    assert re.search(words, result.reason), result.reason


def test_a_design_that_never_serves_a_fault_is_stopped(tmp_path):
    text = (ROOT / "teesim/workflows/templates/tee/design.c").read_text()
    mine = teesim.new("tee", tmp_path / "mine")
    fault = (
        "static enum verdict fault(struct enclave *, struct fault) { entries.value++; return 0; }"
    )
    text = text.replace(
        "const struct design design = {", fault + "const struct design design = {.fault = fault,"
    )
    written(mine / "design.c", text.replace("base, region_size()})", "base, 4096})"))
    settings = {"tee": mine, "plugin.region_chunks": 16, "limit.stuck": "20ms", "limit.seconds": 1}
    assert "no progress" in probe(settings).reason


def test_a_placement_cannot_give_a_chunk_twice(tmp_path):
    code = """#include "monitor/core/placement.h"
        static u64 next(const struct enclave *enclave, bool apart) { return enclave->newest_chunk; }
        const struct placement placement = {.next = next};"""
    result = probe({"memory.placement": written(tmp_path / "twice.c", code)})
    assert result.status == "error" and "twice.c" in result.reason and "not free" in result.reason


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """Each way to fail, in one library."""
    failures = """if (fault == 1) *(volatile int *)(time & 0xff0) = 0;
        while (fault == 2) asm("");
        if (fault == 3) return 99;
        if (fault == 4) last_use.at(1 << 30);
        if (fault == 6) evictions += last_use[1 << 30].size();
        ++evictions;"""
    text = LRU.replace("++evictions;", failures).replace(
        "COUNTER(", 'SETTING(fault, 0, 0, 6, "");\nCOUNTER('
    )
    text = text.replace("(shape.ways)) {}", "(shape.ways)) { if (fault == 5) abort(); }")
    return written(tmp_path_factory.mktemp("faulty") / "faulty.cc", text)


@pytest.mark.parametrize(
    ("fault", "words"),
    [(1, "crashed"), (2, "did not return"), (3, "lacks: 99"), (4, "threw an exception")],
)
def test_a_replacement_policy_that_fails_is_stopped_and_named(faulty, fault, words):
    result = probe({"l1d.replacement": faulty, "plugin.fault": fault})
    assert result.status == "error" and words in result.reason
    assert result.reason.startswith(f"l1d.replacement={faulty} ")


@pytest.mark.parametrize("fault", [1, 6])
def test_a_crash_is_traced_to_the_plugins_own_line(faulty, fault):
    """The second ends in the C library, by way of an assertion in std::vector."""
    line = faulty.read_text().partition(f"if (fault == {fault})")[0].count("\n") + 1
    reason = probe({"l1d.replacement": faulty, "plugin.fault": fault}).reason
    assert f" crashed at faulty.cc:{line}: " in reason


def test_one_that_fails_as_it_is_built_is_named(faulty):
    with pytest.raises(InputError, match=r"l2\.replacement=.*faulty\.cc crashed"):
        probe({"l2.replacement": faulty, "plugin.fault": 5})


def test_lru_misses_on_every_line_of_a_loop_one_too_long(tmp_path):
    """Five lines take turns in a set of four. With cold fills, three of them stay."""
    loop = "li a0, 1000; li a2, 8192; 1: li a1, 0x80100000\n.rept 5\nld t0, (a1); add a1, a1, a2\n"
    firmware = assembled(tmp_path, loop + ".endr\naddi a0, a0, -1; bnez a0, 1b; exit 0")
    cache = {"l1d.size": "32KiB", "l1d.ways": 4, "l1d.prefetch_lines": 0}
    cache["l1d.replacement"] = teesim.new("replacement", tmp_path / "lru")
    lru, cold = (teesim.exec(firmware, cache | {"plugin.cold_fills": each}) for each in (0, 1))
    assert lru.counters["l1d.misses"] == pytest.approx(5000, abs=5)
    assert cold.counters["l1d.misses"] == pytest.approx(2000, abs=10)


@pytest.mark.parametrize("seed", range(6))
def test_the_engines_agree_under_a_policy_that_counts_every_hit(tmp_path, seed):
    text = LRU.replace("[use.way] = ++time; }", "[use.way] += ++time % 5; }")
    assert text != LRU and "return false;" in text
    parts = ["l1d", "l2", "dtlb", "l2tlb"]
    if seed % 2:  # or else a policy for fetches would leave only the reference engine
        text, parts = text.replace("return false;", "return true;"), [*parts, "l1i", "itlb"]
    mine = written(tmp_path / "counting.cc", text)
    everywhere = {f"{name}.replacement": mine for name in parts}
    settings = {"firmware": assembled(tmp_path, random_stream(seed)), "limit.instructions": "5M"}
    report = assert_engines_agree(settings | small_machine(seed) | everywhere, [DATA], "asleep")
    assert report.whole.counters["replacement.evictions"] > 100


def test_the_permission_table_takes_no_faults_and_pays_at_refills():
    def run(settings):
        result = probe({"tee": TABLE, "dtlb.entries": 2} | settings)
        assert (result.status, result.exit_code, result.checker) == ("ok", 0, "active")
        return result

    plain, slow, cached = map(run, [{}, {"plugin.check_cycles": 101}, {"plugin.cached_words": 64}])
    lookups = plain.counters["table.lookups"]
    assert plain.counters["lpmp.faults"] == 0 and lookups > plain.counters["dtlb.misses"] > 500
    assert slow.breakdown["tlb"] - plain.breakdown["tlb"] == pytest.approx(100 * lookups, rel=0.02)
    assert cached.counters["table.reads"] < plain.counters["table.reads"] / 10
    bits = [each.counters["mechanism.storage_bits"] for each in (plain, cached)]
    assert bits == [320, 320 + 64 * 118]


@pytest.mark.parametrize(
    "settings",
    [
        {"harts": 2, "memory.reclaim": "64MiB", "memory.reclaim_at": "1ms", "args": "4 20000"},
        {"pmp.cached_in_tlb": False, "runtime.port": "user", "platform": "boom"},
        {"runtime.pages": "4KiB", "memory.chunk": "64KiB", "plugin.cached_words": 2},
    ],
)
def test_the_engines_agree_under_the_permission_table(settings):
    turns = {"enclaves": 2, "scheduler.tick": "200us", "scheduler.slice": 1, "args": "4 500"}
    report = assert_engines_agree(
        PROBE | turns | {"workload": "micro/random", "tee": TABLE} | settings
    )
    assert report.exit_code == 0 and not report.violation
