"""Which port of the runtime each program stands on."""

from collections.abc import Mapping
from typing import Any

# In the order of enum enclave_mode.
HYPERENCLAVE_PORTS = {"gu": "user", "hu": "user", "p": "supervisor"}


def modes_of(settings: Mapping[str, Any]) -> list[str]:
    """HyperEnclave's, as they are dealt round; none under any other design."""
    mode = settings.get("hyperenclave.mode")
    return list(HYPERENCLAVE_PORTS) if mode == "mixed" else [mode] if mode else []


def ports_of(settings: Mapping[str, Any]) -> list[str]:
    """As they are dealt round."""
    if settings["place"] == "host":
        return ["user"]
    return [HYPERENCLAVE_PORTS[mode] for mode in modes_of(settings)] or [settings["runtime.port"]]
