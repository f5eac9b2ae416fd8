"""Settings and presets, as people write them."""

import re
from fnmatch import fnmatch
from pathlib import Path

import pytest

from teesim import InputError
from teesim.cli.options import pairs
from teesim.common.sources import ROOT, catalogue
from teesim.jobs.resolver import Resolver
from teesim.settings.declarations import SETTINGS, parse_values, show
from teesim.settings.ignoring import ONLY_IN_ORDER, ONLY_OUT_OF_ORDER
from teesim.settings.presets import load_platform
from teesim.workflows.listing import settings_page
from tests.support import cli


def parsed(key, value):
    return parse_values({key: value}, Path.cwd())[key.lower()]


def resolved(settings):
    return Resolver().resolve(parse_values({"workload": "micro/hello"} | settings, Path.cwd()))


@pytest.mark.parametrize(
    ("key", "spellings", "value"),
    [
        ("memory.chunk", ["2MiB", "2M", "2 mib", "2MB", "2048KiB", "2097152", 2097152], 2 << 20),
        ("memory.pool", ["1.5GiB", "1536M"], 3 << 29),
        ("scheduler.tick", ["10ms", "10 MS", "10000us", "10000µs", 0.01, "1e-2"], 0.01),
        ("limit.instructions", ["2G", "2e9", 2e9, "2_000_000_000", " 2000M "], 2 * 10**9),
        ("memory.fragmentation", ["0.5", ".5", "50%", 0.5], 0.5),
        ("core.frequency", ["1.2GHz", "1200 MHz"], 1_200_000_000),
        ("lpmp.split", [False, "false", "FALSE", "no", "off", 0], False),
        ("TEE", ["coffer", "COFFER"], "coffer"),
        ("runtime.pages", ["4KiB", "4 kib"], "4KiB"),
        ("workload", ["rv8/aes", "RV8/AES", ["rv8/aes"]], "rv8/aes"),
        ("workload", ["rv8/aes, rv8/norx", ["rv8/aes", "rv8/norx"]], ["rv8/aes", "rv8/norx"]),
        ("args", ["5 'a b'", [5, "a b"]], ["5", "a b"]),
        ("isa", ["RV64GC_Zba", "rv64imafdc_zicntr_zba"], "rv64imafdc_zba_zicntr"),
        ("isa", ["rv64gch", "RV64IMAFDCH", "rv64gc_h"], "rv64imafdch_zicntr"),
        ("dram.bandwidth", ["3.2GB/s", "3200 MB/s", 3.2e9], 3_200_000_000),
        ("net.bandwidth", ["1Gb/s", "1 Gbit/s", "1gbps", "1e6kb/s", "125MB/s", "125MBps"], 125e6),
        ("disk.bandwidth", ["1MiB/s", "8Mib/s", "8192 Kibit/s", "8388608b/s"], 1 << 20),
        ("stdin", ["/dev/null"], "/dev/null"),
        ("plugin.own", ["2KiB", "2048", 2048], 2048),
        ("param.buffer", ["128MiB", "128M", 1 << 27], 1 << 27),
        ("param.own", ["12", 12], 12),
        ("param.own", ["007"], "007"),
        ("files", [__file__, [f"{__file__}=/"]], [f"{Path(__file__).resolve()}=/test_settings.py"]),
        ("mmu.address_bits", [48, "48"], "48"),
    ],
)
def test_each_spelling_gives_the_same_value(key, spellings, value):
    assert [parsed(key, spelling) for spelling in spellings] == [value] * len(spellings)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"pmp.entires": 8}, "did you mean 'pmp.entries'"),
        ({"pmp.entries": 65}, "pmp.entries: 65 is not allowed; give a whole number from 0 to 64"),
        ({"pmp.entries": 7.5}, "whole number"),
        ({"pmp.entries": True}, "whole number"),
        ({"memory.fragmentation": "0,5"}, "from 0 to 1"),
        ({"memory.fragmentation": float("nan")}, "from 0 to 1"),
        ({"memory.chunk": "3MiB"}, "power of two"),
        ({"scheduler.tick": 10}, "from 10us to 1s"),
        ({"lpmp.flush": "pages"}, "did you mean 'page'"),
        (
            {"tee": "sgx"},
            f"{', '.join(catalogue('configs/tees'))} or a folder",
        ),
        ({"workload": "rv8/qsrot"}, "did you mean 'rv8/qsort'"),
        ({"isa": "rv32gc"}, "rv64gc"),
        ({"env": ["PATH"]}, "NAME=VALUE"),
        ({"args": ["a\0b"]}, "list of words"),
        ({"args": ["\udcff"]}, "list of words"),
        ({"args": "'open"}, "no closing quotation"),
        ({"l1d.size": "48KiB"}, "l1d.size=48KiB with l1d.ways=8"),
        ({"l2tlb.entries": 500}, "times a power of two"),
        ({"memory.chunk": "4KiB", "memory.pool": "64MiB"}, "set runtime.pages=4KiB"),
        ({"memory.chunk": "4KiB"}, "more than 262144 chunks"),
        ({"memory.pool": "5MiB"}, "memory.pool=5MiB must be"),
        ({"memory.reclaim": "3MiB"}, "a multiple of 2MiB"),
        ({"memory.reclaim": "4GiB"}, "below memory.pool=4GiB"),
        ({"param.buffer": "big"}, "give a size"),
        ({"param.Two words": 1}, "unknown setting"),
        ({"root": __file__}, "there is no folder"),
        ({"files": f"{__file__}=relative"}, "must start with /"),
        ({"files": f"{__file__}=/{'x' * 256}"}, "too long"),
        ({"files": [f"{__file__}=/x", f"{ROOT}/README.md=/y/../x"]}, "two files would be /x"),
        ({"workload": ROOT}, "give a TOML file with programs"),
        ({"harts": 17}, "from 1 to 16"),
        ({"l3.size": "1000KiB", "l3.ways": 7}, "l3.size=1000KiB with l3.ways=7"),
        ({"dram.bandwidth": 3200}, "give a unit"),
        ({"dram.bandwidth": "1gb/s"}, "could be bits or bytes"),
        ({"l2.size": "8Mb"}, "Mb counts bits"),
        ({"memory.pool": "8 gbit"}, "gbit counts bits"),
        ({"workload": "rv8/aes,rv8/norx,rv8/qsort", "enclaves": 2}, "rv8/qsort would never run"),
        ({"platform": "nanhu", "dtlb.entries": 8}, "less dtlb.superpage_entries=16"),
        ({"platform": "rocket", "dtlb.entries": 38}, "times tlb.sector_pages=4"),
        ({"rvas.enabled": True, "rvas.tweak_entries": 6}, "a multiple of rvas.tweak_ways=4"),
        (
            {"rvas.enabled": True, "rvas.tweak_entries": 8, "rvas.low_offset_bits": 34},
            "at most 33, the whole offset with mmu.address_bits=39",
        ),
        ({"roi.begin": "main"}, "symbol:NAME"),
        ({"roi.end": "text:a\nb"}, "text:TEXT"),
        ({"roi.end": "text:done"}, "use a mark or a symbol"),
        ({"bootargs": "quiet"}, "is for firmware"),
        ({"extension": "../x"}, "list of names"),
        ({"workload": None}, "either workload or firmware"),
    ],
)
def test_wrong_settings_are_named_with_their_mend(settings, words):
    with pytest.raises(InputError, match=re.escape(words)):
        resolved(settings)


