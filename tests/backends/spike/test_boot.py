"""How a user's firmware is started and watched: its device tree, its next stage and its console."""

import random
import struct
import subprocess

import pytest

import teesim
from teesim.common.device_tree import unflattened
from teesim.common.elf import Elf
from teesim.common.errors import InputError
from tests.support import assembled, cli, started
from tests.support.debian import debian

UART = "li t2, 0x10000000"
PRINT_TREE = f"""bnez a0, .; {UART}
                 lbu t0, 6(a1); slli t0, t0, 8; lbu t1, 7(a1); or t0, t0, t1; add t1, a1, t0
                 1: lbu t0, (a1); sb t0, (t2); addi a1, a1, 1; bltu a1, t1, 1b; exit 0"""
BOARD = """/dts-v1/; /memreserve/ 0x80000000 0x1000;
           / { model = "mine"; odd = [00 ff 41]; #address-cells = <2>; #size-cells = <2>; %s };"""


def dtc(*words, given):
    return subprocess.run(
        ["dtc", "-q", *words], input=given, capture_output=True, check=True
    ).stdout


def compiled(folder, source):
    (folder / "own.dtb").write_bytes(dtc("-I", "dts", "-O", "dtb", given=source.encode()))
    return folder / "own.dtb"


def source_of(tree):
    return dtc("-I", "dtb", "-O", "dts", given=tree).decode()


def printing(text):
    """Code, in which `text` is as the assembler reads a string."""
    return f"""{UART}; lla t1, 3f; 1: lbu t0, (t1); beqz t0, 4f; sb t0, (t2); addi t1, t1, 1; j 1b
               3: .asciz "{text}"; .balign 4, 0; 4:"""


def linked(folder, source, *flags):
    (folder / "own.S").write_text(source)
    build = ["riscv64-linux-gnu-gcc", "-nostdlib", "-static", "-Wl,-N,--build-id=none", *flags]
    subprocess.run([*build, "own.S", "-o", "own"], cwd=folder, check=True, capture_output=True)
    return folder / "own"


def printed(result):
    return result.stdout_bytes or result.stdout.encode()


def test_the_dumped_tree_is_what_the_firmware_gets_and_can_be_given_back(tmp_path, capsys):
    firmware, dumped = assembled(tmp_path, PRINT_TREE), tmp_path / "dumped.dtb"
    tree = printed(teesim.exec(firmware, dump_dtb=dumped, harts=2))
    assert dumped.read_bytes() == tree
    assert b"riscv-virtio" in unflattened(tree).get_property("compatible").data.split(b"\0")
    assert printed(teesim.exec(firmware, dtb=dumped, harts=2)) == tree
    assert "warning" not in capsys.readouterr().err
    teesim.exec(firmware, {"memory.pool": "4MiB"}, dtb=dumped)
    warnings = capsys.readouterr().err
    assert "set harts=2" in warnings and "memory from 0x80000000" in warnings


@pytest.mark.needs("dtc")
@pytest.mark.parametrize("chosen", ["", 'chosen { bootargs = "old"; };'])
def test_a_users_tree_gains_only_the_initrd_and_bootargs(tmp_path, chosen):
    firmware, own = assembled(tmp_path, PRINT_TREE), compiled(tmp_path, BOARD % chosen)
    assert printed(teesim.exec(firmware, dtb=own)) == own.read_bytes()
    (initrd := tmp_path / "initrd").write_bytes(b"I")
    dumped = tmp_path / "dumped.dtb"
    words = ["--dtb", own, "--initrd", initrd, "--bootargs", "new", "--dump-dtb", dumped, "--json"]
    assert cli("exec", firmware, *words).returncode == 0
    more = """chosen { linux,initrd-start = <0 0xbfdff000>; linux,initrd-end = <0 0xbfdff001>;
                       bootargs = "new"; };"""
    assert source_of(dumped.read_bytes()) == source_of(
        compiled(tmp_path, BOARD % more).read_bytes()
    )


@pytest.mark.needs("dtc")
def test_a_wrong_or_damaged_tree_is_refused(tmp_path):
    firmware, file = assembled(tmp_path, "exit 0"), tmp_path / "given.dtb"
    overlay = compiled(tmp_path, "/dts-v1/; /plugin/; &soc { a; };").read_bytes()
    whole = compiled(tmp_path, BOARD % "").read_bytes()
    for content, message in [
        (b"", "not a flattened"),
        (firmware.read_bytes(), "not a flattened"),
        (BOARD.encode(), "source"),
        (overlay, "overlay"),
        (whole[:-1], "cut short"),
        (whole.replace(struct.pack(">2I", 2, 9), struct.pack(">2I", 4, 9)), "damaged"),
        (whole[:20] + struct.pack(">2I", 3, 2) + whole[28:], "version 3"),
        (whole + bytes(1 << 20), "larger than"),
    ]:
        file.write_bytes(content)
        with pytest.raises(InputError, match=f"given.dtb: .*{message}"):
            teesim.exec(firmware, dtb=file)
    with pytest.raises(InputError, match="dtb is for firmware"):
        teesim.run("micro/hello", dtb=file)


def test_any_damage_to_a_tree_is_harmless_or_an_input_error(tmp_path):
    teesim.exec(assembled(tmp_path, "exit 0"), dump_dtb=tmp_path / "tree")
    whole, draw, refused = (tmp_path / "tree").read_bytes(), random.Random(1), 0
    for _ in range(500):
        damaged = bytearray(whole)
        damaged[draw.randrange(len(whole))] = draw.choice([0, 1, 2, 3, 4, 9, 47, 255])
        try:
            unflattened(bytes(damaged)).to_dtb(version=17)
        except InputError:
            refused += 1
    assert 100 < refused < 500


