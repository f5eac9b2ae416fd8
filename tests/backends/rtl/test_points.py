"""What backend=rtl refuses, and enclaves on it."""

import importlib.metadata
from dataclasses import replace

import pytest

import teesim
from teesim.common.sources import catalogue
from teesim.jobs.resolver import Resolver
from teesim.settings.declarations import parse_layers
from teesim.workflows.doctor import examine
from teesim.workflows.reproduce import select
from teesim.workflows.run import job_for

NEW_HARDWARE = ("core.hypervisor", "spmp.", "rvas.", "mee.")
POINT = {"workload": "micro/hello", "platform": "rocket", "backend": "rtl"}
SMALL = {"runtime.verify": False, "runtime.pages": "4KiB", "memory.chunk": "64KiB"}
SMALL |= {"memory.pool": "8MiB", "memory.region": "4MiB"}


def why_unsupported(settings):
    return Resolver().resolve(parse_layers(POINT | settings)).unsupported


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"platform": "unmatched"}, "platform=unmatched has no RTL"),
        ({"l1d.size": "32KiB"}, "l1d.size=32KiB: rocket's RTL has 16KiB"),
        ({"harts": 2}, "harts=2"),
        ({"checker": True}, "checker=true"),
        ({"core.hypervisor": True}, "core.hypervisor=true"),
        ({"mee.engine": "xts"}, "mee.engine=xts"),
        ({"virtio.enabled": True}, "virtio.enabled=true"),
        ({"trace.profile": True}, "trace.profile=true"),
        ({"trap.extra_cycles": 10}, "trap.extra_cycles=10"),
        ({"core.frequency": "1GHz"}, "ticks every 100 cycles"),
        ({"host": "linux"}, "does not run with Linux"),
        ({"memory.pool": "1GiB"}, "does not fit in memory.address_bits=32"),
    ],
)
def test_hardware_that_the_rtl_lacks_is_refused(settings, reason):
    assert reason in why_unsupported(settings)


def test_a_design_runs_unless_it_needs_other_hardware():
    for tee in catalogue("configs/tees"):
        point = Resolver().resolve(parse_layers(POINT | {"tee": tee}))
        needs = any(key.startswith(NEW_HARDWARE) for key in point.design.defaults)
        assert (f"tee={tee} needs" in point.unsupported) if needs else not point.unsupported, tee


def test_memory_and_the_clock_may_change():
    faster = {"core.frequency": "1GHz", "timer.frequency": "10MHz", "dram.latency": "80ns"}
    assert why_unsupported(faster) is None


def test_without_the_extra_its_series_are_left_out_and_doctor_says_why(monkeypatch):
    version = importlib.metadata.version
    monkeypatch.setattr(
        importlib.metadata, "version", lambda name: version(name.replace("pythondata", "absent"))
    )
    assert "[rtl]" in select("validation", {}).omissions["validation/rtl-kernels"]
    (finding,) = (each for each in examine() if each.name == "RTL")
    assert finding.state == "absent" and "[rtl]" in finding.detail


@pytest.mark.needs("verilator")
def test_a_key_follows_only_the_settings_that_the_rtl_heeds():
    job = job_for(POINT)

    def key_with(changed):
        return replace(job, point=replace(job.point, effective=job.point.effective | changed)).key

    assert key_with({"trap.cycles": 99}) == job.key != key_with({"dram.latency": 1e-6})


@pytest.mark.needs("verilator")
@pytest.mark.thorough
@pytest.mark.parametrize("tee", ["none", "keystone", "penglai", "coffer"])
def test_an_enclaves_whole_life_gives_the_record_that_spike_gives(tee):
    rtl, spike = (
        teesim.run("micro/hello", SMALL, tee=tee, platform="rocket", backend=backend)
        for backend in ("rtl", "spike")
    )
    assert (rtl.status, rtl.exit_code, rtl.stdout) == ("ok", 0, "hello\n")
    assert rtl.provenance["firmware"] == spike.provenance["firmware"]
    assert rtl.instructions == pytest.approx(spike.instructions, rel=0.01)
    assert rtl.phases == pytest.approx(spike.phases, rel=0.15)
    assert sum(rtl.phases.values()) == sum(rtl.owners.values()) == rtl.cycles
    assert rtl.counters.keys() <= spike.counters.keys()
