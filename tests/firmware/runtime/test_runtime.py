"""Unmodified Linux programs on the runtime, and what happens when they go wrong."""

from pathlib import Path

import pytest

import teesim
from teesim.build import debian, tools
from teesim.common.elf import Elf
from tests.support import GUESTS, TINY_RV8, first, glibc_program, musl_program
from tests.support.machines import DESIGNS

ECHO = [f"{GUESTS}/programs/echo.c"]
every_form = pytest.mark.parametrize(
    "form",
    [
        {"runtime.pages": pages, "runtime.port": port}
        for pages in ("2MiB", "4KiB")
        for port in ("supervisor", "user")
    ],
    ids=lambda form: "-".join(form.values()),
)
needs_gcc = pytest.mark.needs("riscv64-linux-gnu-gcc")


@pytest.mark.parametrize("workload", TINY_RV8)
@pytest.mark.parametrize("tee", first(2, DESIGNS))
def test_each_rv8_equivalent_gives_its_answer(workload, tee):
    args, answer = TINY_RV8[workload]
    result = teesim.run(workload, {"memory.region": "16MiB"}, tee=tee, args=args)
    assert (result.status, result.exit_code, result.stdout) == ("ok", 0, answer + "\n")
    assert result.unknown_calls == []


def assert_echoes(program, folder, settings):
    (folder / "input").write_text("from stdin\n")
    given = {"args": ["two words", "", "é"], "env": ["A=1", "B= x=y"], "stdin": folder / "input"}
    result = teesim.run(program, settings | given)
    assert result.stdout.splitlines() == [
        *(f"argument {word}" for word in [program.name, *given["args"]]),
        *(f"environment {entry}" for entry in given["env"]),
        "from stdin",
        "thread-local 42, zeroed 0",
    ]
    assert (result.status, result.exit_code, result.unknown_calls) == ("ok", 4, [])


@every_form
def test_a_musl_program_gets_its_arguments_environment_and_input(tmp_path, form):
    assert_echoes(musl_program("echo"), tmp_path, form)


@needs_gcc
@every_form
def test_so_does_a_glibc_program(tmp_path, form):
    assert_echoes(glibc_program(tmp_path, ECHO), tmp_path, form)


@needs_gcc
def test_a_static_pie_program_runs(tmp_path):
    flags = ["-nostdlib", "-fPIE", "-pie", "-Wl,--no-dynamic-linker,--entry=start,--no-relax"]
    program = glibc_program(tmp_path, [f"{GUESTS}/programs/position.c"], *flags)
    assert teesim.run(program).exit_code == 7


@needs_gcc
@pytest.mark.needs("mmdebstrap")
def test_one_program_runs_as_a_static_pie_and_dynamically_linked_too(tmp_path):
    assert_echoes(glibc_program(tmp_path, ECHO, "-pie"), tmp_path, {})
    # Only the newer C library and linker can make a static PIE.
    libc = debian.fetch(["libc6-dev"]).folder / "usr/lib/riscv64-linux-gnu"
    gcc = Path(tools.run_tool(["riscv64-linux-gnu-gcc", "-print-libgcc-file-name"]).strip()).parent
    files = [libc / "rcrt1.o", glibc_program(tmp_path, ECHO, "-c", "-fPIE"), libc / "libc.a"]
    program = tmp_path / "static-pie"
    flags = ["-static", "-pie", "--no-dynamic-linker", f"-L{gcc}", "-lgcc", "-lgcc_eh"]
    tools.run_tool([tools.zig(), "ld.lld", *files, *flags, "-o", program])
    assert (elf := Elf(program.read_bytes())).relocatable and not elf.dynamic
    assert_echoes(program, tmp_path, {})


@needs_gcc
def test_segments_may_share_a_page(tmp_path):
    packed = "-Wl,-z,max-page-size=16,-z,common-page-size=16,-z,norelro"
    assert_echoes(glibc_program(tmp_path, ECHO, "-static", packed), tmp_path, {})


@needs_gcc
@every_form
def test_glibcs_allocator_works_on_a_large_heap(tmp_path, form):
    program = glibc_program(tmp_path, ["workloads/rv8/qsort.c", "workloads/rv8/sort.c"])
    assert (
        teesim.run(program, form, args="600000").stdout == "qsort: 600000 keys, largest 3161985\n"
    )


