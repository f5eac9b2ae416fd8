"""HyperEnclave: its three modes, its edge, and its chain of trust."""

from dataclasses import replace

import pytest

import teesim
from teesim.backends.spike import stock
from teesim.build import guest
from teesim.build.cache import Artefact
from teesim.common.sources import ROOT
from teesim.jobs.records import read_log
from teesim.jobs.simulation import simulate
from teesim.measure import trust
from teesim.measure.running import measure
from teesim.workflows.run import job_for
from tests.support import (
    GUESTS,
    STANDARD,
    TINY_RV8,
    assert_engines_agree,
    boot,
    first,
    musl_program,
)

QUICK = {"tee": "hyperenclave", "runtime.verify": False, "limit.instructions": "2G"}
MEASURED = QUICK | {"runtime.verify": True, "attestation.nonce": "fresh"}
EDGE = ROOT / "tests/designs/hyperenclave/guests/programs/edge.toml"
MODES = ["gu", "hu", "p"]
each_mode = pytest.mark.parametrize("mode", MODES)


def run(workload, mode, settings=None, **named):
    result = teesim.run(workload, QUICK | {"hyperenclave.mode": mode} | (settings or {}), **named)
    assert (result.status, result.exit_code) == ("ok", 0), (result.reason, result.stdout)
    assert result.checker == "active"
    return result


@each_mode
@pytest.mark.parametrize("name", first(2, ["threads", "signals", "processes", "files", "sockets"]))
def test_a_program_finds_linux_in_each_mode(name, mode):
    assert run(musl_program(name), mode, harts=3).stdout == "done\n"


@pytest.mark.parametrize("chunk", ["2MiB", "4KiB"])
def test_the_modes_coexist(chunk):
    busy = {"enclaves": 24, "harts": 2, "scheduler.tick": "50us", "memory.pool": "512MiB"}
    small = {"memory.chunk": chunk, "runtime.pages": "4KiB", "platform": "rocket"}
    result = run("rv8/sha512", "mixed", busy | small, args=40)
    assert [each.exit_code for each in result.enclaves] == [0] * 24
    assert result.counters["enclaves.peak_live"] == 24 < result.counters["scheduler.preemptions"]


def test_only_hu_walks_one_stage():
    def reads_a_walk(mode):
        uncached = {"walker.cache_entries": 0, "runtime.pages": "4KiB"}
        counters = run("micro/random", mode, uncached, args="4 20000").counters
        return round(counters["walker.reads"] / counters["walker.walks"])

    # Each of three levels, and then the page, through a second stage of two.
    assert [reads_a_walk(mode) for mode in MODES] == [11, 3, 11]


def test_cycles_go_to_their_owners():
    owners = run("micro/traps", "gu").owners
    assert min(owners[name] for name in ("program", "runtime", "monitor", "host")) > 10_000


@each_mode
@pytest.mark.parametrize("harts", [1, 2])
def test_edge_calls_move_what_their_direction_says(mode, harts):
    result = run(EDGE, mode, {"scheduler.tick": "100us"}, harts=harts)
    assert result.stdout == "inside\ndone\n"
    assert result.counters["hyperenclave.ecalls"] == 12


def test_only_a_user_mode_enclave_leaves_for_an_exception_and_never_for_a_page_fault():
    exits = [
        run("edge/exceptions", mode, {"param.operations": 9}).counters[
            "hyperenclave.exception_exits"
        ]
        for mode in MODES
    ]
    assert exits == [9, 9, 0]


def test_a_simulation_keeps_the_tlb_and_has_no_protection():
    real = run("edge/calls", "hu")
    simulated = teesim.run("edge/calls", {"hyperenclave.mode": "sim"}, tee="hyperenclave")
    assert (simulated.exit_code, simulated.checker, simulated.sealed_root) == (0, "inactive", None)
    assert simulated.counters["hyperenclave.ecalls"] == real.counters["hyperenclave.ecalls"]
    assert simulated.counters["dtlb.misses"] < real.counters["dtlb.misses"] / 2


def test_the_marshalling_buffer_costs_an_ecall_a_copy_and_an_ocall_nothing():
    sizes = {"hyperenclave.buffer": "1MiB", "param.operations": 3, "platform": "rocket"}
    on, off = (
        run("edge/buffers", "gu", sizes | {"hyperenclave.marshalling": each}).metrics
        for each in (True, False)
    )
    assert on["ecall_both_16384_cycles"] - off["ecall_both_16384_cycles"] > 2 * 16384 / 8
    assert on["ocall_both_16384_cycles"] == pytest.approx(off["ocall_both_16384_cycles"], rel=0.1)


@each_mode
@pytest.mark.parametrize("harts", first(1, [2, 1]))
def test_a_connection_crosses_in_ocalls(mode, harts):
    settings = QUICK | {"workload": musl_program("sockets"), "harts": harts}
    job = job_for(settings | {"args": "server", "hyperenclave.mode": mode})
    (client,) = job_for(settings | {"args": "client"}).programs
    result = measure(replace(job, programs=[replace(job.programs[0], client=client)]))
    assert (result.stdout, result.reason, result.exit_code) == ("done\n", None, 0)
    assert result.counters["hyperenclave.ocalls"] > 64 and result.counters["channels.bytes"] == 0


