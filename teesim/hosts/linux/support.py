"""How a point runs with Linux, and what cannot."""

from collections.abc import Mapping
from typing import Any

from teesim.settings.declarations import show

# What Linux learns of the machine as it boots, and would not notice changing while it slept.
SEEN_AT_BOOT = ("harts", "isa", "timer.frequency", "mmu.address_bits", "tlb.asids")
BOOTARGS = "console=ttyS0 quiet"
WITH_LINUX_AS_GUEST = ("vm", "zion")
LEAST_GUEST = 256 << 20


def under_linux(settings: Mapping[str, Any]) -> bool:
    return bool(settings.get("host") == "linux" and settings["workload"])


def as_processes(settings: Mapping[str, Any]) -> bool:
    """Whether the programs run on the host, with no enclave."""
    return settings["place"] == "host" or (under_linux(settings) and settings["tee"] == "none")


def without_hypervisor(isa: str) -> str:
    return isa.replace("rv64imafdch", "rv64imafdc")


def obstacle(settings: Mapping[str, Any], grouped: bool, client_ports: list[int]) -> str | None:
    """`client_ports` has one for each client on the host, which is 0 if it has none."""
    if not under_linux(settings):
        return None
    tee, processes = settings["tee"], as_processes(settings)
    guest = tee in WITH_LINUX_AS_GUEST
    if guest and settings["memory.region"] < LEAST_GUEST:
        return f"Linux as a guest needs a memory.region of {show('memory.region', LEAST_GUEST)}"
    refused = {
        "backend=gem5": settings["backend"] == "gem5",
        "tee=servas": tee == "servas",
        "tee=hyperenclave without place=host": tee == "hyperenclave" and not processes,
        f"tee={tee} with place=host": guest and processes,
        f"tee={tee} with attestation.nonce": tee == "zion" and settings["attestation.nonce"],
        f"tee={tee} with a client on the host": guest and client_ports,
        f"tee={tee} with a comm/ workload": grouped and (guest or processes),
        "a client that has no port": 0 in client_ports,
        "memory.reclaim": settings["memory.reclaim"],
    }
    what = next((name for name, applies in refused.items() if applies), None)
    return what and f"{what} does not run with Linux; set host=builtin"
