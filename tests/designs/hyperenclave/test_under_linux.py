"""HyperEnclave's enclaves, entered by processes of the Linux that its monitor has demoted."""

import re
from dataclasses import replace

import pytest

import teesim
from teesim.common.sources import ROOT
from teesim.hosts.linux.build import build_launcher, launcher_part
from teesim.measure.running import measure
from teesim.workflows.run import job_for
from tests.support import first, musl_program
from tests.support.flaws import with_flaw

pytestmark = pytest.mark.needs("mmdebstrap")

LINUX = {"tee": "hyperenclave", "host": "linux", "limit.instructions": "3G"}
PROGRAMS = ROOT / "tests/designs/hyperenclave/guests/programs"


def run(workload, mode, settings=None, **named):
    own = {"hyperenclave.mode": mode} | ({} if mode == "sim" else {"runtime.verify": False})
    result = teesim.run(workload, LINUX | own | (settings or {}), **named)
    assert (result.status, result.exit_code) == ("ok", 0), (result.reason, result.stdout)
    assert result.checker == ("inactive" if mode == "sim" else "active")
    return result


@pytest.mark.parametrize("harts", first(1, [1, 2]))
def test_processes_enter_enclaves_of_each_mode(harts):
    """The program also checks that such a process cannot destroy its enclave."""
    result = run(PROGRAMS / "edge.toml", "mixed", enclaves=3, harts=harts)
    assert result.stdout == "inside\ndone\n" and result.counters["hyperenclave.ecalls"] == 3 * 12


@pytest.mark.parametrize(
    "case", first(1, [("gu", 1), ("hu", 2), ("p", 2), ("sim", 1), ("sim", 2)]), ids=str
)
def test_ocalls_reach_sockets_of_linux(case):
    result = run(PROGRAMS / "tcp.toml", case[0], client="host", harts=case[1])
    assert result.stdout == "done\n" and result.counters["channels.bytes"] == 0


def given_files(folder):
    (folder / "text").write_text("given")
    return {"files": f"{folder}/text=/data/given/text"}


@pytest.mark.parametrize("case", first(1, [("gu", 1), ("hu", 2), ("p", 2), ("sim", 1)]), ids=str)
def test_ocalls_reach_files_that_a_process_of_linux_sees(case, tmp_path):
    settings = given_files(tmp_path) | {"hyperenclave.host_folder": "/data", "outputs": "/data"}
    result = run(PROGRAMS / "files.toml", case[0], settings, harts=case[1])
    assert result.stdout == "done\n"
    assert (result.files["/data/unseen"], len(result.files["/data/question"])) == (b"unseen", 50000)


@pytest.mark.thorough
@pytest.mark.parametrize("tee", ["none", "hyperenclave"])
def test_those_files_behave_as_a_process_finds_them(tee, tmp_path):
    """With no client, the enclave hands Linux the given file. Its report has to verify."""
    (tmp_path / "alone.toml").write_text(f'sources = ["{PROGRAMS}/files.c"]\nargs = "alone"\n')
    own = {"hyperenclave.host_folder": "/data", "attestation.nonce": "n"} if tee != "none" else {}
    result = teesim.run(tmp_path / "alone.toml", given_files(tmp_path) | own, host="linux", tee=tee)
    assert (result.status, result.stdout) == ("ok", "done\n"), result.reason


@pytest.mark.thorough
def test_an_enclave_takes_no_more_bytes_than_it_asked_for():
    few = {"param.operations": 1, "param.connections": 1, "runtime.verify": False}
    job = job_for(LINUX | few | {"workload": "lighttpd", "client": "host"})
    liar = str((PROGRAMS / "lying_host.c").relative_to(ROOT))
    launcher = build_launcher(*launcher_part("hyperenclave"), liar)
    result = measure(replace(job, host=replace(job.host, launcher=launcher)))
    assert "the host claims to have moved" in result.reason


@pytest.mark.thorough
def test_that_program_expects_what_linux_does():
    assert teesim.run(PROGRAMS / "tcp.toml", host="linux", tee="none").stdout == "done\n"


@pytest.mark.thorough
def test_an_exception_passes_through_linux_unless_the_enclave_takes_it():
    few = {"param.operations": 9}
    passed_on = run("edge/exceptions", "gu", few | {"host": "builtin"}).metrics["illegal_cycles"]
    signalled, bare = (run("edge/exceptions", mode, few) for mode in ("gu", "p"))
    assert [each.counters["hyperenclave.exception_exits"] for each in (signalled, bare)] == [9, 0]
    assert signalled.metrics["illegal_cycles"] > passed_on + 1000
    assert bare.metrics["illegal_cycles"] < 100


@pytest.mark.thorough
@pytest.mark.parametrize("mode", ["gu", "hu", "p", "sim"])
@pytest.mark.parametrize("name", ["threads", "signals", "processes"])
def test_a_program_runs_in_the_launchers_threads(name, mode):
    assert run(musl_program(name), mode, harts=2).stdout == "done\n"


@pytest.mark.thorough
def test_a_simulation_makes_the_same_ocalls_in_less_time():
    few = {"param.operations": 20, "param.connections": 2, "param.page_size": "80KiB"}
    real, simulated = (run("lighttpd", mode, few, client="host") for mode in ("gu", "sim"))
    assert re.search(r"Complete requests: +20\nFailed requests: +0", real.stdout)
    ocalls = [each.counters["hyperenclave.ocalls"] for each in (real, simulated)]
    assert ocalls[0] == pytest.approx(ocalls[1], rel=0.05)
    assert real.metrics["work_seconds"] > simulated.metrics["work_seconds"]


@pytest.mark.thorough
def test_a_report_chains_to_the_tpm():
    measured = {"runtime.verify": True, "attestation.nonce": "fresh"}
    result = run("micro/hello", "mixed", measured, enclaves=3)
    assert [each.attestation.rejection for each in result.enclaves] == [None] * 3


@pytest.mark.thorough
def test_enclaves_communicate():
    assert "verified" in run("comm/pairs", "gu", {"comm.mechanism": "copy"}, harts=2).stdout


@pytest.mark.thorough
def test_an_enclave_that_has_lost_its_application_is_named():
    job = job_for(LINUX | {"workload": "edge/calls", "runtime.verify": False})
    (program,) = job.programs
    confused = replace(program, client=replace(program.client, arguments=["application"]))
    result = measure(replace(job, programs=[confused]))
    assert "has no application left" in result.reason and "usage" in result.stderr


@pytest.mark.thorough
@pytest.mark.parametrize("tee", ["coffer", "none"])
def test_other_designs_start_an_application_too(tee):
    result = teesim.run("edge/calls", host="linux", tee=tee)
    assert result.exit_code and "there is no marshalling buffer" in result.stderr


@pytest.mark.thorough
@pytest.mark.parametrize("flaw", ["floating point is kept", "no flush at a switch"])
def test_the_checker_watches_a_switch_to_a_process(flaw):
    small = {"workload": "micro/chase", "param.buffer": "4KiB", "runtime.verify": False}
    job = job_for(LINUX | small)
    assert [measure(with_flaw(job, each)).status for each in (None, flaw)] == ["ok", "violation"]


def test_it_wakes_the_machine_that_other_designs_do():
    ours, others = (
        job_for({"workload": "micro/hello"}, LINUX | {"tee": tee}).host.boot.key
        for tee in ("hyperenclave", "coffer")
    )
    assert ours == others
