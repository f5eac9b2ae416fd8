"""The boot blob: the settings and programs that our firmware finds at power-on."""

import functools
from collections.abc import Sequence
from itertools import cycle, islice

from teesim.common.device_tree import flattened, node
from teesim.common.errors import InputError
from teesim.common.layouts import BLOB_BASE, MAX_CLIENTS
from teesim.jobs.firmware_settings import firmware_settings, settings_nodes
from teesim.jobs.images import DEVICE_TREE_ADDRESS, PAGE
from teesim.jobs.job import Job
from teesim.jobs.launch import append
from teesim.jobs.program import Program


def _check_clients(job: Job) -> None:
    turns = islice(cycle(job.programs), job.point.settings["enclaves"])
    if (clients := sum(bool(each.client) for each in turns)) > MAX_CLIENTS:
        raise InputError(
            f"{clients} enclaves have a client on the host, which runs at most {MAX_CLIENTS}; "
            "lower enclaves, or set client=enclave"
        )


def boot_blob(job: Job) -> bytes:
    """As firmware/common/boot_info.h describes it."""
    host = job.host
    assert host
    _check_clients(job)
    values = firmware_settings(job)
    programs: dict[str, Sequence[Program | None]] = {"table": job.programs}
    if any(program.client for program in job.programs):
        programs["clients"] = [program.client for program in job.programs]

    def header(tables: dict[str, list[int]], hosts: dict[str, dict[str, list[int]]]) -> bytes:
        own = (node(name, properties) for name, properties in hosts.items())
        return flattened(node("/", {}, *settings_nodes(values), node("programs", tables), *own))

    # The header comes first, so it is laid out with zeroes until the places are known.
    empty = {name: [0] * 4 * len(job.programs) for name in programs}
    blob = bytearray(header(empty, host.blob_nodes(job, lambda _: [0, 0])))
    room = DEVICE_TREE_ADDRESS - BLOB_BASE

    @functools.cache
    def place(content: bytes) -> list[int]:
        if len(blob) + -len(blob) % PAGE + len(content) > room:
            raise InputError(
                f"the programs and their files pass the limit of {room >> 20} MiB in all; "
                "give fewer or smaller ones"
            )
        return append(blob, content, PAGE)

    def row(program: Program | None, is_client: bool) -> list[int]:
        return host.blob_row(job, program, is_client, place) if program else [0] * 4

    tables = {
        name: [number for program in listed for number in row(program, name == "clients")]
        for name, listed in programs.items()
    }
    final = header(tables, host.blob_nodes(job, place))
    blob[: len(final)] = final
    return bytes(blob)
