"""What a simulator reports of a run, in its report.json.

sim/common/measurement.cc writes the part that every back end has. A field with a default is one
that a back end may leave out, and a field that is not declared here is an error.
"""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

Counters = dict[str, int]


class _Part(BaseModel):
    # Each schema is built on first use, so a command that simulates nothing does not wait for it.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Totals(_Part):
    """Of a span of the run, summed over the harts."""

    cycles: int
    instructions: int
    late_setup: int  # cycles of one-off work that a program's first use of something set off
    breakdown: Counters  # cycles by cause
    owners: Counters  # cycles by whose code ran
    counters: Counters


class EnclaveTimes(_Part):
    id: int
    cpu_cycles: int
    completed: int | None = None  # the cycle of its exit, from the start of the window


class Trap(_Part):
    cause: int
    value: int
    pc: int


class Domain(_Part):
    """The host, the monitor or an enclave, by its number in firmware/include/teesim/marks.h."""

    id: int
    ended: bool


class TlbEntry(_Part):
    tlb: str
    page: int
    size: int
    frame: int
    rights: int | None  # the verdict that it caches, if it caches one


class Violation(_Part):
    """`domain` has got at what is `owner`'s."""

    kind: str
    hart: int
    pc: int
    address: int  # physical; for a register, its value
    subject: str  # the register, or the kind of access
    rights: int  # those that `domain` would have
    share: int  # those of the share that stands against it
    domain: Domain
    owner: Domain
    entry: TlbEntry | None  # which allowed the access


class Profile(_Part):
    """Of one owner's code in one domain."""

    owner: str
    domain: int
    costs: list[tuple[int, int, int]]  # pc, cycles and instructions


class Event(NamedTuple):
    hart: int
    cycle: int
    pc: int
    kind: int
    first: int  # what these two mean depends on the kind
    second: int


class Timeline(_Part):
    events: list[Event]
    span: tuple[int, int]
    dropped: int


class Accesses(_Part):
    """The order in which one enclave needed its regions."""

    enclave: int
    regions: list[tuple[int, int]]
    length: int
    references: str  # indices into `regions`, in hexadecimal
    fewest_faults: list[int]
    stopped_by: str | None


class Bound(_Part):
    """Where a replayed window begins or ends, and the counts up to there."""

    pc: int
    visit: int
    cycles: int  # outside wfi
    instructions: int
    work: int
    traps: int


class Replay(_Part):
    """See sim/common/replay.h."""

    bounds: list[Bound]  # those that were reached
    visits: dict[int, int]  # of the work between them, by pc


class Report(_Part):
    # exit, asleep, trap-loop, stalled, htif, htif-block, panic, handed-over, replayed, the setting
    # of a limit, "refusal WHY" or "plugin KEY WHAT"
    ending: str
    exit_code: int | None
    whole: Totals
    window: Totals  # from the first enclave's creation to the last one's destruction
    region: Totals | None  # of interest
    unreached: str  # the bound of that region at which the run never arrived, if any
    phases: Counters
    activities: Counters  # cycles by activity, if the firmware marked any
    enclaves: list[EnclaveTimes]
    counters_at_bounds: list[list[int]]  # the bytes of the monitor's, at each bound of the region
    most_alive_in_region: int
    last_trap: Trap
    registers: Counters  # of the hart that ran last
    pcs: list[int]  # of each hart
    storage_bits: int | None  # that a user's protection mechanism adds
    encryption: Counters  # the sizes of the engine's memory and metadata

    checker: Literal["active", "inactive"] = "inactive"
    violation: Violation | None = None
    profile: list[Profile] = []
    samples: list[Totals] = []
    timeline: Timeline | None = None
    accesses: list[Accesses] = []
    replay: Replay | None = None
