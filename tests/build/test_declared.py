"""Settings and layouts are declared once, and the compiler checks each use."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from teesim.build import cross, layouts, tools, zig
from teesim.build.declared import firmware
from teesim.build.declared.fields import firmware_fields
from teesim.build.declared.headers import firmware_flags, machine_flags
from teesim.common.errors import HostError
from teesim.common.sources import ROOT
from teesim.jobs.firmware_settings import settings_nodes
from teesim.jobs.machine_settings import settings_lines
from teesim.settings.declarations import OWN_SETTINGS


def compile_firmware(folder: Path, text: str) -> None:
    (source := folder / "reader.c").write_text(f'#include "common/settings.h"\n{text}\n')
    flags = [each for each in cross.FIRMWARE if not each.startswith(("-Wl,", "-nostdlib"))]
    zig.run_zig(["cc", *flags, *firmware_flags(), "-c", source, "-o", folder / "reader.o"])


def compile_model(folder: Path, text: str, *flags: str | Path) -> None:
    source = folder / "reader.cc"
    source.write_text(f'#include "models/settings.h"\nusing namespace teesim;\n{text}\n')
    tools.run_tool([tools.host_compiler(), "-std=c++20", "-I.", *machine_flags(), source, *flags])


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("memory.chunk", "memory.chunck", "no member named 'chunck'"),
        ("place == PLACE_HOST", "place == PLACE_HOTS", "undeclared identifier 'PLACE_HOTS'"),
        ("place == PLACE_HOST", "place == RUNTIME_PORT_USER", "different enumeration types"),
    ],
)
def test_a_wrong_key_or_choice_fails_the_build_of_firmware(tmp_path, right, wrong, complaint):
    compile_firmware(tmp_path, f"u64 read(void) {{ return settings.{right}; }}")
    with pytest.raises(HostError, match=complaint):
        compile_firmware(tmp_path, f"u64 read(void) {{ return settings.{wrong}; }}")


def test_a_wrong_key_or_choice_fails_the_build_of_a_model(tmp_path):
    reads = ["l1d.size", "l1d.szie", "l1i.write_through", "engine == EngineChoice::Quick"]
    text = "".join(
        f"u64 read_{index}(const Settings &settings) {{ return settings.{each}; }}\n"
        for index, each in enumerate(reads)
    )
    with pytest.raises(HostError) as raised:
        compile_model(tmp_path, text, "-fsyntax-only")
    errors = "\n".join(re.findall("error: .*", str(raised.value)))
    assert errors.count("error: ") == 3
    assert all(f"'{name}'" in errors for name in ("szie", "write_through", "Quick"))


def test_a_model_gets_each_form_of_value_and_zero_for_what_is_left_out(tmp_path):
    given = {"l2.size": 1 << 40, "tlb.asids": 1, "engine": "reference", "roi.end": "text:a=b c"}
    given |= {"boot.loads": [7, 5], "plugin.depth": 3}
    (tmp_path / "settings").write_text(settings_lines(given))
    program = """#include <cassert>
        #include <fstream>
        int main() {
            std::ifstream lines("settings");
            const Settings settings(lines);
            const CacheSettings &cache = settings.l2;
            assert(cache.name == "l2" && cache.size == 1UL << 40 && settings.tlb.asids);
            assert(settings.engine == EngineChoice::Reference && settings.roi.end == "text:a=b c");
            assert((settings.boot.loads == std::vector<u64>{7, 5}));
            assert(settings.plugin_settings.at("plugin.depth") == 3);
            assert(!settings.l3.size && !settings.tlb.failures && settings.roi.begin.empty());
        }"""
    compile_model(tmp_path, program, "-o", tmp_path / "reader")
    tools.run_tool([tmp_path / "reader"], tmp_path)


def test_each_value_is_packed_where_firmware_reads_it(tmp_path):
    checks = [f"static_assert(sizeof settings == {firmware.SIZE});"]
    for field in firmware_fields():
        place = f"offsetof(struct settings, {field.key})"
        value = field.choices[-1] if field.form == "choice" else "x" if field.form == "text" else 1
        packed = firmware.packed({field.key: value})[: firmware.SIZE]
        last = len(packed.rstrip(b"\0")) - 1
        if field.form == "text":
            place += " + offsetof(struct setting_text, size)"
        if field.form == "choice":
            name = re.sub(r"\W", "_", f"{field.key}.{value}").upper()
            checks.append(f"static_assert({name} == {packed[last]});")
        checks.append(f"static_assert({place} == {last});")
    compile_firmware(tmp_path, "\n".join(checks))


@pytest.mark.parametrize("design", [name for name, own in OWN_SETTINGS["tee"].items() if own])
def test_deleting_a_design_moves_no_other_setting(monkeypatch, design):
    def places():
        return {group.name: group.offset for group in firmware._groups.__wrapped__()}

    before = places()
    kept = [each for each in firmware_fields() if each.key not in OWN_SETTINGS["tee"][design]]
    monkeypatch.setattr(firmware, "firmware_fields", lambda: kept)
    assert places().items() <= before.items()


def test_the_harness_can_give_no_value_that_is_not_declared():
    with pytest.raises(AssertionError, match=r"boot\.entyr"):
        settings_lines({"boot.entyr": 0})
    with pytest.raises(AssertionError, match=r"comm\.gruop"):
        settings_nodes({"comm.gruop": [2]})


def test_no_shipped_firmware_looks_a_setting_up_by_its_name():
    by_name = re.compile(r'\b(host_)?(setting(_is|_is_on)?|host_text)\("|"settings", "')
    files = ROOT.glob("firmware/**/*.[ch]")
    assert [path.name for path in files if by_name.search(path.read_text())] == []


HEADER = """#include "common/base.h"
#define TOP (~0UL << 4)
#define BELOW (-2)
#define LABEL "key"
enum colour { RED = 3, GREEN };
struct pair { u8 first; long second; };
struct whole { u16 count; struct pair pairs[2]; char name[3]; u8 rest[]; };
struct packed { u8 low : 4; };
"""


def test_python_gets_the_compilers_constants_and_padding(tmp_path):
    (header := tmp_path / "shared.h").write_text(HEADER)
    names = ["TOP", "BELOW", "LABEL", "enum colour", "struct pair", "struct whole"]
    exec(layouts.module_text({str(header): names}), made := {"__name__": __name__})
    assert [made[name] for name in names[:3]] == [2**64 - 16, -2, b"key"]
    assert made["Colour"].GREEN == 4
    whole = made["Whole"](count=0x102, pairs=[made["Pair"](5, -1)] * 2, name=b"a\0b")
    pair = b"\5".ljust(8, b"\0") + b"\xff" * 8
    assert bytes(whole) == b"\2\1".ljust(8, b"\0") + 2 * pair + b"a\0b".ljust(8, b"\0")
    assert made["Whole"].read(b"." + bytes(whole), 1) == whole
    with pytest.raises(ValueError, match="name holds at most 3 bytes"):
        bytes(replace(whole, name=b"four"))
    with pytest.raises(HostError, match="low: share only"):
        layouts.module_text({str(header): ["struct packed"]})


def test_each_layouts_module_is_as_the_c_declares_it():
    layouts.check_layouts()


def test_a_layout_that_has_changed_in_c_is_refused_until_it_is_written_again(tmp_path):
    header, listed = tmp_path / "shared.h", tmp_path / "layouts.toml"
    listed.write_text(f'"{header}" = ["struct pair"]')
    header.write_text(HEADER)
    layouts.write_layouts([listed])
    layouts.check_layouts([listed])
    header.write_text(HEADER.replace("long second", "int second"))
    with pytest.raises(HostError, match="run `make layouts`"):
        layouts.check_layouts([listed])
    layouts.write_layouts([listed])
    layouts.check_layouts([listed])
