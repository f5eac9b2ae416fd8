"""The simulator under enclaves that are many, or that span harts."""

import os
import resource

import pytest

from teesim.jobs.simulation import prepare, start
from teesim.workflows.run import job_for
from tests.support import assembled, assert_engines_agree, final_a0

POOL, MIB = 0x1_0000_0000, 1 << 20


def give_up(address, size):
    """Marks the span as nobody's."""
    return f"{address}; li a1, {size}; li a2, 0xffff; slti x0, x0, 0x7e2"


def test_scrubbed_memory_goes_back_to_the_host(tmp_path):
    scrub_512_mib = f"""
        li s0, {POOL}; li s1, {POOL + 512 * MIB}; li s2, 4096
        1: sd zero, (s0); {give_up("mv a0, s0", 4096)}
        add s0, s0, s2; bne s0, s1, 1b
        exit 0"""
    job = job_for({"firmware": assembled(tmp_path, scrub_512_mib)})
    prepare(job, tmp_path)
    with start(job, tmp_path) as process:
        _, status, usage = os.wait4(process.pid, 0)
    # Linux starts a child's peak at the size of its parent.
    inherited = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert status == 0 and usage.ru_maxrss <= max(inherited, 128 * 1024) + 16 * 1024


@pytest.mark.parametrize(
    ("offset", "span"),
    [
        (0, (POOL, 8192)),
        (8191, (POOL, 8192)),
        (4000, (POOL, 2048)),
        (0, (POOL, 0)),
        (0, (POOL, -4096)),
        (0, (0, 4096)),
    ],
)
def test_memory_that_is_given_up_keeps_what_it_holds(tmp_path, offset, span):
    store = f"li s0, {POOL + offset}; li t0, 7; sb t0, (s0)"
    code = f"{store}; {give_up(f'li a0, {span[0]}', span[1])}; lb a0, (s0)"
    assert final_a0(tmp_path, code).exit_code == 7


def test_an_enclave_has_the_cpu_time_of_all_its_harts(tmp_path):
    def phase(number):
        return f"li a0, 1; li a1, {number}; slti x0, x0, 0x7e0"

    spin = "li t0, 50000; 1: addi t0, t0, -1; bnez t0, 1b"
    code = f"""
        csrr s0, mhartid; li a0, 1; slti x0, x0, 0x7e1
        2: bnez s0, 2b
        {phase(0)}; {spin}; {phase(1)}; {spin}; {phase(2)}; {spin}; {phase(3)}; exit 0"""
    report = assert_engines_agree({"firmware": assembled(tmp_path, code), "harts": 3})
    (enclave,) = report.enclaves
    assert enclave.cpu_cycles == pytest.approx(3 * report.phases["run"], rel=0.01)
