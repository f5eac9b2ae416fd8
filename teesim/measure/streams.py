"""What programs printed, as bytes and as text, and where the output of two runs differs."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, cycle
from typing import Any

from teesim.jobs.result import Output, Result

MOST_QUOTED = 80
# Hexadecimal too, and with any sign, grouping, and unit of time or size that was chosen to suit it.
_NUMBER = re.compile(
    rb"[-+]?(?:\b(?:0x[0-9a-f]+|(?=[a-f]*\d)[0-9a-f]+|nan|inf)\b|\.?\d+)"
    rb"(?:[.,]\d+)*(?:e[-+]?\d+)?(?: ?(?:(?:[num]|\xc2\xb5)?s|[kmgt](?:i?b)?|b)\b)?",
    re.IGNORECASE,
)
_NUMBERS = re.compile(rb"#+")

Lines = list[tuple[bytes, bytes]]  # each without its numbers and spaces, and as it was printed


def fields(stdout: bytes | bytearray, stderr: bytes | bytearray) -> dict[str, Any]:
    """Of an Output."""
    return {
        "stdout": stdout.decode(errors="replace"),
        "stderr": stderr.decode(errors="replace"),
        "stdout_bytes": bytes(stdout),
        "stderr_bytes": bytes(stderr),
    }


def bytes_of(output: Output) -> tuple[bytes, bytes]:
    """Standard output and standard error."""
    return (
        output.stdout_bytes or (output.stdout or "").encode(),
        output.stderr_bytes or (output.stderr or "").encode(),
    )


def stdout_hash(result: Result) -> str | None:
    """Of each different output that the enclaves had, so that their number does not matter."""
    if result.counters.get("output.lost_bytes"):
        return None
    different = dict.fromkeys(bytes_of(each)[0] for each in (result, *result.enclaves))
    return "sha256:" + hashlib.sha256(b"".join(different)).hexdigest()[:16]


def other_failures(result: Result) -> dict[str, Output]:
    """Under a heading, each failing enclave's output but the first's, which is the result's."""
    return {
        f"enclave {number}, "
        + ("which did not exit" if each.exit_code is None else f"exit code {each.exit_code}")
        + (f", client's {each.client_exit_code}" if each.client_exit_code else ""): each
        for number, each in enumerate(result.enclaves[1:], 2)
        if (each.exit_code != 0 or each.client_exit_code) and (each.stdout or each.stderr)
    }


def _lines(output: Output) -> Lines:
    printed = (line for stream in bytes_of(output) for line in stream.splitlines() if line.strip())
    return [(_NUMBERS.sub(b"#", b"".join(_NUMBER.sub(b"#", x).split())), x) for x in printed]


def _first_extra(lines: Lines, others: Lines) -> bytes | None:
    """In any order, since threads and processes take turns differently under each design."""
    left = Counter(shape for shape, _ in others)
    for shape, line in lines:
        left[shape] -= 1
        if left[shape] < 0:
            return line
    return None


def _difference(own: Lines, base: Lines) -> str | None:
    def quoted(line: bytes | None) -> str:
        text = line.decode(errors="backslashreplace") if line else ""
        return f'"{text[:MOST_QUOTED]}{"..." * (len(text) > MOST_QUOTED)}"' if line else "nothing"

    extra, lacking = _first_extra(own, base), _first_extra(base, own)
    if not (extra or lacking):
        return None
    return f"it printed {quoted(extra)} where its baseline printed {quoted(lacking)}"


def _kinds(result: Result) -> dict[str, dict[tuple[bytes, ...], Lines]]:
    """For each workload, one example of each output that its enclaves had."""
    named = result.settings["workload"]
    kinds: dict[str, dict[tuple[bytes, ...], Lines]] = defaultdict(dict)
    for name, enclave in zip(cycle(named if isinstance(named, list) else [named]), result.enclaves):
        lines = _lines(enclave)
        kinds[name].setdefault(tuple(sorted(shape for shape, _ in lines)), lines)
    return kinds


def _all_lines(outputs: Sequence[Output]) -> Lines:
    return list(chain(*map(_lines, outputs)))


def first_difference(result: Result, baseline: Result) -> str | None:
    """In words. Numbers may differ, since programs time themselves."""
    runs = (result, baseline)
    if not all(each.settings["workload"] and each.enclaves for each in runs):
        return _difference(_lines(result), _lines(baseline))
    if len(result.enclaves) == len(baseline.enclaves):
        return _difference(_all_lines(result.enclaves), _all_lines(baseline.enclaves))
    # With more enclaves on one side, each must be like one of its workload on the other.
    own, base = map(_kinds, runs)
    shared = own.keys() & base.keys() or own.keys() | base.keys()
    ours, theirs = (
        {shape: lines for name in side if name in shared for shape, lines in side[name].items()}
        for side in (own, base)
    )
    if ours.keys() == theirs.keys():
        return None
    # An output that the other side lacks comes first.
    return _difference(
        ours[min(ours, key=theirs.__contains__)], theirs[min(theirs, key=ours.__contains__)]
    )
