"""The memory encryption engines, against what their settings imply."""

import functools
import random
import re
from dataclasses import replace

import pytest

import teesim
from teesim.jobs.simulation import simulate
from teesim.workflows.run import job_for
from tests.backends.spike.test_engines import small_machine
from tests.models.test_timing import OUT_OF_ORDER, PLAIN
from tests.settings.test_settings import resolved
from tests.support import assembled, assert_engines_agree, bare_metal, first, parse
from tests.support.random_streams import DATA as STREAM_DATA
from tests.support.random_streams import random_stream

MONITOR, HOST, POOL = 0x81000000, 0x83000000, 0x100000000
LINES, MISS, AUTHENTICATION = 4096, 100, 16
XTS, COUNTERS, TEC = ({"mee.engine": name} for name in ("xts", "counter-tree", "tec-tree"))
TEN_LEVELS = TEC | {"mee.region": "256MiB"}
THROUGH = {"l1d.write_through": True, "l1d.store_buffer": 16}
LOAD, STORE = "ld t0, (a1)", "sd a1, (a1)"


@pytest.fixture(scope="module")
def stream(tmp_path_factory):
    """Runs `body` on line after line, and gives the result with the cycles of each."""

    @functools.cache
    def firmware(body, base, passes):
        code = f"""csrr a4, mcycle; li a3, {passes}; csrr a5, mhartid; slli a5, a5, 20
                   2: li a1, {base}; add a1, a1, a5; li a2, {LINES}
                   1: {body}; addi a1, a1, 64; addi a2, a2, -1; bnez a2, 1b
                   addi a3, a3, -1; bnez a3, 2b; fence; csrr a0, mcycle; sub a0, a0, a4
                   slli a0, a0, 1; ori a0, a0, 1; sd a0, tohost, t1; j ."""
        return assembled(tmp_path_factory.mktemp("stream"), code)

    def run(body, settings, base=MONITOR, passes=1):
        result = teesim.exec(firmware(body, base, passes), PLAIN | settings)
        assert result.status == "ok", result.reason
        return result, result.exit_code / LINES / passes

    return run


def each_line(result, counter):
    return pytest.approx(result.counters[counter] / LINES, abs=0.02)


@pytest.mark.parametrize(
    ("settings", "added"),
    [
        ({}, 0),
        # The address is enciphered behind DRAM's latency, as far as that goes.
        (XTS, 10),
        (XTS | {"mee.start_rounds": 130, "mee.tweak_cycles": 7}, 30 + 10 + 7),
        (XTS | {"mee.word": 16, "mee.rounds": 14, "mee.rounds_per_cycle": 4}, 4 * 4),
        # One line in 8 lacks its counter and waits for its pad. There is a node for every 7.
        (COUNTERS | {"mee.cores": 1}, 4 + 10 / 8 + 14 / 7),
        (COUNTERS | {"mee.cores": 2, "mee.arity": 4}, 4 + 10 / 4 + 14 / 2 / 3),
        # A line takes 24 cycles, and a node 16. A new line lacks 1 + 1/4 + 1/16 ... counters.
        (TEC | {"mee.cache_ways": 4}, 24 + 16 * 4 / 3),
        (TEC | {"mee.cache_ways": 4, "mee.arity": 8}, 24 + 24 * 8 / 7),
        (TEN_LEVELS | {"mee.cache_entries": 1, "mee.tweak_cycles": 4}, 28 + 10 * 20),
    ],
)
def test_what_an_engine_adds_to_a_miss(stream, settings, added):
    assert stream(LOAD, settings)[1] == pytest.approx(MISS + 3 + added, abs=0.4)


def test_metadata_is_read_from_dram_and_its_hit_rate_is_reported(stream):
    result, _ = stream(LOAD, COUNTERS)
    nodes, tags = 1 / 7, 1 / 8
    assert nodes + tags == each_line(result, "mee.metadata_reads")
    assert 1 + nodes + tags == each_line(result, "dram.reads")
    hit_rate = result.metrics["mee.metadata_hit_percent"] / 100
    assert hit_rate == pytest.approx(1 - (nodes + tags) / (2 + nodes), abs=0.01)


