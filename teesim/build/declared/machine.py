"""The C++ struct DeclaredSettings, which models/settings.h fills at run time."""

import functools
import re
from collections.abc import Iterator

from teesim.build.declared.fields import Field, by_group, machine_fields

# Groups that one model reads. Each type has the fields that all of its groups have, and extends
# the last type before it that covers them.
_FAMILIES = {
    "CacheSettings": ("l1i", "l1d", "l2", "l3"),
    "FirstCacheSettings": ("l1i", "l1d"),
    "SharedCacheSettings": ("l2", "l3"),
    "TlbSettings": ("itlb", "dtlb", "l2tlb"),
    "FirstTlbSettings": ("itlb", "dtlb"),
    "VirtioDeviceSettings": ("disk", "net"),
}
# These name a model in a registry, which refuses a name that it lacks.
_MODEL_NAMES = ("mee.engine", "spmp.variant", "l1i.prefetcher", "l1d.prefetcher")
_TYPES = {
    "number": "u64",
    "switch": "bool",
    "text": "std::string",
    "numbers": "std::vector<u64>",
    "texts": "std::vector<std::string>",
}


def _camel(words: str) -> str:
    return "".join(word.capitalize() for word in re.split(r"[\W_]", words))


def _is_enum(field: Field) -> bool:
    return field.form == "choice" and field.key not in _MODEL_NAMES


def _enum(field: Field) -> str:
    names = ", ".join(map(_camel, field.choices))
    return f"enum class {_camel(field.key)}Choice : u8 {{ Ignored, {names} }};"


def _member(field: Field) -> str:
    kind = (
        f"{_camel(field.key)}Choice" if _is_enum(field) else _TYPES.get(field.form, "std::string")
    )
    zeroed = "" if kind.startswith("std::") else "{}"
    return f"    {kind} {field.name}{zeroed}; // {field.help}"


def _structs(groups: dict[str, list[Field]]) -> Iterator[str]:
    own = {f"{_camel(group)}Group": (group,) for group in groups}
    written: dict[str, tuple[str, ...]] = {}

    def common(members: tuple[str, ...]) -> set[str]:
        return set.intersection(*({each.name for each in groups[group]} for group in members))

    for name, members in (_FAMILIES | own).items():
        bases = [base for base, covered in written.items() if set(members) <= set(covered)]
        names = common(members) - (common(written[bases[-1]]) if bases else set())
        yield f"struct {name} : {bases[-1] if bases else 'SettingGroup'} {{"
        yield from (_member(each) for each in groups[members[0]] if each.name in names)
        yield "};"
        written[name] = members


def _visit(field: Field) -> str:
    words = "".join(f', "{word}"' for word in field.choices) if _is_enum(field) else ""
    return f'        visit("{field.key}", {field.key}{words});'


@functools.cache
def header() -> str:
    fields = machine_fields()
    groups = by_group(fields)
    loose = groups.pop("")
    lines = [
        "// Written by teesim/build/declared/machine.py. Include models/settings.h.",
        "#pragma once",
        "#include <vector>",
        '#include "models/support/types.h"',
        "namespace teesim {",
        "struct SettingGroup { std::string name; };",
        *(_enum(each) for each in fields if _is_enum(each)),
        *_structs(groups),
        "struct DeclaredSettings {",
        *map(_member, loose),
        *(f"    {_camel(group)}Group {group};" for group in groups),
        "protected:",
        "    DeclaredSettings() {",
        *(f'        {group}.name = "{group}";' for group in groups),
        "    }",
        "    template <class Visit> void for_each_field(Visit visit) {",
        *map(_visit, fields),
        "    }",
        "};",
        "} // namespace teesim",
    ]
    return "\n".join(lines) + "\n"
