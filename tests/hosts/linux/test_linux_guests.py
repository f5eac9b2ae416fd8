"""host=linux where enclaves are virtual machines: Linux as a guest, under KVM and our VMM."""

import re

import pytest

import teesim
from teesim.backends.spike import stock
from teesim.measure.running import measure
from teesim.settings.components import load_design
from teesim.workflows.run import job_for
from tests.support import boot, first, musl_program
from tests.support.cases import DESIGNS

pytestmark = pytest.mark.needs("mmdebstrap")

GUEST_DESIGNS = [tee for tee in reversed(DESIGNS) if load_design(tee).has_guests]
SMALL = {"host": "linux", "memory.region": "128MiB", "limit.instructions": "4G"}


def run(workload, settings=None, **named):
    result = teesim.run(workload, SMALL | (settings or {}), **named)
    assert (result.status, result.exit_code) == ("ok", 0), (result.reason, result.stderr)
    return result


@pytest.mark.parametrize("tee", GUEST_DESIGNS)
def test_redis_in_a_guest_serves_a_client_on_the_host(tee):
    few = {"param.operations": 50, "param.connections": 1, "param.tests": "get"}
    result = run("redis/benchmark", few, tee=tee, client="host")
    assert result.metrics["requests_per_second"] > 0 and result.trusted_bytes["linux"] > 10**7
    assert result.counters["exits.device"] > 3 * 50, "each request is an interrupt and a reply"
    assert result.counters["enclaves.completed"] == 1
    assert (result.checker == "inactive") == ("runtime.verify" in load_design(tee).ignored)


@pytest.mark.parametrize("tee", first(1, GUEST_DESIGNS))
def test_a_file_on_ext4_reaches_the_real_disk_and_comes_back(tee):
    result = run("disk/sequential", {"param.buffer": "1MiB", "disk.size": "32MiB"}, tee=tee)
    assert result.counters["disk.bytes"] > 1 << 20 and result.counters["disk.failures"] == 0


@pytest.mark.thorough
@pytest.mark.parametrize("tee", GUEST_DESIGNS)
def test_guests_give_their_own_output_and_exit_codes(tee):
    result = teesim.run(musl_program("misbehave"), SMALL, args="null", tee=tee, enclaves=2)
    assert [(each.exit_code, each.stdout) for each in result.enclaves] == [(139, "started\n")] * 2
    assert "Segmentation fault" in result.reason


@pytest.mark.thorough
@pytest.mark.parametrize("tee", GUEST_DESIGNS)
def test_vcpus_run_side_by_side(tee):
    one, two = (
        run(musl_program("parallel"), {"vm.vcpus": most}, tee=tee, harts=2).metrics["work_seconds"]
        for most in (1, 0)
    )
    assert one > 1.3 * two


@pytest.mark.parametrize("tee", first(1, GUEST_DESIGNS))
def test_a_process_runs_beside_the_monitor(tee):
    result = run("micro/hello", {"memory.region": "8MiB"}, tee=tee, place="host")
    assert result.stdout == "hello\n" and "exits.device" not in result.counters


@pytest.mark.thorough
@pytest.mark.parametrize("tee", GUEST_DESIGNS)
def test_a_client_that_has_no_port_starts_beside_its_guest(tmp_path, tee):
    for name in ("guest", "client"):
        source = f'#include <stdio.h>\nint main(void) {{ return puts("{name}") < 0; }}'
        (tmp_path / f"{name}.c").write_text(source)
    (tmp_path / "pair.toml").write_text('sources = ["guest.c"]\n[client]\nsources = ["client.c"]')
    result = run(tmp_path / "pair.toml", tee=tee)
    assert (result.stdout, result.enclaves[0].client_exit_code) == ("guest\nclient\n", 0)


@pytest.mark.thorough
@pytest.mark.needs("qemu-system-riscv64")
@pytest.mark.parametrize("tee", GUEST_DESIGNS)
def test_the_images_run_a_guest_on_qemu(tmp_path, tee):
    job = job_for(SMALL | {"workload": "micro/hello", "tee": tee, "memory.pool": "1GiB"})
    log = boot(stock.qemu_command, job, tmp_path)
    assert (log.stdout[1], log.exit_codes, log.failures) == (b"hello\n", {1: 0}, [])


@pytest.mark.thorough
@pytest.mark.parametrize("tee", GUEST_DESIGNS)
def test_a_guest_ticks_apart_from_its_host(tee):
    """In 20 ticks. Each then has seven interrupts, where one within the host's would have four."""
    marked = {"roi.begin": "mark", "roi.end": "mark", "platform": "rocket"}
    result = run("micro/exits", marked | {"param.cause": "timer", "param.operations": 80}, tee=tee)
    assert result.counters["traps.interrupts"] == pytest.approx(7 * 20, abs=7)


@pytest.mark.thorough
def test_a_full_guest_puts_nothing_of_its_own_in_the_shared_half():
    result = run(musl_program("fill_memory"), tee=GUEST_DESIGNS[0])
    shared, private = map(int, re.findall(r"nr_zone_inactive_file (\d+)", result.stdout)[:2])
    assert shared == 0 and private > 1000


@pytest.mark.thorough
def test_a_guest_booted_into_another_cache_gives_the_same_result(tmp_path, monkeypatch):
    job = job_for(SMALL | {"workload": "micro/hello", "tee": GUEST_DESIGNS[0]})
    cached = measure(job).model_dump(exclude="host_seconds")
    monkeypatch.setenv("TEESIM_CACHE", str(tmp_path))
    assert measure(job).model_dump(exclude="host_seconds") == cached
    assert any("guest" in each.name for each in tmp_path.iterdir())


def test_a_guest_has_the_time_csr_and_no_runtime(capsys):
    given = {"workload": "micro/hello", "core.time_csr": False, "runtime.port": "user"}
    assert job_for(SMALL | given, {"tee": GUEST_DESIGNS[0]}).point.settings["core.time_csr"]
    assert "runtime.port has no effect with host=linux" in capsys.readouterr().err


def test_one_saved_guest_serves_many_points():
    def saved_by(settings):
        guests = job_for(SMALL | {"workload": "micro/hello"} | settings).host.guests
        return guests.machine.key, guests.image.digest

    one, other = ({"tee": tee} for tee in (GUEST_DESIGNS[0], GUEST_DESIGNS[-1]))
    others = other | {"seed": 2, "disk.size": "8MiB", "l2.size": "1MiB", "enclaves": 2}
    others |= {"harts": 4, "vm.vcpus": 1}
    assert saved_by(one) == saved_by(others) != saved_by(one | {"memory.region": "256MiB"})
