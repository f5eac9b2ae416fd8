"""EModules, the permission table, and what becomes of an input that the host alters."""

from dataclasses import replace

import pytest

import teesim
from teesim.jobs import host
from teesim.measure.running import measure
from teesim.settings.declarations import MODULES
from teesim.workflows.run import job_for
from tests.support import musl_program

COMMON = [name for name in MODULES if name not in ("comm", "extras")]
NONCE = {"attestation.nonce": "fresh"}


def test_only_what_a_program_uses_is_loaded_and_trusted():
    hello, sockets = teesim.run("micro/hello"), teesim.run(musl_program("sockets"))
    assert hello.modules == hello.enclaves[0].modules == ["uart"]
    assert list(hello.trusted_bytes) == ["monitor", "manager", "uart"]
    assert sorted(sockets.modules) == sorted(COMMON)
    assert hello.trusted_bytes.items() < sockets.trusted_bytes.items()
    assert all(0 < size < 1 << 18 for size in sockets.trusted_bytes.values())


@pytest.mark.parametrize("module", COMMON)
def test_a_forbidden_module_ends_the_enclave(module):
    allowed = [name for name in MODULES if name != module]
    result = teesim.run(musl_program("sockets"), modules=allowed)
    assert (result.status, result.exit_code) == ("error", 137)
    assert f"needs the {module} module, which its permission table forbids" in result.reason
    assert module not in result.modules


def test_the_extras_come_at_a_rare_call_and_bring_no_other_module(tmp_path):
    (tmp_path / "key.c").write_text(
        "#include <sys/syscall.h>\n#include <unistd.h>\n"
        'int main() { return syscall(SYS_add_key, "user", "name", "a", 1, -2) < 0; }'
    )
    (tmp_path / "key.toml").write_text('sources = ["key.c"]')
    result = teesim.run(tmp_path / "key.toml")
    assert (result.exit_code, result.modules) == (0, ["extras"])


def test_checking_costs_cycles_that_the_baseline_does_not_pay():
    checked, unchecked, baseline = (
        teesim.run("micro/hello", settings).phases
        for settings in ({}, {"runtime.verify": False}, {"tee": "none"})
    )
    assert checked["create"] > 5 * unchecked["create"]
    assert unchecked["create"] == pytest.approx(baseline["create"], rel=0.1)
    assert checked["run"] - baseline["run"] < 0.002 * checked["create"]


def test_the_hosts_part_in_reading_a_file_is_one_off_work_too(tmp_path):
    def phases(size):
        (tmp_path / "file").write_bytes(bytes(size))
        (tmp_path / "open.c").write_text(
            "#include <fcntl.h>\n#include <unistd.h>\n"
            'int main() { return read(open("file", O_RDONLY), &(char){0}, 1) != 1; }'
        )
        (tmp_path / "open.toml").write_text('sources = ["open.c"]\nfiles = ["file"]')
        result = teesim.run(tmp_path / "open.toml", tee="hyperenclave")
        assert result.exit_code == 0
        return result.phases

    small, large = phases(1), phases(256 << 10)
    assert large["run"] - small["run"] < 0.002 * (large["create"] - small["create"])


def flipped(content, offset):
    return content[:offset] + bytes([content[offset] ^ 1]) + content[offset + 1 :]


@pytest.mark.parametrize("change", ["code", "signature", "another module", "cut short"])
def test_an_altered_module_never_runs(change):
    job = job_for({"workload": "micro/hello"})
    modules = {module.name: module for module in job.programs[0].modules}
    image = modules["uart"].image
    altered = {
        "code": flipped(image, 100),
        "signature": flipped(image, len(image) - 5),
        "another module": modules["futex"].image,
        "cut short": image[:10],
    }
    modules["uart"] = replace(modules["uart"], image=altered[change])
    result = measure(replace(job, programs=[replace(job.programs[0], modules=[*modules.values()])]))
    assert (result.status, result.stdout, result.modules) == ("error", "", [])
    assert "altered uart module" in result.reason


def run_with_altered_input(monkeypatch, settings, alter):
    honest = host.enclave_input
    monkeypatch.setattr(host, "enclave_input", lambda *given: alter(honest(*given)))
    return measure(job_for(settings))


@pytest.mark.parametrize(
    ("marker", "what"),
    [
        (b"\x7fELF", "the program"),
        (b"WORD", "the program's arguments"),
        (b"TEXT", "note.txt"),
        (b"note.txt", "its files"),
    ],
)
def test_what_the_host_alters_is_caught_as_it_is_read(monkeypatch, tmp_path, marker, what):
    (tmp_path / "note.txt").write_text("TEXT")
    settings = {
        "workload": "micro/hello",
        "args": "WORD",
        "files": tmp_path / "note.txt",
        "outputs": "/",
    }
    result = run_with_altered_input(
        monkeypatch, settings, lambda packed: flipped(packed, packed.index(marker))
    )
    assert f"the host altered {what}:" in result.reason


@pytest.mark.parametrize("settings", [{}, {"runtime.port": "user"}])
def test_each_enclaves_report_verifies(settings):
    result = teesim.run(["micro/hello", musl_program("echo")], NONCE | settings, enclaves=3)
    first, second, third = (enclave.attestation for enclave in result.enclaves)
    assert (result.status, first.rejection, second.rejection) == ("ok", None, None)
    assert first == third and first.measurement != second.measurement


def test_the_permission_table_is_measured(monkeypatch):
    strict = NONCE | {"workload": "micro/hello", "modules": "uart"}
    lax = job_for(NONCE | {"workload": "micro/hello"})
    widened = host.enclave_input(lax.programs[0], lax.point.effective)
    result = run_with_altered_input(monkeypatch, strict, lambda _: widened)
    assert (result.status, result.stdout) == ("error", "hello\n")
    assert result.reason.startswith("enclave 1 failed attestation: the enclave measures")
