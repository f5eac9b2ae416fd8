"""The rows of the matrix. Each has one or more attacks, and takes the worst of their outcomes."""

from collections.abc import Callable

from teesim.workflows.audit import images
from teesim.workflows.audit.additions import ADDITIONS
from teesim.workflows.audit.attacks import Setup
from teesim.workflows.audit.outcomes import Observation

# A name is that of an ATTACK() in firmware/audit/attacks/.
Attack = str | Callable[[Setup], Observation]

_ON_SEGMENTS = [
    "owner_stores_after_transfer",
    "thread_stores_after_transfer",
    "owner_stores_after_remapping",
    "thread_stores_after_remapping",
]
_ON_ISOLATION: dict[str, list[Attack]] = {
    "host-reads-enclave": ["host_loads", "other_hart_loads"],
    "host-writes-enclave": ["host_stores"],
    "host-reads-monitor": ["host_loads_saved_registers"],
    "enclave-reads-neighbour": [
        "enclave_loads_above",
        "enclave_loads_below",
        "enclave_loads_pinned",
    ],
    "enclave-reads-monitor": ["enclave_loads_saved_registers"],
    "enclave-reads-host": ["enclave_loads_host"],
    "stale-tlb-after-switch": ["stale_after_leaving", "stale_after_entering"],
    "stale-tlb-after-revocation": [
        "stale_after_transfer",
        "stale_after_creation",
        "stale_after_growth",
        "enclave_stores_after_giving",
        *_ON_SEGMENTS,
    ],
    "leftover-memory": ["heir_loads", "host_loads_reclaimed", "host_loads_freed"],
    "leftover-registers": [
        "registers_after_pause",
        "registers_after_exit",
        "registers_of_next_enclave",
        "host_loads_saved_registers",
    ],
    "reused-identifier": [
        "number_is_inherited",
        "number_is_inherited_on_other_hart",
        "host_takes_asid",
        "host_takes_vmid",
        "segment_number_is_reused",
        "remapped_segment_number_is_reused",
        "key_is_inherited",
    ],
    "page-table-bit-flip": ["flip_in_page_table", "flip_with_spmp_locked"],
    "remapped-page": ["remap_to_host_page"],
    "aliased-page": ["alias_within_enclave", "alias_in_other_enclave"],
    "outside-page": ["host_maps_enclave_frame", "victims_frame_is_given_as_buffer"],
    "changed-permissions": ["data_is_made_executable"],
}
_ON_DATA_AND_IMAGES: dict[str, list[Attack]] = {
    "write-after-hand-over": [
        "host_stores_after_giving",
        "enclave_stores_after_giving",
        *_ON_SEGMENTS,
    ],
    "dma-read": ["dma_reads", "disk_reads_pool"],
    "dma-reads-monitor": ["dma_reads_saved_registers"],
    "dma-write": ["dma_writes", "disk_writes_pool"],
    "dram-read": ["dram_is_read"],
    "dram-write": ["dram_is_altered", "dram_is_spliced"],
    "dram-replay": ["dram_is_replayed", "dram_is_replayed_with_counters"],
    "altered-image": [
        images.program_is_altered,
        images.module_is_altered,
        "runtime_is_altered",
    ],
}


def _with_additions() -> dict[str, list[Attack]]:
    """The designs' own rows come between the two groups."""
    common = _ON_ISOLATION | _ON_DATA_AND_IMAGES
    added = [name for each in ADDITIONS for name in each.scenarios if name not in common]
    rows = {
        name: [*common.get(name, [])] for name in (*_ON_ISOLATION, *added, *_ON_DATA_AND_IMAGES)
    }
    for each in ADDITIONS:
        for name, attacks in each.scenarios.items():
            rows[name] += attacks
    return rows


SCENARIOS = _with_additions()
