"""A user's own workloads and suites, and the parameters of any."""

import os
import re
import shutil

import pytest

import teesim
from teesim import InputError
from teesim.common.sources import catalogue
from teesim.settings.workloads import load_workload
from teesim.workflows.run import job_for
from tests.support import cli, musl_program

SCALED = """
program = "echo"
args = "--size={buffer} {words} {seed} {other}"
env = ["FROM=file"]

[parameters]
buffer = { quick = "4KiB", paper = "1MiB" }
words = "a b"
"""
SERVER = """
#include <netinet/in.h>
#include <stdlib.h>
int main(int count, char **words) {
    if (count != 2)
        return 9;
    struct sockaddr_in address = {AF_INET, htons(atoi(words[1]))};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    bind(listener, (void *)&address, sizeof address);
    listen(listener, 1);
    for (;;)
        accept(listener, 0, 0);
}
"""


@pytest.fixture
def folder(tmp_path):
    shutil.copy(musl_program("echo"), tmp_path / "echo")
    (tmp_path / "mine.toml").write_text(SCALED)
    return tmp_path


@pytest.fixture
def suite(folder):
    (folder / "bin").mkdir()
    for name in ("one", "two"):
        shutil.copy(folder / "echo", folder / "bin" / name)
    (folder / "bin/README").write_text("not a program")
    (folder / "suite.toml").write_text('programs = "bin"\nargs = "all"\n[each.two]\nargs = "own"')
    return folder / "suite.toml"


def arguments(workload, settings=None):
    return job_for({"workload": workload}, settings).programs[0].arguments


@pytest.mark.parametrize("name", catalogue("workloads"))
def test_each_built_in_file_is_valid(name):
    assert load_workload(name).main.args.keys() == {"quick", "paper"}


def test_parameters_follow_the_scale_and_the_settings(folder):
    mine = folder / "mine.toml"
    assert arguments(mine) == ["echo", "--size=4096", "a b", "1", "{other}"]
    assert arguments(mine, {"scale": "paper", "seed": 5})[1:4] == ["--size=1048576", "a b", "5"]
    given = {"param.buffer": "2MiB", "param.words": "{seed}"}
    assert arguments(mine, given)[1:3] == ["--size=2097152", "{seed}"]
    assert arguments(mine, {"args": "{buffer}"}) == ["echo", "{buffer}"]


def test_a_result_has_the_parameters_that_held(folder):
    result = teesim.run(folder / "mine.toml", {"param.words": "c"})
    assert "argument --size=4096\nargument c\n" in result.stdout
    assert (result.settings["param.buffer"], result.settings["param.words"]) == (4096, "c")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"param.word": 1}, "did you mean 'param.words'"),
        ({"param.words": 1, "args": "x"}, "args takes their place"),
        ({"workload": "micro/hello", "param.buffer": "1MiB"}, "this workload has none"),
    ],
)
def test_a_parameter_that_would_do_nothing_is_refused(folder, settings, words):
    with pytest.raises(InputError, match=words):
        teesim.run(folder / "mine.toml", settings)


def test_a_parameter_is_an_axis_that_other_workloads_ignore(folder):
    axes = {"workload": [folder / "mine.toml", "micro/hello"], "param.words": [1, 22]}
    table = teesim.sweep({"axes": axes}, folder / "out")
    assert list(table["param.words"]) == [1, 22, 1, 22]
    assert list(table["key"].duplicated()) == [False, False, False, True]
    with pytest.raises(InputError, match=r"did you mean 'param\.words'"):
        teesim.sweep({"axes": axes, "set": {"param.wordz": 1}}, folder / "out")


