"""host=linux: the monitor on OpenSBI, and Debian's kernel as the host or as a guest."""

import hashlib
import json
import re

import pytest

import teesim
from teesim.backends.spike import stock
from teesim.build.cache import Artefact
from teesim.common.sources import ROOT
from teesim.measure.running import measure
from teesim.workflows.run import job_for
from tests.support import SCATTERED, TINY_RV8, boot, cli, first, musl_program

pytestmark = pytest.mark.needs("mmdebstrap")

LINUX = {"host": "linux"}
STORM = LINUX | SCATTERED | {"workload": "micro/random", "args": "48 2000", "lpmp.flush": "all"}


def run(workload, settings=None, **named):
    return teesim.run(workload, LINUX | (settings or {}), **named)


@pytest.mark.parametrize("tee", first(3, ["none", "coffer", "keystone", "penglai", "dep-tee"]))
def test_programs_share_a_hart_and_give_their_output(tee):
    small = {"memory.region": "8MiB", "attestation.nonce": "fresh"}
    result = run("rv8/sha512", small, args=6000, enclaves=2, tee=tee)
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    assert hashlib.sha512(bytes(64 * 6000)).hexdigest() in result.stdout
    assert result.checker == ("inactive" if tee == "none" else "active")
    assert result.counters["enclaves.completed"] == (0 if tee == "none" else 2)
    for each in result.enclaves:
        assert 0.4 < each.cpu_cycles / result.phases["run"] < 0.51
        assert tee == "none" or each.attestation.rejection is None
    # Linux has interleaved them, or the first would have ended half way.
    ended = (
        min(each.completion_seconds for each in result.enclaves) * result.cycles / result.seconds
    )
    assert ended > result.phases["create"] + 0.75 * result.phases["run"]


def test_a_process_has_its_files_input_and_environment(tmp_path):
    (tmp_path / "in.txt").write_text("some text")
    given = {"files": f"{tmp_path / 'in.txt'}=/data/in", "outputs": "/data", "tee": "none"}
    copied = run(musl_program("copy_file"), given, args="/data/in /data/out")
    assert copied.files == {"/data/in": b"some text", "/data/out": b"some text"}

    words = {"args": ["a b", "é"], "env": "A=1", "stdin": tmp_path / "in.txt", "tee": "none"}
    here, there = (teesim.run(musl_program("echo"), words, host=h) for h in ("builtin", "linux"))
    assert (there.stdout, there.exit_code) == (here.stdout, here.exit_code)


@pytest.mark.parametrize("tee", ["none", "coffer"])
def test_a_crash_and_a_deadlock_are_named(tee):
    crashed = run(musl_program("misbehave"), args="null", tee=tee)
    assert (crashed.status, crashed.exit_code, crashed.stdout) == ("error", 139, "started\n")
    asleep = run(musl_program("misbehave"), {"limit.idle": "2s"}, args="deadlock", tee=tee)
    assert {"none": "idle and silent", "coffer": "deadlock"}[tee] in asleep.reason


def test_coffers_way_to_the_monitor_taxes_every_system_call():
    plain, intercepted = (
        run("micro/processes", {"linux.intercept": on}, place="host").metrics["system_call_cycles"]
        for on in (False, True)
    )
    assert intercepted > 1.5 * plain


def test_a_fault_costs_more_through_opensbi():
    lean, on_opensbi = (teesim.run(**STORM | {"host": host}) for host in ("builtin", "linux"))
    assert on_opensbi.counters["lpmp.faults"] == pytest.approx(
        lean.counters["lpmp.faults"], rel=0.05
    )
    assert on_opensbi.metrics["access_cycles"] > lean.metrics["access_cycles"] > 500


def test_the_checker_watches_a_woken_machine(tmp_path):
    (tmp_path / "hasty.c").write_text(
        '#include "monitor/designs/coffer/policy.h"\n'
        "static enum lpmp_fence none(struct lpmp_switch) { return LPMP_FENCE_NONE; }\n"
        "const struct policy policy = {.fence_at_switch = none};\n"
    )
    assert run("micro/hello", {"lpmp.policy": tmp_path / "hasty.c"}).status == "violation"


def test_one_saved_machine_serves_many_points():
    def boot_of(settings):
        return job_for({"workload": "micro/hello"}, LINUX, settings).host.boot.key

    others = {
        "tee": "keystone",
        "pmp.entries": 16,
        "l2.size": "1MiB",
        "memory.pool": "1GiB",
        "seed": 2,
    }
    assert boot_of({}) == boot_of(others) != boot_of({"harts": 2})


