"""The comm/ workloads, and the runtime's mechanisms beneath them."""

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

import teesim
from teesim.common.sources import ROOT
from teesim.settings.communication import ACTIVITIES
from teesim.settings.point import Resolver
from teesim.workflows.run import job_for
from tests.support import assert_engines_agree, first

MECHANISMS = ["copy", "copy-encrypt", "remap", "shared"]
PATTERNS = ["producer-consumer", "client-server", "proxy", "pairs", "broadcast"]
QUICK = {"runtime.verify": False, "comm.size": 5003}


def run(pattern, tee, mechanism, more=None):
    return teesim.run(
        f"comm/{pattern}", QUICK | {"tee": tee, "comm.mechanism": mechanism} | (more or {})
    )


def metrics(*arguments):
    result = run(*arguments)
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    assert "verified every one" in result.stdout
    return result.metrics


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize("pattern", PATTERNS[1:])
def test_every_pattern_works_on_several_harts(pattern, mechanism):
    assert metrics(pattern, "dep-tee", mechanism, {"harts": 3})["transfer_cycles"] > 0


@pytest.mark.parametrize("pattern", first(1, ["broadcast", "client-server", "proxy", "pairs"]))
def test_shared_data_reaches_every_party_with_no_transfer(pattern):
    machine = {"harts": 3, "mee.engine": "none"}
    assert metrics(pattern, "servas", "shared", machine)["transfer_cycles"] == 0


# By mechanism, the activities that its transfer consists of.
WORK = {
    "copy": {"copy"},
    "copy-encrypt": {"copy", "encryption"},
    "remap": {"mapping", "fence", "protection"},
    "shared": {"fence", "protection"},
}
LACKING = [("coffer", "shared"), ("penglai", "shared"), ("keystone", "remap"), ("servas", "remap")]
LACKING += [
    (tee, mechanism) for tee in ("vm", "zion", "hyperenclave") for mechanism in ("remap", "shared")
]


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize(
    "tee",
    ["none", "keystone", "coffer", "penglai", "dep-tee", "servas", "vm", "zion", "hyperenclave"],
)
def test_a_design_does_the_work_of_a_mechanism_or_refuses_it(tee, mechanism):
    if (tee, mechanism) in LACKING:
        result = run("producer-consumer", tee, mechanism)
        assert result.status == "unsupported" and "transfer_cycles" not in result.metrics
        return
    found = metrics("producer-consumer", tee, mechanism)
    spent = {name: found[f"{name}_cycles"] for name in ACTIVITIES}
    work = set() if (tee, mechanism) == ("servas", "shared") else WORK[mechanism]
    assert {name for name in spent if spent[name]} == work | {"switch", "use", "other"}
    assert found["transfer_cycles"] == sum(spent[name] for name in work)
    assert found["end_to_end_cycles"] == sum(spent.values())
    assert sum(found[f"{name}_share"] for name in ACTIVITIES) == pytest.approx(1)


def test_what_a_transfer_costs_by_its_size():
    def cost(mechanism, size):
        return metrics("producer-consumer", "dep-tee", mechanism, {"comm.size": size})

    small, large = cost("shared", 64), cost("shared", "16MiB")
    # The same instructions, with colder caches.
    assert large["transfer_cycles"] < 10 * small["transfer_cycles"]
    assert large["use_cycles"] > 2 * (16 << 20) / 8
    # A store and a load at least for each page on both sides, and each word of both copies.
    assert cost("remap", "1MiB")["mapping_cycles"] > 2 * 2 * 256
    assert cost("copy", "256KiB")["copy_cycles"] > 2 * 2 * (256 << 10) / 8


@pytest.mark.parametrize("mechanism", ["copy", "remap"])
def test_coffer_carries_a_message_of_several_scattered_chunks(mechanism):
    small = {"memory.chunk": "64KiB", "runtime.pages": "4KiB", "memory.fragmentation": 1}
    result = run("proxy", "coffer", mechanism, small | {"comm.size": 200_001, "harts": 2})
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    # Three hand-overs to warm up, and two that are measured.
    if mechanism == "remap":
        assert result.counters["memory.transferred_chunks"] == 5 * 4
    else:
        assert 5 * 200_001 < result.counters["channels.bytes"] < 5 * 201_000


def test_a_chunk_has_one_owner_and_so_cannot_be_broadcast():
    assert "cannot map a page into several" in run("broadcast", "coffer", "remap").reason


def test_dep_tee_runs_100_pairs():
    result = run("pairs", "dep-tee", "shared", {"comm.parties": 100, "comm.size": 64})
    assert (result.status, result.exit_code, result.checker) == ("ok", 0, "active")
    assert result.counters["enclaves.peak_live"] == 200
    assert result.counters["segments.transfers"] == 3 * 100


@pytest.mark.parametrize(
    ("tee", "mechanism", "more", "most"),
    [
        ("penglai", "copy", {}, 4),  # five pools
        ("penglai", "remap", {}, 3),  # the segment takes one
        ("penglai", "copy", {"penglai.pool": "16MiB"}, 9),
        ("keystone", "shared", {}, 4),  # six entries, with the segment's
    ],
)
def test_the_baselines_stop_where_their_entries_run_out(tee, mechanism, more, most):
    metrics("broadcast", tee, mechanism, more | {"comm.parties": most})
    result = run("broadcast", tee, mechanism, more | {"comm.parties": most + 1})
    assert result.status == "unsupported" and "pmp.entries=8" in result.reason