def test_sources_are_compiled_anywhere_and_again_when_a_header_changes(tmp_path):
    keys = []
    for place in (tmp_path / "it's here", tmp_path / "there"):
        (place / "sub").mkdir(parents=True)
        (place / "sub/code.h").write_text("#define CODE 4")
        (place / "main.c").write_text(
            '#include <stdio.h>\n#include "sub/code.h"\n'
            "int main(int unused, char **words) { puts(__FILE__); return CODE; }"
        )
        (place / "mine.toml").write_text('sources = ["main.c"]\n[args]\nquick = []\npaper = ["x"]')
        keys.append(job_for({"workload": place / "mine.toml"}).key)
    assert keys[0] == keys[1]
    (place / "sub/code.h").write_text("#define CODE 5")
    assert teesim.run(place / "mine.toml").exit_code == 5
    (place / "sub/code.h").write_text("")
    with pytest.raises(InputError, match=r"(?s)mine\.toml: sources.*undeclared identifier 'CODE'"):
        teesim.run(place / "mine.toml")


def test_a_suite_runs_whole_or_by_the_program(suite):
    whole = teesim.run(suite)
    assert [each.exit_code for each in whole.enclaves] == [2, 2]
    assert [each["arguments"] for each in whole.provenance["programs"]] == [
        ["one", "all"],
        ["two", "own"],
    ]
    assert "argument own" in cli("run", "../suite.toml:two", cwd=suite.parent / "bin").stdout
    with pytest.raises(InputError, match="use one of one, two"):
        teesim.run(f"{suite}:three")


def test_a_suite_on_an_axis_gives_a_point_for_each_program(suite):
    (suite.parent / "study.toml").write_text('[axes]\nworkload = ["suite.toml", "micro/hello"]')
    table = teesim.sweep(suite.parent / "study.toml", suite.parent / "out")
    assert list(table["workload"]) == [f"{suite}:one", f"{suite}:two", "micro/hello"]
    assert list(table["status"]) == ["ok"] * 3


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "give either program"),
        ("program = echo", "not valid TOML"),
        ('program = "missing"', "program: there is no file"),
        ('program = "mine.toml"', "not an ELF file"),
        ("program = 3", "program: 3 is not allowed"),
        ('programm = "echo"', "did you mean 'program'"),
        ('programs = "*.txt"', "no ELF program"),
        ('programs = "."\n[each.eco]', "did you mean 'echo'"),
        ('program = "echo"\nargs = [["a"]]', "args: [['a']] is not allowed"),
        ('program = "echo"\n[args]\nquick = []', "give both quick and paper"),
        ('program = "echo"\n[parameters]\nsize = 1', "no argument has {size}"),
        ('program = "echo"\nargs = "{rate}"\n[parameters]\nrate = "x"', "rate: 'x' is not allowed"),
        ('program = "echo"\npackages = ["a; b"]', "names of Debian's packages"),
        ('program = "echo"\ntake = ["/usr/bin/ab"]', "list the packages"),
        ('program = "echo"\n[client]\nprogram = "echo"\nport = 1', "[client]: port"),
    ],
)
def test_a_wrong_file_is_named_with_its_key(folder, text, words):
    (folder / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=rf"mine\.toml.*{re.escape(words)}"):
        teesim.run(folder / "mine.toml")


@pytest.mark.parametrize(("args", "code"), [("7000", 3), ("", 9)])
def test_a_users_server_and_client_give_the_exit_code_of_the_one_that_failed(tmp_path, args, code):
    (tmp_path / "server.c").write_text(SERVER)
    shutil.copy(musl_program("echo"), tmp_path / "client")
    (tmp_path / "mine.toml").write_text(
        f'sources = "server.c"\nargs = "{args}"\n'
        '[client]\nprogram = "client"\nargs = "one two"\nport = 7000'
    )
    result = teesim.run(tmp_path / "mine.toml")
    assert result.exit_code == code and ("argument two" in result.stdout) == (code == 3)


def test_without_mmdebstrap_the_message_says_how_to_install_it(tmp_path):
    bare = os.environ | {"PATH": "", "TEESIM_CACHE": str(tmp_path)}
    done = cli("run", "zstd", env=bare)
    assert done.returncode == 1 and "run `apt install mmdebstrap" in done.stderr
    assert "Building" not in done.stderr and "mmdebstrap" in cli("doctor", env=bare).stdout
