"""Other people's firmware: kernels, console input, extensions and regions of interest."""

import gzip
import json
import subprocess

import pytest

import teesim
from teesim.backends.spike.build import LANGUAGE
from teesim.build.tools import spike_folder
from teesim.common.sources import ROOT
from tests.support import GUESTS, assembled, assert_engines_agree, cli, first
from tests.support.debian import debian


@pytest.mark.needs("mmdebstrap")
@pytest.mark.parametrize("more", first(1, [["harts=2", "isa=rv64gch_zicclsm"], ["harts=1"]]))
def test_debians_opensbi_boots_linux_to_a_shell_and_powers_off(tmp_path, more):
    images = debian(tmp_path)
    (tmp_path / "typed").write_text("echo $((6 * 7))!\n/nproc\n/poweroff -f\n")
    settings = ["console.prompt=# ", "roi.begin=text:42!", "memory.pool=4MiB", "limit.seconds=5"]
    done = cli(
        *("exec", images.opensbi, "--kernel", images.kernel, "--initrd", images.initrd, "--json"),
        *("--bootargs", "console=ttyS0 rdinit=/sh", "--stdin", tmp_path / "typed"),
        *(f"--set={each}" for each in settings + more),
    )
    result = json.loads(done.stdout)
    assert (result["status"], result["exit_code"]) == ("ok", 0), result["stdout"][-2000:]
    assert f"/nproc\r\n{result['settings']['harts']}\r\n" in result["stdout"]
    assert "OpenSBI" in result["stdout"] and "Power down" in result["stdout"]
    assert 0 < result["owners"]["program"] < result["cycles"] and result["seconds"] < 0.2


def test_the_kernel_initrd_and_bootargs_are_where_the_device_tree_says(tmp_path):
    (tmp_path / "kernel").write_bytes(b"K")
    (tmp_path / "initrd").write_bytes(b"I")
    code = """li t2, 0x10000000
              .irp address, 0x80200000, 0xbfdff000
              li t0, \\address; lbu t0, (t0); sb t0, (t2)
              .endr
              addi a2, a1, 2000; 1: lbu t0, (a1); sb t0, (t2); addi a1, a1, 1; bltu a1, a2, 1b
              exit 0"""
    files = {name: tmp_path / name for name in ("kernel", "initrd")}
    output = teesim.exec(assembled(tmp_path, code), files, bootargs='a=1 "b c"').stdout
    assert output.startswith("KI") and 'a=1 "b c"\0' in output


def test_a_kernel_that_only_takes_ticks_is_ended(tmp_path):
    ticking = """li t0, 0x80; csrw mie, t0; li t0, 0x2004000
                 1: li t2, 10000; add t1, t1, t2; sd t1, (t0); wfi; j 1b"""
    firmware, limit = assembled(tmp_path, ticking), {"limit.seconds": 100}
    (tmp_path / "kernel").write_bytes(b"K")
    result = teesim.exec(firmware, limit, kernel=tmp_path / "kernel")
    assert "idle and silent" in result.reason and result.seconds == pytest.approx(60, abs=0.1)
    assert teesim.exec(firmware, limit).seconds == pytest.approx(100)


UART_ECHO = """li t2, 0x10000000; li t0, '>'; sb t0, (t2)
               1: lbu t0, 5(t2); andi t0, t0, 1; beqz t0, 1b
               lbu t0, (t2); sb t0, (t2); addi t0, t0, -10; bnez t0, 1b"""
HTIF_ECHO = """li t2, 0x0101 << 48; ori t0, t2, '>'; sd t0, tohost, t1
               1: li t0, 0x0100 << 48; sd t0, tohost, t1
               2: ld t0, fromhost; beqz t0, 2b; sd zero, fromhost, t1
               andi t0, t0, 255; or t3, t0, t2; sd t3, tohost, t1; addi t0, t0, -10; bnez t0, 1b"""


@pytest.mark.parametrize("echo", [UART_ECHO, HTIF_ECHO])
def test_input_is_typed_after_the_prompt(tmp_path, echo):
    (tmp_path / "typed").write_text("héllo\n", encoding="utf-8")
    firmware = assembled(tmp_path, f"{echo}; exit 0")
    typing = {"stdin": tmp_path / "typed", "limit.stuck": "1ms"}
    assert teesim.exec(firmware, typing | {"console.prompt": ">"}).stdout == ">héllo\n"
    assert teesim.exec(firmware, typing | {"console.prompt": "$"}).status == "limit"


@pytest.fixture(scope="module")
def tally(tmp_path_factory):
    library = tmp_path_factory.mktemp("extension") / "tally.so"
    flags = [*LANGUAGE, "-shared", "-fPIC", "-isystem", spike_folder() / "include"]
    source = ROOT / GUESTS / "extension/tally.cc"
    subprocess.run(["g++", *flags, source, "-o", library], check=True)
    return library


