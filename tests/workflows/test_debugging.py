"""--gdb with Debian's GDB, and --trace against Spike's own log."""

import json
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import teesim
from teesim.build.tools import spike_folder
from teesim.common.errors import InputError
from teesim.workflows.exports import Exports
from teesim.workflows.run import job_for, run_job
from tests.support import assembled
from tests.support.flaws import with_flaw

QUICK = ["--set", "runtime.verify=false"]
EXIT = "li a0, 1; sd a0, tohost, t1; j ."
DATA = 0x80100000


@contextmanager
def waiting(*words):
    command = [sys.executable, "-m", "teesim", *map(str, words), "--gdb", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        try:
            found = (re.search(rb"target remote (127\.0\.0\.1:\d+)", line) for line in run.stderr)
            yield run, next(filter(None, found))[1].decode()
        finally:
            run.kill()


def gdb_command(address, commands):
    every = [f"target remote {address}", *commands]
    return ["gdb-multiarch", "-nx", "-batch", *(f"-ex={each}" for each in every)]


def in_gdb(address, *commands):
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(gdb_command(address, commands), timeout=120, check=False, **output).stdout


def debug(words, *commands):
    """What GDB printed, and the run's result."""
    with waiting(*words) as (run, address):
        return in_gdb(address, *commands), json.loads(run.communicate(timeout=120)[0])


def timing_of(result):
    return [result[key] for key in ("status", "cycles", "instructions", "breakdown", "counters")]


@pytest.mark.parametrize("platform", ["unmatched", "boom"])
def test_it_stops_in_the_monitor_the_runtime_and_the_program_and_changes_no_cycle(platform):
    printed, result = debug(
        ["run", "micro/hello", "--platform", platform, *QUICK],
        *("tbreak enclave_create", "continue", "p $priv"),
        *("tbreak program_load", "continue", "p $priv"),
        *("break main", "continue", "p $priv", "x/s *(char **)$a1", "stepi 20", "continue"),
    )
    stops = re.findall(r"reakpoint \d, .* in (\w+) ", printed)
    assert stops == ["enclave_create", "program_load", "main"], printed
    assert re.findall(r"^\$\d = (\d)", printed, re.MULTILINE) == ["3", "1", "0"]
    assert 'hello"' in printed and "exited normally" in printed
    alone = teesim.run("micro/hello", {"runtime.verify": False}, platform=platform)
    assert timing_of(result) == timing_of(alone.model_dump())


def test_watchpoints_registers_csrs_and_memory(tmp_path):
    code = f"""li s0, {DATA}; li t0, 77; csrw mscratch, t0; sd t0, 8(s0); sd t0, (s0)
               written: ld t1, 16(s0); read: ld a0, 24(s0); add a0, a0, s1
               slli a0, a0, 1; ori a0, a0, 1; sd a0, tohost, t1; j ."""
    printed, result = debug(
        ["exec", assembled(tmp_path, code)],
        *(f"watch *(long *){DATA}", f"rwatch *(long *){DATA + 16}", "continue", "info symbol $pc"),
        *("p $mscratch", "continue", "info symbol $pc", "set $mscratch = 1"),
        *(f"set *(long *){DATA + 24} = 40", "set $s1 = 2", "x/g 0", "continue"),
    )
    assert re.findall(r"^(\w+) in section", printed, re.MULTILINE) == ["written", "read"], printed
    assert "New value = 77" in printed and "$1 = 77" in printed
    assert "Could not write register" in printed and "Cannot access memory" in printed
    assert result["exit_code"] == 42


def test_harts_are_threads(tmp_path):
    code = f"csrr t0, mhartid; li t1, 2; beq t0, t1, third; 1: wfi; j 1b; third: {EXIT}"
    printed, _ = debug(
        ["exec", assembled(tmp_path, code), "--set", "harts=3"],
        *("break *third", "continue", "p $mhartid", "thread 1", "p $mhartid", "info threads"),
    )
    assert re.findall(r"^\$\d = (\d)", printed, re.MULTILINE) == ["2", "0"], printed
    assert all(f'"hart {hart}"' in printed for hart in range(3))


def test_it_stops_where_the_monitor_traps(tmp_path):
    code = f"""lla t0, 1f; csrw mtvec, t0; ecall; .balign 4; 1: lla t0, 2f; csrw mtvec, t0
               wild: ld t0, 8(zero); .balign 4; 2: {EXIT}"""
    printed, result = debug(["exec", assembled(tmp_path, code)], "continue", "continue")
    assert re.search(r"cause 5 and tval 0x8\.\s+.*SIGSEGV.*\n.* in wild ", printed), printed
    assert printed.count("The monitor traps") == 1 and result["status"] == "ok"


def test_it_stops_at_a_violation():
    job = with_flaw(
        job_for({"workload": "micro/hello", "runtime.verify": False}), "an integer register is kept"
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(run_job, job, Exports(gdb=port))
        printed = in_gdb(f"127.0.0.1:{port}", "continue", "p $priv")  # it tries until that listens
    assert "The run ends here: violation" in printed and re.search(r"\$1 = \d", printed)
    assert run.result().status == "violation"


def test_ctrl_c_stops_a_guest_that_runs_on(tmp_path):
    firmware = assembled(tmp_path, "li s1, 0; spin: addi s0, s0, 1; beqz s1, spin\n" + EXIT)
    with waiting("exec", firmware, "--set", "limit.instructions=0") as (run, address):
        commands = ["tbreak *spin", "continue", "echo resumed\\n", "continue", "set $s1 = 1"]
        with subprocess.Popen(gdb_command(address, commands), stdout=subprocess.PIPE) as gdb:
            next(line for line in gdb.stdout if b"resumed" in line)
            time.sleep(1)
            gdb.send_signal(signal.SIGINT)
            assert b"SIGINT" in gdb.communicate(timeout=60)[0]
        assert json.loads(run.communicate(timeout=60)[0])["status"] == "ok"


def test_a_client_that_talks_nonsense_and_goes_costs_the_run_nothing(tmp_path):
    packets = [
        "",
        "m",
        "M80000000,9:00",
        "Z9,0,0",
        "p99999",
        "P21=",
        "Hg99",
        "vCont;",
        "qXfer:threads:read::ffff,1",
    ]
    with waiting("exec", assembled(tmp_path, EXIT)) as (run, address):
        host, port = address.split(":")
        with socket.create_connection((host, int(port))) as client:
            client.sendall(
                "".join(f"${each}#00" for each in packets).encode() + b"$" + b"x" * 99999
            )
        assert json.loads(run.communicate(timeout=60)[0])["status"] == "ok"


def test_a_port_that_is_taken_is_refused_before_the_trace_is_touched(tmp_path):
    (trace := tmp_path / "trace").write_text("earlier")
    with socket.create_server(("127.0.0.1", 0)) as other, pytest.raises(InputError, match="in use"):
        teesim.run("micro/hello", gdb=other.getsockname()[1], trace=trace)
    assert trace.read_text() == "earlier"


def test_a_trace_may_not_replace_an_input(tmp_path):
    firmware = tmp_path / "firmware.elf"
    firmware.write_bytes(content := assembled(tmp_path, EXIT).read_bytes())
    with pytest.raises(InputError):
        teesim.exec(firmware, trace=firmware)
    assert firmware.read_bytes() == content


def test_the_trace_is_spikes_own_commit_log(tmp_path):
    code = f"""li s0, {DATA}; li t0, 0x2000; csrs mstatus, t0; li a2, 3
               1: sb a2, 1(s0); lw a3, (s0); amoadd.w a4, a2, (s0); fcvt.d.l ft0, a3
               fsd ft0, 8(s0); fdiv.d ft11, ft0, ft0; addi a2, a2, -1; bnez a2, 1b
               lla t0, 2f; csrw mtvec, t0; ecall; .balign 4; 2: {EXIT}"""
    firmware, ours, theirs = assembled(tmp_path, code), tmp_path / "ours", tmp_path / "theirs"
    teesim.exec(firmware, trace=ours)
    spike = [spike_folder() / "bin/spike", "--isa=rv64gc", "--log-commits", f"--log={theirs}"]
    subprocess.run([*spike, firmware], check=True)
    lines = ours.read_text().splitlines()
    past_its_rom = [line for line in theirs.read_text().splitlines() if " 0x000000008" in line[:24]]
    assert len(lines) > 30 and lines == past_its_rom[: len(lines)]


@pytest.mark.parametrize("platform", ["rocket", "nanhu"])
def test_the_trace_is_of_the_region_of_interest_and_changes_no_cycle(tmp_path, platform):
    region = {"roi.begin": "symbol:main", "roi.end": "symbol:exit", "runtime.verify": False}
    traced = teesim.run("micro/hello", region, platform=platform, trace=tmp_path / "trace")
    alone = teesim.run("micro/hello", region, platform=platform)
    assert timing_of(traced.model_dump()) == timing_of(alone.model_dump())
    lines = (tmp_path / "trace").read_text().splitlines()
    assert len(lines) == traced.instructions > 50 and lines[0].startswith("core   0: 0 ")