def test_a_counter_tree_writes_metadata_only_when_it_leaves_the_cache(stream):
    roomy, _ = stream(STORE, COUNTERS | THROUGH | {"mee.cache_entries": 4096})
    assert roomy.counters["mee.metadata_writes"] == 0
    small, _ = stream(STORE, COUNTERS | THROUGH | {"mee.cache_entries": 32, "mee.cache_ways": 32})
    assert each_line(small, "mee.metadata_writes") == 1 / 7 + 1 / 8
    assert each_line(small, "dram.writes") == 1 + 1 / 7 + 1 / 8


@pytest.mark.parametrize(
    ("settings", "levels", "cycles"),
    [
        ({}, 10, 10 * 16 + 24),
        ({"mee.roots": 1024, "mee.cores": 2}, 6, (6 * 16 + 24) / 2),
        ({"dram.bandwidth": "1GB/s"}, 10, 2 * (10 * 40 + 72)),
    ],
)
def test_a_tec_tree_reads_and_writes_a_whole_path_for_each_store(stream, settings, levels, cycles):
    result, each = stream(STORE, TEN_LEVELS | THROUGH | settings)
    assert each == pytest.approx(cycles, rel=0.02)
    assert result.counters["mee.levels"] == levels
    assert levels + 1 == each_line(result, "dram.reads")
    assert levels + 1 == each_line(result, "dram.writes")


def test_only_part_of_a_line_has_to_be_read_before_it_is_written(stream):
    assert each_line(stream(STORE, XTS | THROUGH)[0], "dram.reads") == 1
    gathered = XTS | THROUGH | {"l2.size": "16KiB"}
    for always in (False, True):
        counters = stream(STORE, gathered | {"mee.read_before_write": always})[0].counters
        assert counters["mee.writes"] > 0.9 * LINES
        assert counters["mee.read_modify_writes"] == always * counters["mee.writes"]
        assert counters["dram.reads"] - counters["mee.reads"] == always * counters["mee.writes"]


def test_the_write_queue_lets_writes_overlap(stream):
    one_store = XTS | THROUGH | {"l1d.store_buffer": 1, "mee.tweak_cycles": 200, "mee.cores": 64}
    write = MISS + 210 + 220
    assert stream(STORE, one_store | {"mee.write_queue": 0})[1] == pytest.approx(
        write + MISS, abs=2
    )
    assert stream(STORE, one_store | {"mee.write_queue": 2})[1] == pytest.approx(write / 2, abs=2)


@pytest.mark.parametrize(("cores", "harts"), [(1, 1), (2, 1), (1, 3)])
def test_cipher_cores_bound_the_rate_of_misses_in_any_order(stream, cores, harts):
    _, each = stream(LOAD, OUT_OF_ORDER | XTS | {"mee.cores": cores, "harts": harts})
    assert each == pytest.approx(harts * 20 / cores, rel=0.03)


@pytest.mark.parametrize(
    ("settings", "levels", "overhead"),
    [
        (XTS, None, 0),
        (COUNTERS | {"mee.region": "128MiB"}, 4, 1 / 8 + 1 / 7),
        (TEC, 13, 1 / 8 + 40 / 64 / 3),
        (TEC | {"memory.pool": "64MiB", "mee.bypass": True}, 10, 1 / 8 + 40 / 64 / 3),
    ],
)
def test_depth_and_storage_follow_the_protected_size(stream, settings, levels, overhead):
    result, _ = stream(LOAD, settings)
    assert result.counters.get("mee.levels") == levels
    assert result.metrics["mee.storage_overhead_percent"] == pytest.approx(100 * overhead, abs=0.01)


