"""The comm/ workloads, and the runtime's mechanisms under them. Each design has its own cases."""

import pytest

import teesim
from teesim.common.sources import ROOT, catalogue
from teesim.jobs.resolver import Resolver
from teesim.workflows.run import job_for
from tests.support import assert_engines_agree
from tests.support.messages import (
    QUICK,
    assert_transfers,
)


@pytest.mark.parametrize("mechanism", ["copy", "copy-encrypt"])
@pytest.mark.parametrize("tee", catalogue("configs/tees"))
def test_every_design_copies(tee, mechanism):
    assert_transfers(tee, mechanism)


def test_both_engines_give_the_same_shares():
    # `none` scrubs nothing, which the reference engine would take long over.
    settings = {"workload": "comm/proxy", "tee": "none", "comm.mechanism": "shared", "harts": 2}
    assert assert_engines_agree(settings | {"comm.size": 64}).activities["protection"] > 0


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
