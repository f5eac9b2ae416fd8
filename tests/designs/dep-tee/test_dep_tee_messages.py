"""Messages between this design's enclaves."""

import pytest

from teesim.workflows.run import job_for
from tests.support.messages import (
    MECHANISMS,
    assert_transfers,
    codes,
    metrics,
    run,
    two_parties,
)


def test_it_can_remap_and_share():
    assert_transfers("dep-tee", "remap")
    assert_transfers("dep-tee", "shared")


def test_a_write_after_sending_ends_the_sender():
    assert codes(two_parties("write", "dep-tee", "shared")) == [139, 0]


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize("pattern", ["client-server", "proxy", "pairs", "broadcast"])
def test_every_pattern_works_on_several_harts(pattern, mechanism):
    assert metrics(pattern, "dep-tee", mechanism, {"harts": 3})["transfer_cycles"] > 0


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


def test_dep_tee_runs_100_pairs():
    result = run("pairs", "dep-tee", "shared", {"comm.parties": 100, "comm.size": 64})
    assert (result.status, result.exit_code, result.checker) == ("ok", 0, "active")
    assert result.counters["enclaves.peak_live"] == 200
    assert result.counters["segments.transfers"] == 3 * 100


def test_calls_out_of_turn_are_refused_and_do_no_harm():
    assert codes(two_parties("misuse", "dep-tee", "shared")) == [0, 0]


def test_a_design_brings_its_hardware_unless_the_user_has_chosen(tmp_path):
    def entries(more):
        return job_for({"workload": "micro/hello"}, more).point.settings["spmp.entries"]

    (tmp_path / "mine.toml").write_text("[set]\nspmp.entries = 4\n")
    assert entries({"tee": "none"}) == 0 and entries({"tee": "dep-tee"}) == 16
    assert entries({"tee": "dep-tee", "platform": tmp_path / "mine.toml"}) == 4
    assert entries({"tee": "dep-tee", "spmp.entries": 0}) == 0