@pytest.mark.parametrize(("base", "protected"), [(MONITOR, True), (HOST, False), (POOL, True)])
def test_only_the_hosts_ram_bypasses_the_engine(stream, base, protected):
    result, each = stream(LOAD, XTS | {"mee.bypass": True}, base)
    assert each == pytest.approx(MISS + 3 + 10 * protected, abs=0.4)
    assert result.counters["mee.bypassed"] == (0 if protected else LINES)


def test_under_rvas_the_tweak_decides_what_bypasses(stream):
    in_machine_range = 1 << 40 | 4 << 45 | 7 << 48
    retag = f"csrwi 0x7d9, 1; li t0, {in_machine_range}; csrw 0x7cf, t0; {STORE}; csrw 0x7cf, zero"
    settings = XTS | THROUGH | {"mee.bypass": True, "rvas.enabled": True}
    assert stream(STORE, settings, POOL)[0].counters["mee.bypassed"] == LINES
    assert stream(retag, settings, HOST)[0].counters["mee.bypassed"] == 0


def test_a_bounded_region_pages_only_what_does_not_fit(stream):
    def run(pages, fault_cycles=0):
        bounds = {"mee.region": pages * 4096, "mee.fault_cycles": fault_cycles}
        return stream(LOAD, XTS | bounds, passes=2)

    roomy, unpaged = run(pages=66)
    assert roomy.counters["mee.page_outs"] == 0
    tight, paged = run(pages=32)
    counters = tight.counters
    assert counters["mee.page_ins"] == pytest.approx(64, abs=1)
    assert counters["mee.page_outs"] == pytest.approx(32 + 64, abs=3)
    moves = counters["mee.page_ins"] + counters["mee.page_outs"]
    assert counters["dram.writes"] == 64 * moves
    # A move waits for DRAM, and then the cores take 20 / 4 cycles a line, and two passes to drain.
    assert (paged - unpaged) * 2 * LINES / moves == pytest.approx(MISS + 64 * 5 + 30, rel=0.03)
    slower = run(pages=32, fault_cycles=1000)[1]
    assert (slower - paged) * 2 * LINES == pytest.approx(1000 * counters["mee.page_outs"], rel=0.02)


def test_a_sweep_of_the_tweak_moves_only_a_program_that_reaches_memory(tmp_path):
    experiment = {
        "metric": "read_cycles",
        "set": TEC | {"workload": "micro/chase", "tee": "none", "param.operations": 100_000},
        "axes": {"param.buffer": ["8KiB", "4MiB"], "mee.tweak_cycles": [20, 40]},
        "baseline": {"mee.tweak_cycles": 0},
    }
    experiment["set"] |= {"runtime.pages": "4KiB", "l2.size": "64KiB", "memory.pool": "64MiB"}
    resident, also_resident, bound, more = teesim.sweep(experiment, tmp_path, jobs=1)["overhead"]
    assert 0 <= resident <= also_resident < 0.005  # the loop itself has to be fetched
    assert bound > 0.1 and more == pytest.approx(2 * bound, rel=0.2)


@pytest.mark.parametrize("seed", first(3, range(18)))
def test_fast_and_reference_engines_agree(tmp_path, seed):
    rng = random.Random(seed)
    options = {
        "mee.region": [0, "16KiB"],
        "mee.cache_entries": [2, 64],
        "mee.cache_ways": [1, 2],
        "mee.write_queue": [0, 2],
        "mee.read_before_write": [False, True],
    }
    settings = {key: rng.choice(values) for key, values in options.items()} | small_machine(seed)
    settings |= [XTS, COUNTERS, TEC][seed % 3] | {"limit.instructions": "5M"}
    firmware = assembled(tmp_path, random_stream(seed))
    report = assert_engines_agree(settings | {"firmware": firmware}, [STREAM_DATA], "asleep")
    assert report.whole.counters["mee.reads"] > 100


