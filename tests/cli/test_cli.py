"""The commands, their output and their exit status."""

import json
import os
import random
import sys

import pytest

from teesim import HostError, InputError
from teesim.build import tools
from teesim.common.elf import Elf
from tests.support import GUESTS, assembled, cli, glibc_program, musl_program

CONTRACT = {
    *("status", "reason", "exit_code", "stdout", "cycles", "instructions", "seconds", "phases"),
    *("enclaves", "breakdown", "checker", "counters", "metrics", "host_seconds", "settings"),
    "provenance",
}


def test_run_prints_one_json_object_with_every_field():
    done = cli(
        "run", "micro/random", "--tee", "none", "--set", "seed=7", "--json", "--", "4", "100"
    )
    result = json.loads(done.stdout)
    assert done.returncode == 0 and result.keys() >= CONTRACT
    assert result["stdout"] == "random: 100 accesses\n"
    assert result["seconds"] == result["cycles"] / 1.2e9
    assert result["counters"]["lpmp.faults"] == 0 and result["metrics"]["access_cycles"] > 100
    assert (result["settings"]["tee"], result["settings"]["seed"]) == ("none", 7)


def test_the_guests_text_and_exit_code_are_its_own(tmp_path):
    (tmp_path / "input").write_text("[bold]as typed[/bold]\n")
    words = ["--stdin", tmp_path / "input", "--env", "K=V", "--", "--help", "[red]"]
    done = cli("run", musl_program("echo"), *words)
    assert done.returncode == 0
    assert (
        "argument --help\nargument [red]\nenvironment K=V\n[bold]as typed[/bold]\n" in done.stdout
    )
    assert ["exit", "code", "3"] in [line.split() for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["--set", "limit.instructions=1000"], "limit"),
        (["--tee", "keystone", "--set", "enclaves=7"], "unsupported"),
    ],
)
def test_a_run_that_does_not_complete_exits_1(words, status):
    done = cli("run", "micro/hello", "--json", *words)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, status)


def execute(folder, code, *words):
    done = cli("exec", assembled(folder, code), "--json", *words)
    return done.returncode, json.loads(done.stdout)


def test_exec_ends_on_tohost_with_the_uarts_output(tmp_path):
    status, result = execute(tmp_path, "li t0, 0x10000000; li t1, 'A'; sb t1, (t0); exit 3")
    assert (status, result["exit_code"], result["stdout"]) == (0, 3, "A")
    assert result["phases"]["run"] == result["cycles"] == sum(result["breakdown"].values())


def test_exec_ends_at_power_off(tmp_path):
    status, result = execute(tmp_path, "li t0, 0x100000; li t1, 0x93333; sw t1, (t0); j .")
    assert (status, result["exit_code"], result["instructions"]) == (0, 9, 4)


def test_htif_writes_to_the_console_and_reaches_no_file(tmp_path):
    def call(block):
        wait = "1: ld t0, fromhost; beqz t0, 1b; sd zero, fromhost, t1"
        return f"lla t0, {block}; sd t0, tohost, t1; {wait}"

    code = f"""{call("write")}; {call("open")}
        ld a0, open; neg a0, a0; slli a0, a0, 1; ori a0, a0, 1; sd a0, tohost, t1; j .
        .data; write: .dword 64, 1, text, 3; open: .dword 56, -100, text, 3; text: .ascii "hi!" """
    _, result = execute(tmp_path, code)
    assert (result["stdout"], result["exit_code"]) == ("hi!", 38)


def test_any_firmware_can_mark_its_phases(tmp_path):
    def phase(number):
        return f"li a0, 1; li a1, {number}; slti x0, x0, 0x7e0"

    work = "li t0, 50000; 1: addi t0, t0, -1; bnez t0, 1b"
    _, result = execute(tmp_path, f"{phase(0)}; {phase(1)}; {work}; {phase(2)}; {phase(3)}; exit 0")
    assert result["phases"]["run"] == pytest.approx(2 * 50000, rel=0.01)


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        (
            "nop; broken: unimp",
            "error",
            "in a loop: after an illegal instruction at pc 0x80000002 (broken)",
        ),
        ("sleeper: wfi; j sleeper", "error", "an interrupt that nothing will raise"),
        ("nop; spinner: j spinner", "limit", "hangs at pc 0x80000002 (spinner)"),
        (
            "lla t0, 1f; csrw mtvec, t0; ld t0, (zero); .balign 4; 1: mret",
            "limit",
            "a load access fault",
        ),
    ],
)
def test_firmware_that_cannot_go_on_is_stopped_and_explained(tmp_path, code, status, words):
    exit_status, result = execute(tmp_path, code, "--set", "limit.stuck=2ms")
    assert (exit_status, result["status"]) == (1, status) and words in result["reason"]


