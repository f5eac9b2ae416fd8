"""The keys in what `teesim firmware` writes."""

import stat

import pytest

import teesim
from teesim import InputError
from teesim.common.sources import catalogue
from teesim.measure.attestation import verify
from teesim.settings.point import DEFAULTS
from teesim.workflows.firmware import write_images
from teesim.workflows.run import job_for
from tests.support import cli, first
from tests.support.boards import ATTESTED, booted, check_signed

# The default comes first. An ordinary virtual machine has no monitor to hold a key.
DESIGNS = sorted(
    catalogue("configs/tees").keys() - {"vm"}, key=lambda tee: (tee != DEFAULTS["tee"], tee)
)


def test_a_boards_keys_are_fresh_private_and_kept(tmp_path):
    def write(name):
        words = [f"--set={key}={value}" for key, value in (ATTESTED | {"host": "builtin"}).items()]
        done = cli("firmware", "--out", tmp_path / name, *words)
        assert done.returncode == 0 and "PRIVATE" not in done.stdout + done.stderr, done.stderr
        files = [path for path in (tmp_path / name).rglob("[!.]*") if path.is_file()]
        assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
        return {path.name: path.read_bytes() for path in files}

    one, again, other = map(write, "aab")
    assert set(one) == {"firmware.elf", "initrd", "device.pem", "modules.pem"}
    assert one == again and not set(one.values()) & set(other.values())

    log = booted(tmp_path / "a")
    assert (log.exit_codes, bytes(log.stdout[1])) == ({1: 0}, b"hello\n")
    check_signed(report := log.reports[1], tmp_path / "a/keys/device.pem")
    assert "not signed" in verify(report, report[:32], "n")


@pytest.mark.parametrize("tee", first(1, DESIGNS))
def test_on_a_board_random_bytes_need_the_devices_key(tmp_path, tee):
    (tmp_path / "draw.c").write_text(
        """#include <stdio.h>
        #include <sys/random.h>
        int main(void) { long w[2]; getrandom(w, 16, 0); printf("%lx %lx", w[0], w[1]); }"""
    )
    (tmp_path / "draw.toml").write_text('sources = ["draw.c"]')
    small = {"memory.region": "16MiB"}
    chip = {"tee": tee, "rvas.cpu_key": 5}  # so that no chip gets a key of its own
    job = job_for({"workload": tmp_path / "draw.toml", "memory.pool": "128MiB"}, chip, small)
    words = []
    for folder in (tmp_path / "a", tmp_path / "b"):
        write_images(job, folder, folder / "keys")
        words += bytes(booted(folder, **chip).stdout[1]).split()
    assert len(set(words)) == 4


def test_a_key_that_cannot_be_read_is_named_and_left(tmp_path):
    (tmp_path / "device.pem").write_text("secret")
    with pytest.raises(InputError, match=r"device\.pem: give a private key on P-256"):
        write_images(job_for(ATTESTED), tmp_path / "out", tmp_path)
    assert (tmp_path / "device.pem").read_text() == "secret"


def test_a_simulations_keys_follow_its_seed():
    found = teesim.run("micro/hello", ATTESTED, seed=2).enclaves[0].attestation
    report = bytes.fromhex(found.report)
    assert found.rejection is None and "not signed" in verify(report, report[:32], "n", seed=1)
    jobs = (job_for(ATTESTED, {"seed": seed}) for seed in (1, 2, 1))
    assert len({job.programs[0].module_key for job in jobs}) == 2