def test_both_engines_give_the_same_shares():
    # `none` scrubs nothing, which the reference engine would take long over.
    settings = {"workload": "comm/proxy", "tee": "none", "comm.mechanism": "shared", "harts": 2}
    assert assert_engines_agree(settings | {"comm.size": 64})["activities"]["protection"] > 0


@pytest.mark.parametrize("place", ["0", "size / 2", "size - 1"])
def test_a_receiver_finds_a_changed_byte(tmp_path, place):
    folder = ROOT / "workloads/comm"
    source = (folder / "patterns.c").read_text().replace('"../', f'"{folder}/../')
    written = "memcpy(word, &value, size % 8);"
    flawed = source.replace(written, f"{written} ((char *)COMM_MESSAGE)[{place}] ^= 1;")
    (tmp_path / "patterns.c").write_text(flawed)
    (tmp_path / "flawed.toml").write_text((folder / "producer-consumer.toml").read_text())
    result = teesim.run(tmp_path / "flawed.toml", QUICK, tee="none")
    assert result.enclaves[1].exit_code == 1 and "transfer_cycles" not in result.metrics


@pytest.fixture(scope="module")
def two_parties(tmp_path_factory):
    file = tmp_path_factory.mktemp("comm") / "two.toml"
    file.write_text(f'sources = ["{ROOT}/tests/guests/programs/two_parties.c"]\n[comm]\n')

    def play(act, tee, mechanism):
        settings = QUICK | {"comm.mechanism": mechanism}
        return teesim.run(file, settings, tee=tee, args=[act, MECHANISMS.index(mechanism)])

    return play


def codes(result):
    return [each.exit_code for each in result.enclaves]


def test_calls_out_of_turn_are_refused_and_do_no_harm(two_parties):
    assert codes(two_parties("misuse", "dep-tee", "shared")) == [0, 0]


@pytest.mark.parametrize(
    ("tee", "mechanism", "expected"),
    [
        ("dep-tee", "shared", [139, 0]),
        ("keystone", "shared", [139, 0]),
        ("penglai", "remap", [139, 0]),
        ("coffer", "remap", [139, 0]),
        ("none", "shared", [0, 7]),
        ("servas", "shared", [0, 7]),  # whoever has the secret may always write
    ],
)
def test_a_write_after_sending_ends_the_sender(two_parties, tee, mechanism, expected):
    assert codes(two_parties("write", tee, mechanism)) == expected


def test_a_change_in_the_hosts_buffer_passes_unless_it_is_encrypted(two_parties):
    assert codes(two_parties("tamper", "penglai", "copy")) == [0, 7]
    result = two_parties("tamper", "penglai", "copy-encrypt")
    assert codes(result) == [0, 137] and "its tag does not hold" in result.reason


def test_the_host_sees_aes_gcm(two_parties):
    def random_byte(index):  # of SplitMix64, from seed 1
        value = (1 + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            value = (value ^ value >> shift) * factor % 2**64
        return (value ^ value >> 31) % 256

    key = bytes(map(random_byte, range(16, 32)))  # after AT_RANDOM
    nonce = b"".join(number.to_bytes(4, "little") for number in (1, 1, 0))
    sealed = AESGCM(key).encrypt(nonce, b"a" * 4096, None)
    assert two_parties("show", "penglai", "copy-encrypt").stdout == sealed[:-16].hex()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"enclaves": 3}, "this workload makes 4 with comm.parties=2"),
        ({"workload": ["comm/pairs", "micro/hello"]}, "run it alone"),
        ({"comm.size": "17MiB"}, "comm.size"),
        ({"comm.parties": 257}, "comm.parties"),
        ({"memory.reclaim": "2MiB"}, "cannot be migrated"),
    ],
)
def test_what_a_pattern_cannot_take_is_refused(settings, message):
    with pytest.raises(teesim.InputError, match=message):
        job_for({"workload": "comm/pairs"}, settings)


def test_memory_follows_the_pattern_unless_it_is_set():
    def resolved(more):
        given = {"workload": "comm/pairs", "comm.parties": 256, "comm.size": 16 << 20}
        settings = Resolver().resolve(given | more).settings
        return settings["enclaves"], settings["memory.region"] >> 20, settings["memory.pool"] >> 30

    assert resolved({"comm.mechanism": "shared"}) == (512, 4, 16)
    assert resolved({"comm.mechanism": "copy"}) == (512, 32, 32)
    assert resolved({"memory.region": 64 << 20, "memory.pool": 1 << 30}) == (512, 64, 1)


def test_other_workloads_ignore_these_settings():
    assert len({job_for({"workload": "micro/hello", "comm.size": n}).key for n in (64, 128)}) == 1


def test_a_design_brings_its_hardware_unless_the_user_has_chosen(tmp_path):
    def entries(more):
        return job_for({"workload": "micro/hello"}, more).point.settings["spmp.entries"]

    (tmp_path / "mine.toml").write_text("[set]\nspmp.entries = 4\n")
    assert entries({"tee": "coffer"}) == 0 and entries({"tee": "dep-tee"}) == 16
    assert entries({"tee": "dep-tee", "platform": tmp_path / "mine.toml"}) == 4
    assert entries({"tee": "dep-tee", "spmp.entries": 0}) == 0
