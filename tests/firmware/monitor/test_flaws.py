"""The way in which tests leave a safeguard out of the monitor."""

import subprocess

import pytest

from tests.support.flaws import Editor, instead, on_entry, skip

PROGRAM = """
#define NOTE(x) add(x)
static int total;
static int add(int amount) { return total += amount; }
static void work(int some, int more) { /* add(1); } */ add(some); if (more) add(more); }
int main(void) { work(1, 10); return total; }
"""
FLAWS = {
    "skipped": [skip("work", "add some")],
    "replaced": [instead("work", "add some", "some = 4; CALL")],
    "at entry": [on_entry("work", "more = 20")],
}


@pytest.mark.parametrize("text", [PROGRAM, PROGRAM.replace("(some)", " (\n some /* ) */ )")])
def test_just_the_chosen_flaw_is_at_work_however_the_code_is_laid_out(text, tmp_path):
    editor, program = Editor(FLAWS), tmp_path / "program"
    command = ["g++", "-x", "c", "-std=gnu2x", "-", "-o", program]
    subprocess.run(command, input=editor.edit(text), text=True, check=True)
    editor.check()
    image = program.read_bytes()
    for choice, total in {b"?": 11, b"\0": 10, b"\1": 14, b"\2": 21}.items():
        program.write_bytes(image.replace(b"flaw is ?", b"flaw is " + choice))
        assert subprocess.run([program]).returncode == total


@pytest.mark.parametrize(
    ("edit", "count"),
    [(skip("work", "gone"), 0), (on_entry("gone", ""), 0), (skip("work", "add"), 2)],
)
def test_a_flaw_that_has_not_just_one_place_is_an_error(edit, count):
    editor = Editor({"stale": [edit]})
    editor.edit(PROGRAM)
    with pytest.raises(AssertionError, match=f"'stale' matches {count} places"):
        editor.check()