def test_an_extension_adds_instructions_and_csrs(tmp_path, tally):
    code = """li a1, 0x80400000; li t0, 5; sd t0, (a1); csrwi 0x8c0, 2; li a2, 8
              1: .4byte 0x00058533; addi a2, a2, -1; bnez a2, 1b
              slli a0, a0, 1; ori a0, a0, 1; sd a0, tohost, t1"""
    firmware = assembled(tmp_path, code)
    done = cli("exec", firmware, "--extlib", tally, "--extension", "tally", "--json")
    assert json.loads(done.stdout)["exit_code"] == 2 + 8 * 5
    settings = {"firmware": firmware, "extlib": tally, "extension": "tally"}
    assert_engines_agree(settings, exit_code=2 + 8 * 5, least_instructions=8 * 3)
    assert teesim.exec(firmware, extlib=tally).status == "error"  # loaded, but not switched on


def test_wrong_inputs_are_named(tmp_path):
    firmware = assembled(tmp_path, "exit 0")
    (tmp_path / "text").write_text("not a library")
    (tmp_path / "Image.gz").write_bytes(gzip.compress(b"kernel"))
    for words, message in [
        (["--extlib", tmp_path / "text"], "extlib"),
        (["--extension", "absent"], "absent"),
        (["--kernel", tmp_path / "Image.gz"], "gunzip"),
        (["--kernel", firmware], "both load at 0x80000000"),
        (["--initrd", tmp_path / "absent"], "there is no file"),
        (["--set", "roi.begin=symbol:_strat"], "did you mean '_start'"),
        (["--set", "roi.end=pc:0x80000001"], "odd"),
        (["--timeline", tmp_path / "absent/trace.json"], "cannot be written"),
    ]:
        done = cli("exec", firmware, *words)
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def spin(rounds):
    return f"li t0, {rounds}; 1: addi t0, t0, -1; bnez t0, 1b"


def say(text):
    return "; ".join(f"li t0, {ord(letter)}; sb t0, (t2)" for letter in text)


IN_THREE_PARTS = f"""li t2, 0x10000000
    {spin(5000)}; {say("ggoggoo")}; li a0, 1; slti x0, x0, 0x7e3; nop
    begin: {spin(1000)}; nop
    end: li a0, 0; slti x0, x0, 0x7e3; {say("go")}; {spin(7000)}; exit 3"""


@pytest.mark.parametrize("platform", ["unmatched", "boom"])
@pytest.mark.parametrize(
    ("begin", "end", "instructions"),
    [
        ("symbol:begin", "symbol:end", 2002),
        ("mark", "mark", 2005),
        ("text:goo", "text:go", 2011),
        ("mark", "symbol:end", 2003),
        ("", "symbol:begin", 10020),
        ("symbol:_start", "symbol:begin", 10020),
    ],
)
def test_a_region_of_interest_is_all_that_counts(tmp_path, platform, begin, end, instructions):
    firmware = assembled(tmp_path, IN_THREE_PARTS)
    settings = {"roi.begin": begin, "roi.end": end, "platform": platform}
    result = teesim.exec(firmware, settings)
    assert (result.status, result.exit_code, result.instructions) == ("ok", 3, instructions)
    assert result.cycles == result.phases["run"] == sum(result.breakdown.values())
    assert_engines_agree(settings | {"firmware": firmware}, exit_code=3)


@pytest.mark.parametrize("bound", ["roi.begin", "roi.end"])
def test_a_bound_that_is_never_reached_is_an_error(tmp_path, bound):
    result = teesim.exec(assembled(tmp_path, "exit 0"), {bound: "text:never"})
    assert (result.status, result.reason) == (
        "error",
        f"the guest exited before {bound}=text:never",
    )


def test_a_workloads_region_can_be_one_of_its_functions():
    whole = teesim.run("rv8/sha512", args=[600])
    region = teesim.run(
        "rv8/sha512", {"roi.begin": "symbol:main", "roi.end": "symbol:exit"}, args=[600]
    )
    assert 0.9 * whole.phases["run"] < region.phases["run"] < whole.phases["run"]


def test_firmware_and_its_inputs_can_be_swept(tmp_path):
    code = """li t0, 0x80200000; lbu t0, (t0); slli t0, t0, 8
              timed: 1: addi t0, t0, -1; bnez t0, 1b; done: exit 0"""
    kernels = [tmp_path / "short", tmp_path / "long"]
    for kernel, content in zip(kernels, (b"\1", b"\2"), strict=True):
        kernel.write_bytes(content)
    fixed = {
        "firmware": assembled(tmp_path, code),
        "roi": {"begin": "symbol:timed", "end": "symbol:done"},
    }
    experiment = {"set": fixed, "axes": {"kernel": kernels}, "baseline": {"kernel": kernels[0]}}
    table = teesim.sweep(experiment, tmp_path / "out")
    assert list(table["instructions"]) == [512, 1024]
    assert list(table["overhead"]) == pytest.approx([0, 1], abs=0.15)
