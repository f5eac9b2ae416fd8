"""Each design's part of the built-in host."""

import shutil

import pytest

import teesim
from teesim.build import guest
from teesim.common.sources import ROOT, catalogue
from tests.support import TINY_RV8, first

WITH_HOST_PART = sorted(each.name for each in (ROOT / "firmware/host/designs").iterdir())


def parts_in(host):
    return {name for name in WITH_HOST_PART if f"{name}_host" in host.elf.symbols}


def test_a_design_without_a_part_gets_none_and_no_hypervisor():
    host = guest.build_host(tee="none")
    assert not parts_in(host) and "hypervisor_probe" not in host.elf.symbols


@pytest.mark.parametrize("tee", WITH_HOST_PART)
def test_a_design_gets_its_own_part_alone(tee):
    assert tee in catalogue("configs/tees")
    assert parts_in(guest.build_host(tee=tee)) == {tee}


@pytest.mark.parametrize("tee", ["none", *WITH_HOST_PART])
def test_a_workload_runs_as_a_process_of_the_host(tee):
    arguments, output = TINY_RV8["rv8/qsort"]
    result = teesim.run("rv8/qsort", tee=tee, place="host", args=arguments, enclaves=2)
    assert (result.status, result.exit_code, result.stdout) == ("ok", 0, f"{output}\n")
    assert result.counters["scheduler.entries"] == 0
    assert result.phases["run"] == pytest.approx(2 * result.enclaves[1].cpu_cycles, rel=0.1)


@pytest.mark.parametrize("tee", first(1, reversed(WITH_HOST_PART)))
def test_a_users_copy_of_a_design_finds_that_ones_part(tmp_path, tee):
    folder = shutil.copytree(ROOT / "firmware/monitor/designs" / tee, tmp_path / "mine")
    file = shutil.copy(catalogue("configs/tees")[tee], folder / "design.toml")
    result = teesim.run("micro/hello", tee=folder)
    assert (result.status, result.stdout) == ("ok", "hello\n"), result.reason
    file.write_text(f'{file.read_text()}\n[declares."mine.size"]\nkind = "switch"\n')
    with pytest.raises(teesim.InputError, match="may only repeat"):
        teesim.run("micro/hello", tee=folder)
