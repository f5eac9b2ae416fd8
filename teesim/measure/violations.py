"""Words what the isolation checker found."""

from teesim.jobs.job import Job
from teesim.jobs.report import Domain, TlbEntry, Violation
from teesim.jobs.symbols import symbol_at

# As in firmware/include/teesim/marks.h.
NAMES = {0: "the host", 0xFFFE: "the monitor", 0xFFFF: "nobody"}
WORDING = {
    "access": "{domain} made a {subject} at {address:#x}, which {belongs}",
    "grant": "{domain} can still reach {address:#x}, which {belongs}",
    "owned": "{domain} was assigned {address:#x}, which {belongs}",
    "offer": "{domain} was to hand over {address:#x}, which {belongs}",
    "excess": "{domain} can still reach {address:#x} as {rights}, which {belongs}",
    "lent": "{domain} was lent {address:#x} as {rights}, which {belongs}",
    "rival": "{domain} was lent {address:#x} as {rights}, while {owner} has it as {share}",
    "unscrubbed": "{domain} was given {address:#x} unscrubbed; its last owner was {owner}",
    "register": "{domain} was handed register {subject} with {address:#x} in it, left by {owner}",
}
IN_THE_MONITOR = ("owned", "offer", "lent", "rival", "unscrubbed")


def _name(domain: Domain) -> str:
    ended = " (since destroyed)" if domain.ended else ""
    return NAMES.get(domain.id, f"enclave {domain.id}{ended}")


def _letters(rights: int) -> str:
    return "".join(letter if rights >> bit & 1 else "-" for bit, letter in enumerate("rwx"))


def _entry(entry: TlbEntry) -> str:
    rights = entry.rights
    verdict = "" if rights is None else f" with the cached verdict {_letters(rights)}"
    return (
        f"the {entry.tlb} entry that maps {entry.size >> 10} KiB "
        f"from {entry.page:#x} to {entry.frame:#x}{verdict}"
    )


def describe(job: Job, violation: Violation) -> str:
    kind, pc, owner = violation.kind, violation.pc, _name(violation.owner)
    belongs = "is free" if owner == "nobody" else f"belongs to {owner}"
    names = {"rights": _letters(violation.rights), "share": _letters(violation.share)}
    if violation.share:
        belongs += f" and is lent to it as {names['share']}"
    names |= {"domain": _name(violation.domain), "owner": owner, "belongs": belongs}
    text = WORDING[kind].format_map(dict(violation) | names)
    if violation.entry:
        text += f", through {_entry(violation.entry)}"
    elif kind == "access":
        text += ", with paging off and so through no TLB entry"
    symbol = symbol_at(job, 0 if kind in IN_THE_MONITOR else violation.domain.id, pc)
    return f"hart {violation.hart} at pc {pc:#x}{f' ({symbol})' if symbol else ''}: {text}"
