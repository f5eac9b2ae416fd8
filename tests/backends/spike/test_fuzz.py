"""Whatever a guest controls, damaged at random: none of it may harm the simulator or the host."""

import random
import struct
from dataclasses import replace

import pytest

import teesim
from teesim.common.layouts import RECORD_MAGIC
from teesim.jobs.records import read_log
from teesim.measure.running import measure
from teesim.workflows.overwrites import destinations
from teesim.workflows.run import job_for
from tests.support import assembled, assert_engines_agree, bare_metal, first, musl_program, parse

SEEDS = first(1, range(8))
MACHINE = {"memory.pool": "4MiB", "virtio.enabled": True, "iopmp.entries": 4, "disk.size": "1MiB"}


def fuzzer(target, seed=0):
    return bare_metal("fuzz.c", defines=[f"-DTARGET={target}", f"-DSEED={seed}"])


@pytest.mark.parametrize("seed", SEEDS)
def test_htif_serves_no_call_that_could_reach_a_file(seed):
    result = teesim.exec(fuzzer("htif", seed), MACHINE)
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    assert result.stdout.endswith("\nserved=0\n")


@pytest.mark.thorough
def test_a_flood_of_output_is_cut_at_the_limit():
    result = teesim.exec(fuzzer("flood"), MACHINE)
    assert (result.exit_code, len(result.stdout)) == (0, 80 << 20)


@pytest.mark.parametrize("seed", SEEDS)
def test_virtio(seed):
    result = teesim.exec(fuzzer("virtio", seed), MACHINE | {"disk.latency": "1us"})
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    for device in ("disk", "net"):
        assert 100 < result.counters[f"{device}.failures"] < result.counters[f"{device}.requests"]
        assert result.counters[f"{device}.bytes"]


@pytest.mark.thorough
def test_the_engines_agree_on_wild_dma():
    assert_engines_agree(MACHINE | {"firmware": fuzzer("virtio")})


def test_a_queue_holds_no_more_requests_than_its_length():
    assert parse(teesim.exec(fuzzer("overfill"), MACHINE).stdout) == {"first": 0, "second": 64}


@pytest.mark.parametrize("seed", SEEDS)
def test_marks(seed):
    traced = {"trace.profile": True, "trace.timeline": True, "trace.interval": "10us"}
    result = teesim.exec(fuzzer("marks", seed), MACHINE | traced)
    assert result.status in ("ok", "violation"), result.reason
    assert result.counters["memory.ownership_changes"] > 0 and result.timeline
    assert 0 < sum(result.phases.values()) <= result.cycles


@pytest.mark.parametrize("seed", first(1, range(6)))
def test_the_runtimes_elf_loader(seed):
    tee = ["coffer", "dep-tee", "servas"][seed % 3]  # each has its own port
    small = {"memory.pool": "1GiB", "runtime.verify": False, "mee.engine": "none"}
    result = teesim.run(musl_program("fuzz_exec"), small, args=seed, tee=tee)
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    assert min(parse(result.stdout).values()) > 5


def damaged(content, rng, span):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        content[rng.randrange(span)] ^= rng.randrange(1, 256)
    return bytes(content)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("verify", [True, False])
def test_a_damaged_module_is_refused_or_stays_in_its_enclave(verify, seed):
    rng = random.Random(seed)
    job = job_for({"workload": "micro/hello", "runtime.verify": verify, "limit.seconds": "50ms"})
    for span in (48, 48, 48, 400, 400):  # the header is first
        modules = [
            replace(each, image=damaged(each.image, rng, span)) for each in job.programs[0].modules
        ]
        result = measure(replace(job, programs=[replace(job.programs[0], modules=modules)]))
        assert result.status != "violation" and result.checker == "active"
        assert not verify or "altered uart module" in result.reason


@pytest.mark.parametrize("seed", SEEDS)
def test_a_forged_log_writes_nothing_outside_its_folder(tmp_path, seed):
    rng, magic = random.Random(seed), RECORD_MAGIC
    pieces = [b"/", b"..", b"../", b"a", b"\0", b"\xff", bytes(48), b"\xff" * 200]
    accepted = refused = 0
    for _ in range(300):
        bodies = [b"".join(rng.choices(pieces, k=rng.randrange(5))) for _ in range(20)]
        log = read_log(
            b"".join(
                struct.pack("<IHHI", magic, rng.randrange(20), 1, len(body)) + body
                for body in bodies
            )
        )
        try:
            targets = destinations({"workload": "micro/hello"}, log.files[1], tmp_path)
        except (teesim.InputError, OSError):
            refused += 1
        else:
            accepted += len(targets)
            assert all(each.is_relative_to(tmp_path) for each in targets)
    assert accepted and refused


def test_any_exit_code_fits_in_a_table(tmp_path):
    code = "li t0, 0x80400000; li t1, 93; sd t1, (t0); li t1, -1; sd t1, 8(t0); sd t0, tohost, t1"
    study = {"set": {"firmware": str(assembled(tmp_path, f"{code}; j ."))}}
    assert list(teesim.sweep(study, tmp_path)["exit_code"]) == [-1]