def test_waiting_for_the_clock_is_no_hang(tmp_path):
    code = "li t1, 20000; 1: csrr t0, time; bltu t0, t1, 1b; exit 0"
    assert execute(tmp_path, code, "--set", "limit.stuck=2ms")[1]["status"] == "ok"


def assert_refused(done, *words):
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert all(word in done.stderr for word in words), done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "micro/hello", "--set", "pmp.entry=4"], "did you mean 'pmp.entries'"),
        (["run", "micro/hello", "--set", "pmp.entries"], "KEY=VALUE"),
        (["run", "micro/hello", "--backend", "qemu"], "use one of gem5"),
        (["run", "micro/hello", "--stdin", "missing"], "there is no file"),
        (["run", "./missing"], "teesim list workloads"),
        (["run", sys.executable], "built for x86-64, not RISC-V"),
        (["exec", __file__], "not an ELF file"),
        (["sweep", "missing.toml"], "missing.toml: No such file"),
        (["reproduce", "coffer/fig88"], "did you mean 'coffer/fig8'"),
        (["reproduce", "coffer", "--scale", "huge"], "quick, paper"),
        (["reproduce", "coffer", "--jobs", "0"], "1 or more"),
    ],
)
def test_wrong_input_gets_one_line_and_exits_2(tmp_path, words, message):
    assert_refused(cli(*words, cwd=tmp_path), message)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kept", [0, 10, 60, 200, 5000, -100])
def test_a_program_cut_short_is_refused(tmp_path, kept):
    (tmp_path / "cut").write_bytes(musl_program("echo").read_bytes()[:kept])
    assert_refused(cli("run", tmp_path / "cut"), "cut", "cut short" if kept else "not an ELF")


def test_each_kind_of_elf_is_sent_to_its_own_command(tmp_path):
    assert_refused(cli("exec", musl_program("echo")), "teesim run")


@pytest.mark.needs("riscv64-linux-gnu-gcc")
@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        ("position", ["-march=rv32imac", "-mabi=ilp32", "-nostdlib", "-static"], "built for RV32"),
        ("echo", ["-shared", "-fPIC"], "a shared library"),
        ("echo", ["-c"], "link it first"),
    ],
)
def test_other_risc_v_files_are_refused(tmp_path, source, flags, message):
    program = glibc_program(tmp_path, [f"{GUESTS}/programs/{source}.c"], *flags)
    assert_refused(cli("run", program), message)


def test_damaged_headers_are_refused_or_read_but_never_crash(tmp_path):
    whole, rng, refused = assembled(tmp_path, "exit 0").read_bytes(), random.Random(1), 0
    for _ in range(100):
        damaged = bytearray(whole)
        for _ in range(3):
            place = rng.choice([rng.randrange(4, 400), -rng.randrange(1, 700)])
            damaged[place] = rng.choice([0, 255, rng.randrange(256)])
        try:
            Elf(bytes(damaged)).symbol_at(0x80000000)
        except InputError:
            refused += 1
    assert 0 < refused < 100


@pytest.mark.parametrize(
    ("what", "name"),
    [
        ("platforms", "unmatched"),
        ("tees", "keystone"),
        ("workloads", "rv8/sha512"),
        ("experiments", "coffer/fig8"),
        ("settings", "pmp.cached_in_tlb"),
    ],
)
def test_list(what, name):
    assert name in cli("list", what).stdout.split()
    assert name in [row["name"] for row in json.loads(cli("list", what, "--json").stdout)]


@pytest.mark.parametrize("words", [("run", "micro/hello"), ("audit",)])
def test_an_option_for_a_setting_is_refused_when_given_twice(words):
    done = cli(*words, "--tee", "none", "--tee=coffer")
    assert (done.returncode, done.stderr) == (
        2,
        "teesim: --tee is given twice; it takes one value\n",
    )


def test_list_gives_a_platforms_values_with_their_sources():
    rows = json.loads(cli("list", "settings", "--platform", "nanhu", "--json").stdout)
    (row,) = (row for row in rows if row["name"] == "dtlb.entries")
    assert (row["default"], row["source"]) == (
        "80",
        "XiangShan, nanhu branch; Dep-TEE's Table 3 has 136",
    )


def test_doctor_passes_here_and_says_what_to_install_elsewhere():
    assert cli("doctor").returncode == 0
    bare = cli("doctor", env=os.environ | {"PATH": ""})
    assert bare.returncode == 1 and "apt install g++" in bare.stdout


def test_another_spike_is_refused(monkeypatch):
    monkeypatch.setattr(tools, "version", lambda package: "0.0.6")
    with pytest.raises(HostError, match=r"pip install spike==0\.0\.5\.dev20"):
        tools.spike_folder.__wrapped__()