def test_every_value_reads_back_as_it_is_shown():
    for key, value in resolved({}).settings.items():
        assert value is None or parsed(key, show(key, value)) == value


# By default these mechanisms are off.
KNOWN_ONLY_FROM_RTL = {
    *("core.scoreboard", "core.serialises", "core.write_hazards", "core.multiply_bits"),
    *(f"core.{kind}_cycles" for kind in ("narrow_load", "csr_read", "replay")),
    *(f"fpu.{kind}_cycles" for kind in ("load", "to_integer", "compare")),
    *("branch.counter_bits", "branch.hash_bits", "branch.associative_targets", "fetch.*"),
    *("*.miss_cycles", "l1d.write_back_cycles", "l1d.write_requests"),
    *("tlb.special_entry", "trap.physical_tval"),
}


@pytest.mark.parametrize("name", catalogue("configs/platforms"))
def test_a_preset_gives_every_hardware_value_and_its_source(name):
    preset = load_platform(name)
    values = preset.values
    unused = {*ONLY_IN_ORDER} if values["core.window"] else {*ONLY_OUT_OF_ORDER}
    unused |= {f"{level}.*" for level in ("l2", "l3") if not values[f"{level}.size"]}
    unused |= set() if values["l2tlb.entries"] else {"l2tlb.*"}
    unused |= set() if values["pmp.cached_in_tlb"] else {"*verdicts"}
    unused |= {f"{l1}.prefetcher" for l1 in ("l1i", "l1d") if not values[f"{l1}.prefetch_lines"]}
    unused |= {"spmp.*", "rvas.*"}  # which no platform has until a design adds it
    unused |= {"core.hypervisor", "iopmp.*", "virtio.*", "disk.*", "net.*"}  # likewise
    unused |= {"mee.*"}  # whose values each engine gives
    unused |= {"rtl.core", "memory.address_bits", "core.time_csr"}  # for the RTL's image
    unused |= KNOWN_ONLY_FROM_RTL
    hardware = {key for key, setting in SETTINGS.items() if setting.scope == "hardware"}
    missing = hardware - {key for key, source in preset.sources.items() if source}
    assert [key for key in missing if not any(fnmatch(key, glob) for glob in unused)] == []
    resolved({"platform": name})


def test_a_users_platform_extends_a_preset_and_set_overrides_both(tmp_path):
    (tmp_path / "base.toml").write_text("[set]\npmp.entries = 16\ndtlb.entries = 8")
    (tmp_path / "mine.toml").write_text('extends = "base.toml"\n[set]\nl2.size = "1MiB"')
    settings = resolved({"platform": tmp_path / "mine.toml", "dtlb.entries": 4}).settings
    keys = ["pmp.entries", "l2.size", "dtlb.entries", "itlb.entries"]
    assert [settings[key] for key in keys] == [16, 1 << 20, 4, 40]


