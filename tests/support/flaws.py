"""A monitor that leaves out one safeguard at a time, built from edited copies of its files.

A design lists its flaws as FLAWS in tests/designs/NAME/flaws.py. Each is a list of edits, and an
edit names a function and a call in it, never a file or a piece of text. One that does not match
exactly one place stops the build. The firmware itself knows nothing of this.
"""

import functools
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

from teesim.build import guest
from teesim.build.cache import Artefact
from teesim.common.sources import ROOT
from teesim.hosts.linux.build import build_monitor_on_opensbi
from teesim.jobs.job import Job
from teesim.settings.point import DEFAULTS
from tests.support.c_calls import functions_in
from tests.support.cases import declared_by
from tests.support.scenarios import scenario_host

# One build serves a design's flaws: the last byte of this text in the image becomes one's number.
_CHOICE = b"the chosen flaw is ?"
_PRELUDE = f'[[gnu::weak]] volatile char flaw[] = "{_CHOICE.decode()}";\n'


@dataclass(frozen=True)
class Edit:
    function: str
    call: str | None
    code: str

    def places_in(self, text: str) -> Iterator[tuple[int, int]]:
        for function in (each for each in functions_in(text) if each.name == self.function):
            if self.call is None:
                yield function.entry, function.entry
                continue
            callee, *words = self.call.split()
            calls = function.calls_of(callee)
            yield from ((each.start, each.end) for each in calls if each.words.issuperset(words))


def instead(function: str, call: str, code: str) -> Edit:
    """`function` runs `code` in place of a call. `call` is the callee's name, and then, if it is
    called more than once, a name among the arguments. In `code`, CALL is the call as it was, and
    the last expression is the value."""
    return Edit(function, call, code)


def skip(function: str, call: str) -> Edit:
    return instead(function, call, "0")


def on_entry(function: str, code: str) -> Edit:
    return Edit(function, None, code)


Flaws = dict[str, list[Edit]]


def _guarded(original: str, choices: list[tuple[int, str]]) -> str:
    """Takes the place of a call, or of nothing at a function's entry."""
    call = f"({{ {original}; }})"  # a macro may expand to a statement
    tests = [(f"flaw[{len(_CHOICE) - 1}] == {number}", code) for number, code in choices]
    if not original:
        return "".join(f"if ({test}) {{ {code}; }}" for test, code in tests)
    arms = (f"{test} ? (typeof({call}))({{ {code}; }}) : " for test, code in tests)
    return f"({''.join(arms).replace('CALL;', f'{call};')}{call})"


class Editor:
    """Is shown each C file of a monitor, and counts where each edit applies."""

    def __init__(self, flaws: Flaws) -> None:
        self.flaws = flaws
        self.matches: Counter[tuple[int, Edit]] = Counter()

    def edit(self, text: str) -> str | None:
        places = defaultdict(list)
        for number, edits in enumerate(self.flaws.values()):
            for edit in (each for each in edits if each.function in text):
                for place in edit.places_in(text):
                    places[place].append((number, edit.code))
                    self.matches[number, edit] += 1
        limit = len(text)
        for start, end in sorted(places, reverse=True):
            assert end <= limit, f"one flaw's call lies inside another's: {text[start:end]}"
            text = text[:start] + _guarded(text[start:end], places[start, end]) + text[end:]
            limit = start
        return _PRELUDE + text if places else None

    def check(self) -> None:
        for number, (name, edits) in enumerate(self.flaws.items()):
            for edit in edits:
                count = self.matches[number, edit]
                assert count == 1, f"the flaw '{name}' matches {count} places, by {edit}"


def flaws_of(tee: str) -> Flaws:
    return declared_by(tee, "flaws").get("FLAWS", {})


@functools.cache
def _flawed_monitor(tee: str, policy: str | None, host: Artefact | None) -> Artefact:
    """With no host inside it, it is on OpenSBI."""
    editor, link = Editor(flaws_of(tee)), guest.link_firmware

    def copy_of(file: str) -> str:
        if not file.endswith(".c") or not (text := editor.edit((ROOT / file).read_text())):
            return file
        copy = Path(tempfile.mkdtemp(dir=folder), Path(file).name)
        copy.write_text(text)
        return str(copy)

    def link_copies(name, script, files, *flags, **named):
        return link(name, script, [copy_of(file) for file in files], *flags, **named)

    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(guest, "link_firmware", link_copies),
    ):
        monitor = (
            guest.build_monitor(tee, policy, host)
            if host
            else build_monitor_on_opensbi(tee, policy, DEFAULTS["memory.placement"])
        )
    editor.check()
    return monitor


def with_flaw(job: Job, name: str | None) -> Job:
    """For a job under that flaw's design. With no name, the same image has every safeguard."""
    tee = job.point.settings["tee"]
    host = job.host.image if job.point.settings["host"] == "linux" else scenario_host()
    monitor = _flawed_monitor(tee, job.point.effective.get("lpmp.policy"), host)
    chosen = _CHOICE[:-1] + bytes([list(flaws_of(tee)).index(name)]) if name else _CHOICE
    return replace(job, firmware=Artefact(monitor.path, monitor.content.replace(_CHOICE, chosen)))
