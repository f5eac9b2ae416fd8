"""What the user gives is what is built, whatever surrounds it."""

import os
import shutil

import pytest

import teesim
from teesim import InputError
from teesim.build import cross, zig
from teesim.build.cache import built
from teesim.workflows.run import job_for

QUICK = {"tee": "none"}
HEADERS = "#include <assert.h>\n#include <stdio.h>\n"


def workload(folder, code=None):
    folder.mkdir(exist_ok=True)
    if code:
        (folder / "main.c").write_text(HEADERS + code)
    (folder / "mine.toml").write_text('sources = "main.c"')
    return folder / "mine.toml"


def replace_unnoticed(path, text):
    """With the same size, time and inode."""
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


def test_an_assertion_runs_and_aborts(tmp_path):
    code = (
        "int main(int count, char **) { assert(puts(__DATE__) + fflush(0) >= 0);\nassert(!count); }"
    )
    result = teesim.run(workload(tmp_path, code), QUICK)
    assert result.stdout == "Jan  1 1970\n" and result.exit_code == 128 + 6
    assert "!count (main.c: main: 4)" in result.stderr


def test_a_store_through_a_null_pointer_is_made(tmp_path):
    code = 'static int *lost; int main() { puts("before"); fflush(0); *lost = 1; puts("after"); }'
    result = teesim.run(workload(tmp_path, code), QUICK)
    assert result.stdout == "before\n" and "cannot write 0x0" in result.reason


@pytest.mark.parametrize("variable", ["CPATH", "C_INCLUDE_PATH"])
def test_the_environment_does_not_reach_a_build(tmp_path, monkeypatch, variable):
    (tmp_path / "stray.h").touch()
    monkeypatch.setenv(variable, str(tmp_path))
    with pytest.raises(InputError, match=r"'stray\.h' file not found"):
        job_for({"workload": workload(tmp_path / "w", "#include <stray.h>\nint main() {}")})


def test_a_linked_source_finds_the_headers_beside_the_link(tmp_path):
    a = workload(tmp_path / "a", '#include "config.h"\nint main() { puts(NAME); }')
    b = workload(tmp_path / "b")
    (tmp_path / "b/main.c").symlink_to("../a/main.c")
    for name in "ab":
        (tmp_path / name / "config.h").write_text(f'#define NAME "{name}"\n')
    assert [teesim.run(each, QUICK).stdout for each in (a, b)] == ["a\n", "b\n"]


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ('char text[] =\n#include "data"\n;', "two"),
        ('char text[] = {\n#embed "data"\n, 0};', '"two"'),
        ('extern char text[]; asm(".data; text: .incbin \\"data\\"; .byte 0; .text");', '"two"'),
    ],
)
def test_any_file_that_a_source_reads_causes_a_rebuild(tmp_path, code, printed):
    (data := tmp_path / "data").write_text('"one"')
    mine = workload(tmp_path, code + "\nint main() { puts(text); }")
    before = job_for({"workload": mine}, QUICK).key
    replace_unnoticed(data, '"two"')
    result = teesim.run(mine, QUICK)
    assert result.stdout == printed + "\n" and result.provenance["key"] != before


def test_so_does_a_file_that_plain_assembly_reads(tmp_path):
    mine = workload(tmp_path, "extern char text[]; int main() { puts(text); }")
    mine.write_text('sources = ["main.c", "text.s"]')
    (tmp_path / "text.s").write_text('.globl text; .data; text: .incbin "data"; .byte 0\n')
    for text in ("one", "two"):
        (tmp_path / "data").write_text(text)
        assert teesim.run(mine, QUICK).stdout == text + "\n"


def test_a_plug_ins_header_causes_a_rebuild_however_it_is_named(tmp_path):
    mine = teesim.new("policy", tmp_path / "mine")
    (header := tmp_path / "size.h").write_text("#define SIZE 1\n")
    included = '#define NAME "size.h"\n#include NAME\nstatic_assert(SIZE == 1, "it is seen");\n'
    mine.write_text(included + mine.read_text())
    job_for({"workload": "micro/hello", "lpmp.policy": mine})
    replace_unnoticed(header, "#define SIZE 2\n")
    with pytest.raises(InputError, match="it is seen"):
        job_for({"workload": "micro/hello", "lpmp.policy": mine})


def test_a_moved_source_gives_the_same_program(tmp_path):
    here = workload(tmp_path / "a", "int main(int n, char **) { assert(n); puts(__TIMESTAMP__); }")
    there = shutil.copytree(here.parent, tmp_path / "a much longer name=é") / here.name
    (there.parent / "main.c").write_text((here.parent / "main.c").read_text() + "// built anew")
    os.utime(there.parent / "main.c", (0, 10**9))
    assert job_for({"workload": here}, QUICK).key == job_for({"workload": there}, QUICK).key


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: replace_unnoticed(path, "whale"),
        lambda path: path.chmod(0o755),
        lambda path: [each.write_bytes(b"") for each in path.parent.iterdir()],
    ],
)
def test_a_damaged_entry_of_the_cache_is_built_again(tmp_path, monkeypatch, damage):
    def make(target):
        made.append(target.write_text("whole"))

    made = []
    monkeypatch.setenv("TEESIM_CACHE", str(tmp_path))
    damage(built("file", [], "recipe", make).path)
    assert [built("file", [], "recipe", make).content for _ in range(2)] == [b"whole"] * 2
    assert len(made) == 2


def test_zig_forgets_its_libraries_if_one_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("TEESIM_CACHE", str(tmp_path))
    (source := tmp_path / "start.c").write_text("void _start(void) {}")
    words = [*cross.BARE, "-nostdlib", "-O2", "-c", source]
    library, manifest = tmp_path / "zig/o/1/libc.a", tmp_path / "zig/h/1"
    for path in (library, manifest):
        path.parent.mkdir(parents=True)
        path.write_text("whole")
    for _ in range(2):
        zig.link(words, tmp_path / "program")
    assert manifest.exists()
    library.write_text("")
    zig.link(words, tmp_path / "program")
    assert not manifest.exists()
