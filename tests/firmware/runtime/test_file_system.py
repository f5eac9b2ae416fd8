"""Files, pipes and sockets in an enclave, against this machine's Linux."""

import re
import subprocess
import tempfile

import pytest

import teesim
from tests.support import GUESTS, first, glibc_program, musl_program
from tests.support.machines import WITH_OWN_RUNTIME

THEMES = ["names", "files", "pipes", "stream", "datagram", "seqpacket", "tcp", "udp"]
FORMS = {
    "supervisor": {},
    "user": {"runtime.port": "user"},
    **WITH_OWN_RUNTIME,
}
SMALL = {"memory.pool": "256MiB"}
needs_qemu = pytest.mark.needs("qemu-riscv64")
needs_debian = pytest.mark.needs("mmdebstrap")


def on_linux(*command, env=None):
    """In a tmpfs, which the enclave's file system is like."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        done = subprocess.run(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert done.returncode == 0, done.stdout[-500:] + done.stderr
    return done.stdout


def assert_same_calls(seed, themes, settings):
    program, args = musl_program("random_files"), [str(seed), "400", *themes]
    expected = on_linux("qemu-riscv64", program, *args).splitlines()
    result = teesim.run(program, settings, args=args)
    for line, pair in enumerate(zip(expected, result.stdout.splitlines(), strict=False)):
        assert pair[0] == pair[1], "\n".join(expected[max(0, line - 40) : line])
    assert (result.stdout[-5:], result.reason, result.unknown_calls) == ("done\n", None, [])


@needs_qemu
@pytest.mark.parametrize("seed", first(2, range(12)))
def test_random_calls_give_what_they_do_on_linux(seed):
    assert_same_calls(seed, THEMES * 4, SMALL)


@needs_qemu
@pytest.mark.thorough
@pytest.mark.parametrize("form", list(FORMS)[1:])
def test_so_they_do_on_every_port_and_over_ipv6(form):
    assert_same_calls(1, [*THEMES, "tcp6", "udp6"], FORMS[form])


@pytest.mark.parametrize("form", first(2, FORMS))
def test_calls_that_wait_and_files_that_are_made_up(form):
    result = teesim.run(musl_program("file_features"), FORMS[form])
    assert (result.stdout, result.reason, result.unknown_call_names) == ("done\n", None, [])


@pytest.mark.needs("riscv64-linux-gnu-gcc")
def test_glibc_finds_localhost_and_root(tmp_path):
    program = glibc_program(tmp_path, [f"{GUESTS}/programs/file_features.c"], "-static", "-w")
    result = teesim.run(program, SMALL, args="names")
    assert (result.stdout, result.unknown_call_names) == ("done\n", [])


def test_a_root_keeps_its_own_settings_and_the_built_in_ones_are_not_given_back(tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/passwd").write_text("mine\n")
    result = teesim.run(
        musl_program("copy_file"),
        SMALL,
        root=tmp_path,
        args="/etc/group /copy",
        outputs=["/etc", "/copy"],
    )
    assert result.files == {"/etc/passwd": b"mine\n", "/copy": b"root:x:0:\nnogroup:x:65534:\n"}


def test_a_file_that_is_given_in_proc_stands_in_for_the_runtimes(tmp_path):
    (tmp_path / "mine").write_text("7\n")

    def content(path):
        given = {"files": [f"{tmp_path / 'mine'}=/proc/sys/kernel/pid_max"], "outputs": ["/copy"]}
        result = teesim.run(musl_program("copy_file"), SMALL | given, args=[path, "/copy"])
        return result.files["/copy"]

    assert content("/proc/sys/kernel/pid_max") == b"7\n"
    assert content("/proc/sys/kernel/ostype") == b"Linux\n"


@pytest.mark.parametrize("seed", first(1, range(6)))
def test_wild_arguments_never_break_the_runtime(seed):
    result = teesim.run(musl_program("wild_files"), SMALL, args=[str(seed), "6000"])
    assert (result.stdout, result.reason) == ("done\n", None)


def phases(table, count, **settings):
    result = teesim.run(musl_program("many_files"), SMALL, args=[table, str(count)], **settings)
    assert (result.stdout, result.reason) == ("done\n", None)
    return result.phases


@pytest.mark.parametrize(
    "table",
    [
        "descriptors",
        "folder",
        "epoll",
        "connections",
        "named_sockets",
        "locks",
        "watches",
        "pollers",
        "readers",
    ],
)
def test_ten_times_as_many_cost_about_ten_times_as_much(table):
    count = 40 if table in ("pollers", "readers") else 300
    none, few, many = (phases(table, each)["run"] for each in (0, count, 10 * count))
    assert 8 < (many - none) / (few - none) < 16


def test_a_large_folder_is_unpacked_in_proportion_and_outside_the_run(tmp_path):
    (tmp_path / "many").mkdir()
    measured = []
    for count in (10, 300, 3000):
        for index in range(count):
            (tmp_path / f"many/f{index:05}").write_text("x")
        measured.append(phases("opened", 0, root=tmp_path))
    none, few, many = measured
    assert 8 < (many["create"] - none["create"]) / (few["create"] - none["create"]) < 13
    assert many["run"] < 1.5 * none["run"]


SHORT_SCRIPT = """
mkfifo fifo; printf 'b\\na\\nb\\n' > fifo &
sort < fifo | uniq -c
touch -d 2001-02-03 file; chmod 640 file; cp -a file copy; stat -c '%A %h %y' copy; stat -c %F fifo
"""
LONG_SCRIPT = """
mkdir -p a/b; seq 3000 > a/b/numbers; ln a/b/numbers a/hard; ln -s b/numbers a/soft; mkfifo a/fifo
truncate -s 1M a/sparse; chmod 2750 a/b; touch -h -d '2001-02-03 04:05:06.7' a/* a/b/*
cp -a a c; ls -gGR --full-time c; du -s c; mv c/b d; stat -c '%n %F %h %a' d d/* c/soft
sort -rn a/soft | tee reversed | head -n 2; tail -n 1 reversed; wc -l < reversed
tac d/numbers | cksum
dd if=/dev/zero of=a/hard bs=1k seek=1 count=2 conv=notrunc status=none; cksum a/b/numbers
install -m 711 -D a/hard e/f/g; stat -c %a e/f/g; realpath --relative-to=. a/soft
split -l 1000 d/numbers; ls x*
echo through | cat /dev/stdin; echo kept > gone; exec 3< gone; rm gone; cat /proc/self/fd/3
df --output=fstype .; stat -f -c '%T %l' .; mktemp -p . | wc -c; sync
rmdir a 2>&1; rm -r a c; ls -d [a-e]
"""
ENVIRONMENT = {"PATH": "/usr/bin", "LC_ALL": "C", "TZ": "UTC"}


def in_debians_shell(folder, script):
    workload = folder / "shell.toml"
    commands = set(re.findall(r"(?:^|[;|&])\s*([a-z]+)", script, re.MULTILINE))
    tools = [f"/usr/bin/{name}" for name in sorted(commands - {"umask", "exec"})]
    workload.write_text(
        f'program = "/usr/bin/dash"\npackages = ["dash", "coreutils"]\ntake = {tools}'
    )
    environment = [f"{name}={value}" for name, value in ENVIRONMENT.items()]
    result = teesim.run(workload, tee="none", args=["-c", f"cd /tmp; {script}"], env=environment)
    assert (result.stderr, result.reason, result.unknown_call_names) == ("", None, [])
    return result.stdout


@needs_debian
@pytest.mark.needs("dash")
@pytest.mark.parametrize("script", first(1, ["short", "long"]))
def test_a_shell_with_coreutils_prints_what_it_does_on_linux(tmp_path, script):
    text = "umask 022" + {"short": SHORT_SCRIPT, "long": LONG_SCRIPT}[script]
    assert in_debians_shell(tmp_path, text) == on_linux("dash", "-c", text, env=ENVIRONMENT)


@needs_debian
@pytest.mark.thorough
def test_files_have_owners_with_names(tmp_path):
    script = "id; touch a; chown nobody:7 a; cp -a a b; stat -c '%U %g' b"
    assert (
        in_debians_shell(tmp_path, script) == "uid=0(root) gid=0(root) groups=0(root)\nnobody 7\n"
    )


PYTHON = """
import getpass, os, shutil, socket, sys
open("a", "w").close(); os.setxattr("a", "user.key", b"value"); os.utime("a", (5, 6))
shutil.copy2("a", "b")
print(sys.executable, getpass.getuser(), os.stat("b").st_mtime, os.getxattr("b", "user.key"))
print(sorted(each[4][0] for each in socket.getaddrinfo("localhost", 80, type=socket.SOCK_STREAM)))
"""


@needs_debian
@pytest.mark.thorough
def test_python_finds_itself_its_user_and_localhost(tmp_path):
    workload = tmp_path / "python.toml"
    workload.write_text(
        'program = "/usr/bin/python3"\npackages = ["python3"]\ntake = ["/usr/lib/python3.*"]'
    )
    result = teesim.run(workload, tee="none", args=["-c", PYTHON])
    assert result.stdout == "/usr/bin/python3 root 6.0 b'value'\n['127.0.0.1', '::1']\n"
    assert result.unknown_call_names == []
