"""Enclaves inside a process of the host, kept apart by RVAS's tweaks."""

import pytest

import teesim
from teesim.common.sources import ROOT
from teesim.designs.servas.images import derive_key, sealed_input
from teesim.jobs.boot import boot_blob
from teesim.jobs.records import read_log
from teesim.jobs.simulation import simulate
from teesim.measure.running import measure
from teesim.workflows.run import job_for
from tests.support import TINY_RV8, assert_engines_agree, first, musl_program

SERVAS = {"tee": "servas", "runtime.verify": False, "limit.instructions": "2G"}
CALLER = ROOT / "tests/designs/servas/guests/programs/calls.toml"
SWAPPING = {"runtime.pages": "4KiB", "servas.resident": "64KiB"}


def run(workload, settings=None, **named):
    result = teesim.run(workload, SERVAS | (settings or {}), **named)
    assert (result.status, result.exit_code) == ("ok", 0), (result.reason, result.stdout)
    assert result.checker == "active"
    return result


def calls(act, settings=None):
    return teesim.run(CALLER, SERVAS | (settings or {}), args=act)


@pytest.mark.parametrize("name", first(2, ["threads", "processes", "signals", "files", "sockets"]))
def test_a_program_finds_linux(name):
    assert run(musl_program(name), harts=3).stdout == "done\n"


@pytest.mark.parametrize("name", first(1, TINY_RV8))
def test_a_program_is_interrupted_and_gives_its_result(name):
    arguments, output = TINY_RV8[name]
    busy = {"scheduler.tick": "100us", "scheduler.slice": 1, "runtime.verify": True}
    result = run(name, busy, args=arguments, enclaves=2)
    assert output in result.stdout and result.counters["traps.interrupts"] > 10


def test_the_engines_agree():
    small = {"workload": "micro/hello", "memory.chunk": "256KiB"}
    report = assert_engines_agree(SERVAS | SWAPPING | small)
    assert report.whole.counters["rvas.initialised_lines"] > 0


def test_pages_open_to_just_the_view_that_random_calls_have_left_them():
    result = calls("random", {"servas.attempts": 10**6})
    assert (result.stdout, result.status, result.checker) == ("done\n", "ok", "active")
    for counter in ("authentication_failures", "destroyed_pages", "modified_pages"):
        assert result.counters[f"servas.{counter}"] > 100


def test_wrong_calls_are_refused_and_change_nothing():
    result = calls("wrong")
    assert (result.stdout, result.status) == ("done\n", "ok")


def test_a_failed_authentication_ends_the_enclave_after_the_penalty():
    ended, delayed = calls("unprepared"), calls("unprepared", {"servas.penalty": "5ms"})
    assert ended.exit_code == 139 and "0xffffffc400000000 failed authentication" in ended.reason
    assert delayed.seconds - ended.seconds == pytest.approx(0.005, rel=0.02)
    lenient = calls("unprepared", {"servas.attempts": 2})
    assert lenient.exit_code == 135 and "bus error" in lenient.reason


def keys(settings):
    """Of each enclave: its sealing key, and then the secret that it has with each."""
    job = job_for(SERVAS | {"workload": CALLER, "args": "keys"} | settings)
    printed = read_log(simulate(job).console).stdout
    return [printed[each].decode().split()[:-1] for each in sorted(printed)]


def test_a_sealing_key_belongs_to_the_image_and_the_chip():
    result = calls("keys", {"attestation.nonce": "n", "rvas.cpu_key": 5, "runtime.verify": True})
    attestation = result.enclaves[0].attestation
    expected = derive_key(5, "seal", bytes.fromhex(attestation.measurement))
    assert (result.stdout.split()[0], attestation.rejection) == (expected.hex(), None)


def test_two_enclaves_agree_on_a_secret_that_no_other_pair_has():
    found = keys({"enclaves": 3})
    assert len({each[0] for each in found}) == 1
    secrets = [each[1:] for each in found]
    assert secrets == [list(column) for column in zip(*secrets, strict=True)]
    assert len({secret for each in secrets for secret in each}) == 6


