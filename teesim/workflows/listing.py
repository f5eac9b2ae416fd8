"""`list`: what is built in, and the page of settings."""

from pathlib import Path
from typing import Any

from teesim.common.reading import read_toml
from teesim.common.sources import catalogue
from teesim.settings.declarations import SETTINGS, parse_values
from teesim.settings.encryption import ENCRYPTION, ENGINES
from teesim.settings.presets import load_platform
from teesim.settings.ranges import show_range

FOLDERS = {
    "platforms": "configs/platforms",
    "tees": "configs/tees",
    "workloads": "workloads",
    "experiments": "configs/experiments",
}


def described(folder: str) -> list[dict[str, Any]]:
    """A name with a dot is a part of the experiment before the dot, and runs with it."""
    return [
        {"name": name, "description": read_toml(path)["description"]}
        for name, path in catalogue(folder).items()
        if "." not in name
    ]


def settings(platform: str | None = None) -> list[dict[str, Any]]:
    """The hardware's defaults are those of `platform`, or of the default one."""
    given = parse_values({"platform": platform or SETTINGS["platform"].default}, Path.cwd())
    preset = load_platform(given["platform"])
    return [
        {
            "name": key,
            "default": setting.kind.show(preset.values.get(key, setting.default)),
            "values": setting.kind.describe(),
            "description": setting.help,
            "source": preset.sources.get(key, "unused" if setting.scope == "hardware" else None),
            "range": show_range(setting.kind, preset.ranges.get(key, [])) or None,
        }
        for key, setting in SETTINGS.items()
    ]


def settings_page() -> str:
    """docs/reference/settings.md, which `make docs` writes."""
    lines = [
        "# Settings",
        "",
        "`make docs` writes this page. Set a key with `--set KEY=VALUE`, or in an",
        "[experiment file](../guides/sweeps.md). Sizes take `KiB`, `MiB` and `GiB`",
        "(`2M` and `2MB` also mean 2 MiB), times take `ns` to `s`, and counts take `k`, `M` and",
        "`G` for powers of 1,000.",
    ]
    for title, hardware in (("Runs and firmware", False), ("Hardware, as in `unmatched`", True)):
        columns = ["Key", "Default", "Meaning", "Values", *["Source"] * hardware]
        lines += ["", f"## {title}", "", f"| {' | '.join(columns)} |", "|---" * len(columns) + "|"]
        for row in settings():
            if bool(row["source"]) == hardware:
                cells = [f"`{row['name']}`", row["default"], row["description"], row["values"]]
                lines.append(f"| {' | '.join(cells + [row['source']] * hardware)} |")
    return "\n".join(lines + _engine_defaults()) + "\n"


def _engine_defaults() -> list[str]:
    lines = ["", "## Defaults of the [encryption engines](encryption.md)", ""]
    lines += [f"| Key | {' | '.join(f'`{name}`' for name in ENGINES)} |"]
    lines += ["|---" * (len(ENGINES) + 1) + "|"]
    for key, kind, default, _ in ENCRYPTION:
        if default is None:
            cells = [
                f"{kind.show(kind.parse(own[key][0], Path()))} ({own[key][1]})"
                if key in own
                else "unused"
                for own in ENGINES.values()
            ]
            lines.append(f"| `{key}` | {' | '.join(cells)} |")
    return lines