def test_each_modes_report_chains_to_the_tpm():
    attested = [
        each.attestation for each in run("micro/hello", "mixed", MEASURED, enclaves=4).enclaves
    ]
    assert [each.rejection for each in attested] == [None] * 4
    assert len({each.measurement for each in attested}) == 3

    job = job_for(MEASURED | {"workload": "micro/hello", "hyperenclave.mode": "mixed"})
    report, quote = bytes.fromhex(attested[0].report), bytes.fromhex(attested[0].quote)
    forgeries = {
        "quote is not signed": (report, bytes([quote[0] ^ 1]) + quote[1:]),
        "another monitor's key": (report, quote[:-1] + bytes([quote[-1] ^ 1])),
        "quote has 0 bytes": (report, b""),
        "not signed with the monitor's key": (bytes([report[0] ^ 1]) + report[1:], quote),
    }
    for reason, (forged_report, forged_quote) in forgeries.items():
        assert reason in trust.attestations(job, {1: forged_report}, forged_quote)[1].rejection


def altered(job, text):
    """With a letter of one of the firmware's messages changed."""
    assert job.firmware.content.count(text) == 1
    content = job.firmware.content.replace(text, b"X" + text[1:])
    return replace(job, firmware=Artefact(job.firmware.path, content))


@pytest.mark.parametrize(
    ("text", "part"), [(b"the monitor took trap", "monitor"), (b"the host took trap", "host")]
)
def test_an_altered_platform_shows_in_the_quote_and_gets_no_root_key(text, part):
    job = job_for(MEASURED | {"workload": "micro/hello"})
    found = measure(altered(job, text)).enclaves[0].attestation
    reports, quote = {1: bytes.fromhex(found.report)}, bytes.fromhex(found.quote)
    assert trust.attestations(job, reports, quote)[1].rejection.endswith(f"another {part}")

    kept = {"workload": "micro/hello", "hyperenclave.sealed_root": measure(job).sealed_root}
    assert "will not unseal" in measure(altered(job_for(MEASURED | kept), text)).reason


def test_a_sealing_key_follows_the_root_key_and_the_measurement():
    def booted(mode="gu", root=""):
        settings = MEASURED | {"hyperenclave.sealed_root": root, "hyperenclave.mode": mode}
        job = job_for(settings | {"workload": EDGE, "args": "key"})
        return measure(replace(job, programs=[replace(job.programs[0], client=None)]))

    own = booted()
    foreign_root = run("micro/hello", "gu", MEASURED, seed=2).sealed_root
    keys = [booted(root=own.sealed_root.upper()), booted(root=foreign_root), booted("p")]
    assert len(own.stdout.split()) == 4
    assert [each.stdout == own.stdout for each in keys] == [True, False, False]
    assert [each.exit_code for each in keys] == [0] * 3


@pytest.mark.parametrize("mode", first(1, ["mixed", "hu"]))
def test_the_engines_agree(mode):
    small = {"workload": "edge/exceptions", "param.operations": 5, "scheduler.tick": "100us"}
    small |= {"enclaves": 3, "harts": 2, "memory.chunk": "256KiB", "runtime.pages": "4KiB"}
    report = assert_engines_agree(
        QUICK | small | {"hyperenclave.mode": mode, "memory.pool": "32MiB"}
    )
    assert (report.ending, report.violation) == ("exit", None)


@pytest.mark.parametrize("seed", first(1, range(12)))
def test_random_calls_of_the_host_disturb_no_enclave(seed):
    arguments, output = TINY_RV8["rv8/qsort"]
    settings = {"workload": "rv8/qsort", "args": arguments, "memory.pool": "64MiB", "seed": seed}
    job = job_for(
        QUICK | STANDARD | settings | {"hyperenclave.mode": MODES[seed % 3], "platform": "rocket"}
    )
    meddler = guest.build_host(
        [f"{GUESTS}/host/meddler.c", "tests/designs/hyperenclave/guests/meddling.c"], "hyperenclave"
    )
    simulation = simulate(replace(job, auditor=meddler))
    log = read_log(simulation.console)
    assert (simulation.report.violation, log.failures) == (None, [])
    assert log.stdout[1] == log.stdout[2] == f"{output}\n".encode()
    assert int.from_bytes(log.stdout[0], "little") > 50, "many calls should work"


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(stock.spike_command, marks=pytest.mark.needs("dtc"), id="spike"),
        pytest.param(stock.qemu_command, marks=pytest.mark.needs("qemu-system-riscv64"), id="qemu"),
    ],
)
def test_the_same_images_run_on_other_simulators(tmp_path, command):
    three = {"workload": EDGE, "hyperenclave.mode": "mixed", "enclaves": 3, "harts": 2}
    log = boot(command, job_for(QUICK | three | {"memory.pool": "64MiB"}), tmp_path)
    assert (log.exit_codes, log.client_exit_codes) == ({1: 0, 2: 0, 3: 0}, [0] * 3)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"core.hypervisor": False}, "core.hypervisor=true"),
        ({"pmp.entries": 1}, "2 PMP entries"),
        ({"memory.reclaim": "2MiB"}, "reserved for good"),
        ({"iopmp.entries": 1}, "2 iopmp.entries"),
        ({"hyperenclave.host_folder": "/data"}, "set host=linux"),
    ],
)
def test_it_says_what_it_needs(settings, reason):
    result = teesim.run("micro/hello", QUICK | settings)
    assert result.status == "unsupported" and reason in result.reason


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hyperenclave.sealed_root": "abc"}, "a result's sealed_root"),
        *(
            ({"hyperenclave.host_folder": path}, "a path such as")
            for path in ("/", "data", "/a/../b", "/a/", "/proc/x", "/é", "/" + "a" * 127)
        ),
        ({"place": "host", "enclaves": 65}, "at most 64 processes"),
        ({"place": "host", "outputs": "/tmp"}, "which outputs needs"),
        ({"place": "host", "workload": "comm/pairs"}, "which this workload needs"),
        ({"place": "host", "workload": "edge/calls"}, "which a client on the host needs"),
    ],
)
def test_what_cannot_be_is_refused(settings, message):
    with pytest.raises(teesim.InputError, match=message):
        job_for(QUICK | {"workload": "micro/hello"} | settings)