OLD, NEW = 1000, 2000
READS = [
    "flipped",
    "same_block",
    "same_line",
    "next_line",
    "replayed",
    "replayed_unchanged",
    "moved",
    "rolled_back",
]
tampering = functools.cache(lambda: bare_metal("tampering.c"))


def attacked(settings):
    job = job_for(settings | {"firmware": tampering()})
    seen = parse(simulate(replace(job, auditor=job.firmware)).console.decode())
    assert (seen["before"], seen["device"]) == (OLD, OLD)
    assert seen["probed_after_flip"] == seen["probed"] ^ 1
    return seen


@pytest.mark.parametrize("settings", [{}, TEC | {"mee.bypass": True}])
def test_unprotected_dram_is_open_to_every_attack(settings):
    seen = attacked(settings)
    assert (seen["probed"], seen["device_refused"]) == (OLD, 0)
    assert [seen[name] for name in READS] == [OLD ^ 1] + [OLD] * 7


def test_xts_hides_data_and_garbles_a_change_but_allows_a_replay():
    seen = attacked(XTS)
    assert len({OLD, seen["probed"], seen["probed_elsewhere"]}) == 3
    garbled = [name for name in READS if (seen[name] ^ OLD).bit_count() > 16]
    assert garbled == ["flipped", "same_block", "moved"]
    assert {seen[name] for name in READS if name not in garbled} == {OLD}


@pytest.mark.parametrize("settings", [COUNTERS, TEC, TEC | {"engine": "reference"}])
def test_a_tree_refuses_each_line_that_was_changed_and_no_other(settings):
    seen = attacked(settings)
    assert seen["probed"] != OLD and seen["device_refused"]
    intact = ["next_line", "replayed_unchanged"]
    assert [seen[name] for name in READS] == [
        OLD if name in intact else AUTHENTICATION for name in READS
    ]


@pytest.mark.parametrize("tree", [COUNTERS, TEC])
def test_each_check_of_a_tree_stops_its_own_attacks(tree):
    untagged, unrooted = (
        attacked(tree | {key: False}) for key in ("mee.checks_tags", "mee.checks_counters")
    )
    assert (untagged["flipped"], untagged["rolled_back"]) == (OLD ^ 1, AUTHENTICATION)
    assert (untagged["replayed"] ^ OLD).bit_count() > 16, "its pad has moved on with the counter"
    assert (unrooted["flipped"], unrooted["replayed"]) == (AUTHENTICATION, AUTHENTICATION)
    assert unrooted["rolled_back"] == OLD


@pytest.mark.parametrize("engine", [XTS, TEC])
def test_an_engines_keys_follow_the_seed(engine):
    one, again, other = (attacked(engine | {"seed": seed})["probed"] for seed in (1, 1, 2))
    assert one == again != other


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"mee.engine": "tectree"}, "did you mean 'tec-tree'"),
        (TEC | {"mee.arity": 6}, "a power of two"),
        (TEC | {"mee.rounds_per_cycle": 0}, "from 1 to"),
        (XTS | {"mee.region": 93}, "mee.region=93B must be a multiple of 4KiB"),
        (COUNTERS | {"mee.cache_entries": 4}, "mee.cache_entries=4 must be mee.cache_ways=8 times"),
        (TEC | {"mee.cache_entries": 1000}, "times a power of two"),
    ],
)
def test_wrong_settings_are_named_with_their_mend(settings, words):
    with pytest.raises(teesim.InputError, match=re.escape(words)):
        resolved(settings)


def test_an_engine_fills_in_its_own_settings_and_ignores_the_others():
    assert [resolved(each).settings["mee.arity"] for each in (COUNTERS, TEC)] == [8, 4]
    assert resolved(TEC | {"mee.arity": 16}).effective["mee.arity"] == 16
    assert resolved({"mee.tweak_cycles": 9}).effective == resolved({}).effective
    unused = {"mee.arity": 16, "mee.fault_cycles": 5}
    assert resolved(XTS | unused).effective == resolved(XTS).effective