def test_a_platform_file_may_extend_any_preset(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "nanhu"\n[set]\nl3.size = "8MiB"')
    settings = resolved({"platform": tmp_path / "mine.toml"}).settings
    assert (settings["l3.size"], settings["core.window"]) == (8 << 20, 256)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('extends = "mine.toml"', "extends itself"),
        ("", "describes no hardware"),
        ('description = "Mine"\n[set]', "describes no hardware"),
        pytest.param("a = " + "[" * 1000 + "]" * 1000, "nested more", id="lists"),
        pytest.param("[set]\n" + "a." * 1000 + "a = 1", "nested more", id="keys"),
        pytest.param("[set]\npmp.entries = " + "1" * 5000, "too many digits", id="digits"),
        ('extends = ""', "have it extend a preset"),
        ("pmp.entries = 16", "settings go under [set]"),
        ('[set]\ntee = "none"', "not hardware"),
    ],
)
def test_a_wrong_platform_file_is_named(tmp_path, text, words):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=f"mine.toml.*{re.escape(words)}"):
        resolved({"platform": tmp_path / "mine.toml"})


def test_a_platform_overrides_a_design_even_with_the_global_default(tmp_path):
    (mine := tmp_path / "mine.toml").write_text('[set]\nmee.engine = "none"')
    assert resolved({"tee": "hyperenclave"}).settings["mee.engine"] == "xts"
    assert resolved({"tee": "hyperenclave", "platform": mine}).settings["mee.engine"] == "none"


def test_each_workload_gets_an_enclave_by_default():
    assert resolved({"workload": "rv8/aes,rv8/norx,rv8/qsort"}).settings["enclaves"] == 3


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"tee": "vm", "memory.fragmentation": 0.5}, "cannot run with memory.fragmentation=0.5"),
        ({"tee": "hyperenclave", "pmp.enforce": False}, "cannot run with pmp.enforce=false"),
        ({"tee": "hyperenclave", "runtime.port": "supervisor"}, "choose the mode"),
    ],
)
def test_a_value_that_a_design_cannot_follow_is_unsupported(settings, words):
    assert words in resolved(settings).unsupported
    followed = resolved({"tee": settings["tee"]})
    assert not followed.unsupported and followed.effective != resolved(settings).effective
    assert not resolved({key: followed.settings[key] for key in settings}).unsupported


@pytest.mark.parametrize(
    ("key", "moot", "heeded"),
    [
        ("l3.cycles", {"l3.size": 0}, {"l3.size": "4MiB"}),
        ("core.load_queue", {"core.window": 0}, {"core.window": 64}),
        ("core.late_stages", {"core.window": 64}, {"core.window": 0}),
        ("coherence.cycles", {"harts": 1}, {"harts": 2}),
        ("l2tlb.replacement", {"l2tlb.ways": 1}, {"l2tlb.ways": 2}),
        ("spmp.variant", {"spmp.entries": 0}, {"spmp.entries": 8}),
        ("runtime.port", {"place": "host"}, {"place": "enclave"}),
    ],
)
def test_a_setting_that_cannot_matter_names_the_one_that_makes_it_so(key, moot, heeded):
    ((cause, value),) = moot.items()
    assert resolved(moot).why_ignored(key) == f"{cause}={value}"
    assert resolved(heeded).why_ignored(key) is None


@pytest.mark.parametrize("names", [["a,b"], ["a,b", "c"], ["c", "d "]])
@pytest.mark.parametrize("key", ["files", "symbols", "workload"])
def test_any_path_reads_back_as_it_is_shown(tmp_path, key, names):
    for name in names:
        (tmp_path / name).touch()
    value = parsed(key, [tmp_path / name for name in names])
    assert parsed(key, show(key, value)) == value


def test_the_command_line_shows_a_point_that_never_ran():
    done = cli("run", "micro/hello", "--tee", "vm", "--set", "memory.fragmentation=1")
    assert done.returncode == 1 and "unsupported: tee=vm cannot run" in done.stdout


def test_an_option_given_twice_is_joined_or_refused():
    assert pairs("--axis", ["harts=1,2", "Harts=4"]) == {"harts": "1,2,4"}
    for words, taken in (["env=A=1", "ENV=B=2"], []), (["env=A=1"], ["env"]):
        with pytest.raises(InputError, match="env: it is given twice"):
            pairs("--set", words, taken)


def test_the_reference_page_is_current():
    """The page may still have a design that has been deleted."""
    page = (ROOT / "docs/reference/settings.md").read_text(encoding="utf-8")
    for gone in {*catalogue("docs/designs", ".md")} - {*catalogue("configs/tees")}:
        page = re.sub(rf"\| `{gone}\..*\n|, {gone}\b", "", page)
    assert page == settings_page(), "run `make docs`"
