"""The keys in what `teesim firmware` writes."""

import stat

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

import teesim
from teesim import InputError
from teesim.backends.spike.backend import simulate
from teesim.jobs import keys
from teesim.jobs.records import read_log
from teesim.measure.attestation import verify, verify_quote
from teesim.workflows.firmware import write_images
from teesim.workflows.run import job_for
from tests.support import cli, first

ATTESTED = {"workload": "micro/hello", "attestation.nonce": "n", "memory.pool": "128MiB"}


def booted(folder, **settings):
    images = {"firmware": folder / "firmware.elf", "initrd": folder / "initrd"}
    return read_log(simulate(job_for(images, settings, {"memory.pool": "128MiB"})).console)


def check_signed(message, pem):
    key = serialization.load_pem_private_key(pem.read_bytes(), None).public_key()
    signature = utils.encode_dss_signature(*map(int.from_bytes, (message[-64:-32], message[-32:])))
    key.verify(signature, message[:-64], ec.ECDSA(hashes.SHA256()))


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


@pytest.mark.parametrize("tee", first(1, ["coffer", "zion", "servas", "hyperenclave", "dep-tee"]))
def test_on_a_board_random_bytes_need_the_devices_key(tmp_path, tee):
    (tmp_path / "draw.c").write_text(
        """#include <stdio.h>
        #include <sys/random.h>
        int main(void) { long w[2]; getrandom(w, 16, 0); printf("%lx %lx", w[0], w[1]); }"""
    )
    (tmp_path / "draw.toml").write_text('sources = ["draw.c"]')
    small = {"memory.region": "16MiB"}
    chip = {"tee": tee} | ({"rvas.cpu_key": 5} if tee == "servas" else {})
    job = job_for({"workload": tmp_path / "draw.toml", "memory.pool": "128MiB"}, chip, small)
    words = []
    for folder in (tmp_path / "a", tmp_path / "b"):
        write_images(job, folder, folder / "keys")
        words += bytes(booted(folder, **chip).stdout[1]).split()
    assert len(set(words)) == 4


def test_the_tpm_has_the_users_key(tmp_path):
    keys.secret_in(tmp_path / "mine", "tpm")
    write_images(job_for(ATTESTED, {"tee": "hyperenclave"}), tmp_path, tmp_path / "mine")
    log = booted(tmp_path, tee="hyperenclave")
    check_signed(log.quote, tmp_path / "mine/tpm.pem")
    assert "not signed" in verify_quote(log.quote + log.monitor_key, b"", b"", "n")


def test_a_servas_image_opens_only_on_the_chip_with_its_key(tmp_path):
    (tmp_path / "cpu.key").write_text("0500000000000000faffffffffffffff\n")
    write_images(job_for(ATTESTED, {"tee": "servas"}), tmp_path, tmp_path)
    assert booted(tmp_path, tee="servas", **{"rvas.cpu_key": 5}).exit_codes == {1: 0}
    assert "refused an image" in booted(tmp_path, tee="servas").failures[0][1]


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
