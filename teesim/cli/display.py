"""A run's result on a terminal."""

import re
import sys
from typing import TextIO

from teesim.cli.tables import print_table
from teesim.common.text import printable
from teesim.jobs.result import Function, Output, Result
from teesim.measure import streams
from teesim.settings import metrics

MOST_FUNCTIONS_SHOWN = 25
COUNTERS_SHOWN = ("lpmp.faults", "dtlb.misses", "l1d.misses")
UNFINISHED = re.compile(rb"(\r|[\xc0-\xff][\x80-\xbf]{0,2})\Z")


def _shares(parts: dict[str, int]) -> str:
    total = sum(parts.values())
    largest = sorted(parts.items(), key=lambda part: -part[1])
    return ", ".join(f"{name} {size / total:.1%}" for name, size in largest if size * 1000 > total)


def _footing(result: Result) -> str:
    return ", ".join(f"{len(keys)} {name}" for name, keys in result.footing.items() if keys)


def _print_profile(functions: list[Function]) -> None:
    total = sum(each.cycles for each in functions) or 1
    rows = [
        (
            f"{each.cycles / total:.1%}",
            f"{each.cycles:,}",
            f"{each.instructions:,}",
            each.owner,
            each.name,
        )
        for each in functions[:MOST_FUNCTIONS_SHOWN]
    ]
    print_table(["share", "cycles", "instructions", "owner", "function"], rows)


def _pass_on(printed: bytes, stream: TextIO) -> None:
    """A file or a pipe gets the very bytes."""
    if stream.isatty():
        stream.write(printable(printed.decode(errors="backslashreplace")))
    else:
        stream.flush()
        stream.buffer.write(printed)
    stream.flush()


class LiveConsole:
    """Shows the console of a user's firmware while that runs."""

    def __init__(self) -> None:
        self.shown = 0

    def __call__(self, _pid: int, console: bytes) -> None:
        # The rest of a character, or of a line's end, may be yet to come.
        fresh = UNFINISHED.sub(b"", console[self.shown :])
        _pass_on(fresh, sys.stdout)
        self.shown += len(fresh)


def _print_output(output: Output, shown: int = 0) -> None:
    stdout, stderr = streams.bytes_of(output)
    _pass_on(stderr, sys.stderr)
    _pass_on(stdout[shown:], sys.stdout)
    if stdout[-1:] not in (b"", b"\n"):
        print()


def _metric(name: str, mean: float, result: Result) -> str:
    values = [x.metrics[name] for x in result.enclaves if x.metrics and name in x.metrics]
    if len(values) < 2:
        return f"{mean:.12g}"
    return (
        f"{mean:.6g} (the mean of {len(values)} enclaves, {min(values):.6g} to {max(values):.6g})"
    )


def print_result(result: Result, shown: int = 0) -> None:
    """The first enclave's own streams, those of any other that failed, and then a summary.
    The first `shown` bytes of the output have been printed already."""
    _print_output(result, shown)
    for heading, output in streams.other_failures(result).items():
        print(f"\n{heading}:", file=sys.stderr, flush=True)
        _print_output(output)
    print()
    counters = result.counters
    rate = result.host_seconds and result.instructions / result.host_seconds  # 0 if it never ran
    amount = f"{rate / 1e6:,.1f} million" if rate >= 1e6 else f"{rate:,.0f}"
    speed = f" ({amount} instructions a second)" if rate else ""
    whole_run = not (result.settings["roi.begin"] or result.settings["roi.end"])
    attestation = result.enclaves[0].attestation if result.enclaves else None
    rows = {
        "status": ": ".join(filter(None, [result.status, result.reason])),
        "checker": result.checker,
        "exit code": result.exit_code,
        "cycles": f"{result.cycles:,} ({result.seconds:.6g} s simulated)",
        "instructions": f"{result.instructions:,}",
        "phases": ", ".join(f"{phase} {cycles:,}" for phase, cycles in result.phases.items()),
        "cycles by cause": _shares(result.breakdown) or None,
        "cycles by owner": _shares(result.owners) or None,
        **{name: f"{counters[name]:,}" for name in COUNTERS_SHOWN if name in counters},
        "modules": ", ".join(result.modules) or None,
        "trusted code": f"{size:,} bytes" if (size := sum(result.trusted_bytes.values())) else None,
        "measurement": attestation
        and f"{attestation.measurement} ({attestation.rejection or 'verified'})",
        "unknown calls": ", ".join(result.unknown_call_names) or None,
        "output lost": f"{lost:,} bytes" if (lost := counters.get("output.lost_bytes")) else None,
        "preset's values": _footing(result) or None,
        "host time": f"{result.host_seconds:.2f} s{speed if whole_run else ''}",
    }
    rows |= {
        metrics.PREFIX * (name in rows) + name: _metric(name, mean, result)
        for name, mean in result.metrics.items()
    }
    print_table(["", ""], [row for row in rows.items() if row[1] is not None])
    if result.profile:
        print()
        _print_profile(result.profile)