def test_a_damaged_saved_machine_is_no_result(tmp_path, monkeypatch):
    job = job_for({"workload": "micro/hello"}, LINUX)
    (cut := tmp_path / "saved").write_bytes(job.host.saved_machine(None).content[:10_000])
    monkeypatch.setattr(type(job.host), "saved_machine", lambda *_: Artefact(cut, b""))
    with pytest.raises(teesim.HostError, match="damaged"):
        measure(job)


@pytest.mark.thorough
def test_a_boot_into_another_cache_gives_the_same_result(tmp_path, monkeypatch):
    job = job_for(STORM)
    cached = measure(job)
    monkeypatch.setenv("TEESIM_CACHE", str(tmp_path))
    assert measure(job).model_dump(exclude="host_seconds") == cached.model_dump(
        exclude="host_seconds"
    )
    assert any(tmp_path.iterdir())


def test_the_manuals_foreign_image_measures_as_a_woken_one_does(tmp_path):
    page = (ROOT / "docs/guides/own-monitor.md").read_text(encoding="utf-8")
    (tmp_path / "study.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    words = [word for key, value in STORM.items() for word in ("--set", f"{key}={value}")]
    written = json.loads(cli("firmware", "--out", "images", "--json", *words, cwd=tmp_path).stdout)
    assert written == ["images/firmware.elf", "images/initrd", "images/Image"]

    one_point = {"dtlb.entries": 40}
    unbroken = teesim.sweep(tmp_path / "study.toml", tmp_path, settings=one_point).iloc[0]
    woken = teesim.run(**STORM)
    assert (unbroken["status"], unbroken["exit_code"]) == ("ok", 0)
    assert unbroken["cycles"] == pytest.approx(woken.cycles, rel=0.01)


@pytest.mark.thorough
def test_a_machine_that_never_slept_takes_the_same_faults():
    job = job_for(STORM)
    woken, unbroken = measure(job), measure(job.host.from_cold(job))
    assert (unbroken.stdout, unbroken.checker) == (woken.stdout, "active")
    assert unbroken.counters["lpmp.faults"] == pytest.approx(
        woken.counters["lpmp.faults"], rel=0.01
    )


@pytest.mark.needs("qemu-system-riscv64")
@pytest.mark.parametrize("tee", first(1, ["coffer", "keystone", "none"]))
def test_the_image_runs_an_enclave_from_linux_on_qemu(tmp_path, tee):
    size, output = TINY_RV8["rv8/aes"]
    settings = {"tee": tee, "harts": 2, "enclaves": 2, "memory.pool": "1GiB", "args": size}
    log = boot(stock.qemu_command, job_for({"workload": "rv8/aes"}, LINUX, settings), tmp_path)
    assert output.encode() in log.stdout[1] + log.stdout[0]
    assert [*log.exit_codes.values(), *log.client_exit_codes] == [0, 0]


def test_a_client_on_the_host_reaches_its_server_by_tcp():
    few = {"param.operations": 40, "param.connections": 4, "param.page_size": "400KiB"}
    result = run("lighttpd", few, client="host")
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    assert re.search(r"Complete requests: +40\nFailed requests: +0", result.stdout)
    assert result.counters["channels.bytes"] > 40 * 400 * 1024


@pytest.mark.thorough
@pytest.mark.parametrize("tee", ["keystone", "coffer"])
@pytest.mark.parametrize("quantum", [50, 500, 5000])
def test_clients_and_enclaves_come_and_go_on_four_harts(tee, quantum):
    """The clients' start and end send remote fences, while enclaves come and go."""
    settings = {"harts": 4, "enclaves": 4, "memory.region": "64MiB", "interleave.cycles": quantum}
    few = {"param.operations": 20, "param.connections": 2}
    result = run("lighttpd", settings | few, tee=tee, client="host")
    assert (result.status, result.exit_code) == ("ok", 0), result.reason


@pytest.mark.thorough
@pytest.mark.parametrize("mechanism", ["copy", "shared"])
def test_enclaves_communicate(mechanism):
    result = run("comm/pairs", {"comm.mechanism": mechanism}, tee="keystone", harts=4)
    assert result.exit_code == 0 and "verified" in result.stdout


@pytest.mark.thorough
def test_parties_communicate_with_no_design():
    result = run("comm/pairs", tee="none")
    assert (result.exit_code, result.checker) == (0, "inactive") and "verified" in result.stdout


@pytest.mark.parametrize("harts", first(1, [1, 2]))
def test_linux_takes_memory_back_from_running_enclaves(harts):
    small = {"memory.pool": "64MiB", "memory.reclaim": "32MiB", "runtime.verify": False}
    result = run(
        "rv8/sha512", small | {"memory.reclaim_at": "5ms"}, args=6000, enclaves=2, harts=harts
    )
    assert (result.status, result.checker) == ("ok", "active"), result.reason
    assert hashlib.sha512(bytes(64 * 6000)).hexdigest() in result.stdout
    assert result.counters["memory.migrated_chunks"] > 0


@pytest.mark.thorough
def test_memory_that_is_asked_for_too_late_is_an_error():
    late = {"memory.reclaim": "4MiB", "memory.reclaim_at": "1s"}
    assert "ended before memory.reclaim_at" in run("micro/hello", late).reason


@pytest.mark.thorough
def test_an_enclaves_threads_run_side_by_side():
    one, four = (run(musl_program("parallel"), harts=harts) for harts in (1, 4))
    assert (one.exit_code, four.exit_code) == (0, 0)
    assert four.counters["enclaves.threads_started"] == 3


@pytest.mark.thorough
def test_kvm_serves_a_guests_faults():
    result = run("micro/kvm", {"core.hypervisor": True, "param.operations": 256}, tee="none")
    assert result.exit_code == 0 and result.metrics["kvm_fault_cycles"] > 4096 / 8


@pytest.mark.thorough
@pytest.mark.parametrize("harts", [1, 2])
def test_linux_wakes_as_the_guest_of_hyperenclave(harts):
    native, demoted = (
        run("micro/kernel", tee=tee, place="host", harts=harts)
        for tee in ("coffer", "hyperenclave")
    )
    assert (demoted.exit_code, demoted.checker) == (0, "active")
    assert demoted.counters["walker.reads"] > 1.5 * native.counters["walker.reads"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"tee": "vm", "memory.region": "64MiB"}, "a memory.region of 128MiB"),
    ],
)
def test_what_cannot_run_there_is_unsupported(settings, words):
    result = run("micro/hello", settings)
    assert result.status == "unsupported" and words in result.reason