def test_another_image_gets_other_secrets_in_the_same_place_of_another_boot():
    (own,), (again,), (other,) = (keys({"env": each}) for each in ("A=1", "A=1", "A=2"))
    assert own[1] == again[1] != other[1]


def test_an_image_for_another_chip_is_refused(monkeypatch):
    monkeypatch.setattr("teesim.designs.servas.images.derive_key", lambda *_: bytes(16))
    result = measure(job_for(SERVAS | {"workload": "micro/hello"}))
    assert result.status == "error" and "ecreate refused an image" in result.reason


def test_the_host_holds_nothing_of_the_image_in_the_clear():
    def blob(tee):
        return boot_blob(job_for({"workload": "micro/hello", "args": "a-secret-word", "tee": tee}))

    for text in (b"hello\0", b"a-secret-word"):
        assert text in blob("coffer") and text not in blob("servas")


def test_an_altered_block_of_the_program_ends_the_enclave(monkeypatch):
    def flipped(*arguments):
        held = bytearray(sealed_input(*arguments))
        held[8 * 528] ^= 1
        return bytes(held)

    monkeypatch.setattr("teesim.designs.servas.design.sealed_input", flipped)
    result = measure(job_for(SERVAS | {"workload": "micro/hello"}))
    assert result.status == "error" and "does not decrypt" in result.reason


def test_standard_input_is_no_part_of_the_image(tmp_path):
    (tmp_path / "in").write_text("text " * 2000)
    result = teesim.run(musl_program("echo"), SERVAS | {"stdin": tmp_path / "in"})
    assert "text " * 2000 + "thread-local" in result.stdout


def test_the_host_says_when_it_has_no_frames_left():
    result = teesim.run("micro/hello", SERVAS | {"memory.pool": "16MiB"}, enclaves=9)
    assert result.status == "unsupported" and "no frames left" in result.reason


def test_instances_of_an_image_share_its_code():
    def reused(settings):
        return run("micro/hello", settings).counters["servas.reused_code_pages"]

    assert reused({"enclaves": 3}) == 2 * reused({"enclaves": 2}) > 0
    assert reused({"enclaves": 2, "servas.share_code": False}) == 0


@pytest.mark.parametrize("name", first(1, ["rv8/qsort", "rv8/aes", "rv8/miniz"]))
def test_swapping_changes_the_time_alone(name):
    arguments = TINY_RV8[name][0]
    swapped = run(name, SWAPPING, args=arguments)
    whole = run(name, SWAPPING | {"servas.resident": 0}, args=arguments)
    assert swapped.stdout == whole.stdout and swapped.cycles > whole.cycles
    assert swapped.counters["servas.swapped_in_pages"] > 0
    assert whole.counters["servas.swapped_out_pages"] == 0


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["threads", "processes"])
def test_threads_and_processes_survive_swapping(name):
    patient = SWAPPING | {"servas.resident": "256KiB", "limit.instructions": "50G"}
    assert run(musl_program(name), patient, harts=2).stdout == "done\n"


def test_entering_and_leaving_flush_no_tlb():
    few, many = (calls(["switch", times]).counters for times in (0, 1000))
    assert many["tlb.fences"] == few["tlb.fences"]
    assert many["traps.exceptions"] - few["traps.exceptions"] >= 2 * 1000
    assert many["itlb.misses"] + many["dtlb.misses"] < few["itlb.misses"] + few["dtlb.misses"] + 20


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"memory.reclaim": "2MiB"}, "no pool"),
        ({"rvas.enabled": False}, "needs RVAS"),
        ({"runtime.port": "user"}, "runtime.port"),
    ],
)
def test_it_says_what_it_needs(settings, reason):
    result = teesim.run("micro/hello", SERVAS | settings)
    assert result.status == "unsupported" and reason in result.reason


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"servas.resident": "4KiB"}, "64KiB or more"), ({"runtime.pages": "2MiB"}, "small pages")],
)
def test_swapping_that_cannot_work_is_refused(settings, message):
    with pytest.raises(teesim.InputError, match=message):
        job_for(SERVAS | SWAPPING | {"workload": "micro/hello"} | settings)