@every_form
def test_memory_calls_behave_as_on_linux(form):
    result = teesim.run(musl_program("memory"), form | {"memory.pool": "64MiB"})
    assert (result.stdout, result.reason) == ("done\n", None)
    assert (result.unknown_calls, result.unknown_call_names) == ([116, 499], ["syslog", "499"])


def test_small_pages_come_on_demand_and_megapages_at_once():
    small, large = (
        teesim.run("micro/random", {"runtime.pages": pages}, args="64 100").counters
        for pages in ("4KiB", "2MiB")
    )
    assert (small["memory.chunks"], large["memory.chunks"]) == (2, 2 + 32)


def test_the_seed_alone_decides_a_run():
    def observed(seed):
        result = teesim.run(musl_program("echo"), {"memory.fragmentation": 0.5}, seed=seed)
        return result.model_dump(exclude={"host_seconds"})

    assert observed(1) == observed(1)
    assert observed(1)["stderr"] != observed(2)["stderr"]


def misbehave(way, settings=None):
    result = teesim.run(musl_program("misbehave"), settings, args=[way])
    assert result.stdout.startswith("started\n")
    return result


@pytest.mark.parametrize("port", ["supervisor", "user"])
@pytest.mark.parametrize(
    ("way", "code", "words"),
    [
        ("null", 139, "segmentation fault: cannot write 0x2 at pc"),
        ("code", 139, "(write_to)"),
        ("illegal", 132, "illegal instruction 0x30002073"),
        ("misaligned-atomic", 135, "misaligned access"),
        ("abort", 134, "raised signal 6"),
        ("deadlock", 137, "deadlock: every thread waits"),
    ],
)
def test_a_crash_is_explained(port, way, code, words):
    result = misbehave(way, {"runtime.port": port})
    assert (result.status, result.exit_code) == ("error", code)
    assert words in result.reason


def test_large_buffers_get_megapages_though_malloc_gives_hints():
    large, small = (
        teesim.run("rv8/aes", {"runtime.pages": pages}, tee="none").counters["dtlb.misses"]
        for pages in ("2MiB", "4KiB")
    )
    assert large < 200 and small > 3 * 512


def test_a_hang_is_stopped_and_located():
    result = misbehave("spin", {"limit.stuck": "50ms"})
    assert (result.status, result.exit_code) == ("limit", None)
    assert "hangs" in result.reason and "(spin)" in result.reason


def test_a_loop_that_gets_somewhere_is_no_hang():
    result = misbehave("count", {"limit.stuck": "1ms", "limit.seconds": "100ms"})
    assert result.reason.startswith("reached limit.seconds=100ms")
    assert result.seconds == pytest.approx(0.1, rel=0.02)


def test_a_storm_at_its_limit_keeps_its_counters():
    storm = {"memory.fragmentation": 1, "lpmp.flush": "all", "limit.instructions": "20M"}
    result = teesim.run("micro/random", storm | {"runtime.verify": False})
    assert result.status == "limit" and "traps constantly" in result.reason
    assert result.counters["lpmp.faults"] > 10_000
    assert result.instructions == pytest.approx(20e6, rel=0.01)


@pytest.mark.parametrize("pages", ["2MiB", "4KiB"])
def test_exhaustion_is_enomem_unless_the_program_asked_for_no_reservation(pages):
    small = {"memory.pool": "16MiB", "runtime.pages": pages}
    assert misbehave("exhaust", small).stdout.endswith("refused\n")
    assert "out of memory" in misbehave("overcommit", small).reason


def test_full_page_tables_name_the_setting_that_helps():
    sparse = {"runtime.pages": "4KiB", "args": "2000 5000"}
    assert "memory.pinned" in teesim.run("micro/random", sparse).reason
    assert teesim.run("micro/random", sparse | {"memory.pinned": "8MiB"}).status == "ok"


@pytest.mark.thorough
def test_output_past_the_limit_is_cut_and_counted():
    result = misbehave("flood")
    lost = result.counters["output.lost_bytes"]
    assert (result.status, result.exit_code) == ("ok", 0)
    assert lost > 1 << 20 and len(result.stdout) + lost == len("started\n") + (17 << 20)