def test_a_run_that_is_stopped_while_linux_wakes_has_measured_nothing():
    result = run("micro/hello", {"limit.instructions": "5M"})
    assert (result.status, result.cycles, result.phases["run"]) == ("limit", 0, 0)
    assert not any(result.counters.values())


@pytest.mark.thorough
@pytest.mark.parametrize("tee", ["coffer", "servas"])
def test_a_core_may_lack_time(tee):
    """Both Linux and the runtime read it."""
    having, lacking = (
        run("micro/hello", {"core.time_csr": each}, tee=tee) for each in (True, False)
    )
    assert (lacking.status, lacking.stdout) == ("ok", having.stdout)
    assert lacking.counters["traps.exceptions"] > having.counters["traps.exceptions"]


@pytest.mark.thorough
def test_lpmp_faults_are_served_where_a_trap_gives_a_physical_address():
    scattered = {"memory.fragmentation": 1, "lpmp.addressing": "tor", "args": "16 1000"}
    result = run("micro/random", scattered | {"platform": "cva6", "runtime.verify": False})
    assert (result.status, result.exit_code) == ("ok", 0) and result.counters["lpmp.faults"] > 8


@pytest.mark.thorough
def test_a_client_can_have_a_hart_to_itself(tmp_path):
    (tmp_path / "harts.c").write_text(
        "#define _GNU_SOURCE\n#include <sched.h>\n#include <stdio.h>\n"
        'int main(void) { printf("%d ", sched_getcpu()); }\n'
    )
    (tmp_path / "harts.toml").write_text('sources = ["harts.c"]\n[client]\nsources = ["harts.c"]\n')
    apart = {"linux.client_hart": True, "trace.timeline": True, "runtime.verify": False}
    result = run(tmp_path / "harts.toml", apart, harts=2)
    assert result.stdout.split()[1] == "1"
    lanes = {each["args"]["name"]: each["tid"] for each in result.timeline if each["ph"] == "M"}
    ran_on = {each["tid"] for each in result.timeline if each["name"] == "enclave 1"}
    assert ran_on == {lanes["hart 0"]}