def test_a_dump_replaces_only_an_earlier_tree(tmp_path):
    firmware, tree, notes = assembled(tmp_path, "exit 0"), tmp_path / "tree", tmp_path / "board.dts"
    for harts in (2, 1):
        teesim.exec(firmware, dump_dtb=tree, harts=harts)
    notes.write_text("mine")
    (tmp_path / "link").symlink_to(tree)
    before = tree.read_bytes()
    assert b"cpu@1" not in before
    for target, settings, message in [
        (tmp_path / "link", {"dtb": tree, "bootargs": "other"}, "an input of this run"),
        (notes, {}, "not a flattened device tree"),
        (tmp_path / "absent/tree", {}, "cannot be written"),
    ]:
        with pytest.raises(InputError, match=message):
            teesim.exec(firmware, settings, dump_dtb=target)
    assert (tree.read_bytes(), notes.read_text()) == (before, "mine")


@pytest.mark.needs("mmdebstrap")
@pytest.mark.needs("riscv64-linux-gnu-gcc")
@pytest.mark.parametrize("flat", [True, False])
def test_opensbis_fw_dynamic_starts_the_kernel(tmp_path, flat):
    code = ".globl _start; _start: li a0, 'K'; li a7, 1; ecall; li a7, 8; ecall"
    kernel = linked(tmp_path, code if flat else f".word 0; {code}", "-Ttext=0x80400000")
    if flat:
        kernel.write_bytes(Elf(kernel.read_bytes()).flat_image())
    firmware = debian(tmp_path).opensbi.with_name("fw_dynamic.elf")
    result = teesim.exec(firmware, kernel=kernel, harts=4)
    assert (result.status, result.stdout[-2:]) == ("ok", "\nK"), result.reason


@pytest.mark.needs("mmdebstrap")
@pytest.mark.thorough
@pytest.mark.parametrize("more", ["", "panic=-1"])
def test_a_panic_of_debians_kernel_is_the_reason(tmp_path, more):
    images = debian(tmp_path)
    settings = {"kernel": images.kernel, "bootargs": f"console=ttyS0 {more}", "memory.pool": "4MiB"}
    result = teesim.exec(images.opensbi.with_name("fw_dynamic.elf"), settings)
    assert result.status == "error" and "Unable to mount root fs" in result.reason
    assert result.seconds < 3


PANIC = "Kernel panic - not syncing: No working init found."


@pytest.mark.parametrize(
    ("text", "then"),
    [
        (f"{PANIC}\\r\\n---[ end {PANIC} ]---\\r\\n", "1: csrr t0, mcycle; j 1b"),
        (f"{PANIC}\\r\\n", "1: wfi; j 1b"),  # as after a reset that nothing heeds
    ],
)
def test_a_panic_ends_the_run_at_once(tmp_path, text, then):
    result = teesim.exec(assembled(tmp_path, f"{printing(text)} {then}"))
    assert (result.status, result.reason) == ("error", f"the kernel has stopped: {PANIC}")
    assert result.instructions < 1000


def test_a_guest_may_speak_of_a_panic_and_go_on(tmp_path):
    code = printing(PANIC + "\\n") + "exit 0"
    assert teesim.exec(assembled(tmp_path, code)).status == "ok"


@pytest.mark.needs("riscv64-linux-gnu-gcc")
def test_tohost_is_found_where_it_is_loaded_and_refused_outside_ram(tmp_path):
    code = ".globl _start, tohost; _start: li t0, 7; li t1, 0x80001000; sd t0, (t1); j ."
    outside = linked(tmp_path, f"{code}; tohost = 0x1000", "-Ttext=0x80000000")
    with pytest.raises(InputError, match="its tohost is at 0x1000, outside RAM"):
        teesim.exec(outside)
    (tmp_path / "link.ld").write_text(
        """SECTIONS { .text 0x80000000 : { *(.text) }
                      .data 0xf0000000000 : AT(0x80001000) { *(.data) } }"""
    )
    virtual = linked(tmp_path, f"{code}; .data; tohost: .dword 0", "-Tlink.ld")
    assert teesim.exec(virtual).exit_code == 3


def test_an_exit_code_that_lacks_its_low_bit_is_explained(tmp_path):
    firmware = assembled(tmp_path, "li t0, 2; sd t0, tohost, t1; j .")
    result = teesim.exec(firmware, {"limit.stuck": "1ms"})
    assert result.status == "error" and "twice the exit code plus 1" in result.reason


def test_the_console_is_shown_while_the_firmware_runs(tmp_path):
    endless = assembled(tmp_path, printing("login: ") + "1: addi t0, t0, 1; j 1b")
    with started("exec", endless, stdout=subprocess.PIPE) as process:
        assert process.stdout.read(7) == "login: " and process.poll() is None


def test_what_was_shown_is_not_shown_again(tmp_path):
    pause = "li t0, 200000; 1: csrw mscratch, t0; sfence.vma; addi t0, t0, -1; bnez t0, 1b;"
    code = printing("one \\303") + pause + printing("\\251 two\\n") + "exit 0"
    assert cli("exec", assembled(tmp_path, code)).stdout.startswith("one é two\n\n")
