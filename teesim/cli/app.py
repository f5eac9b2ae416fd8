"""The commands, and how each kind of failure ends."""

import io
import os
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import typer
from typer.core import TyperCommand

from teesim.cli import audit, confirm, results, runs, setup, sweeps
from teesim.cli.options import INCOMPLETE, WRONG_INPUT
from teesim.common.errors import AuditError, HostError, InputError
from teesim.common.text import printable

app = typer.Typer(
    help="Simulate RISC-V trusted execution environments, and sweep their design space.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
COMMANDS: dict[str, Callable[..., None]] = {
    "run": runs.run,
    "exec": runs.execute,
    "sweep": sweeps.sweep,
    "explore": sweeps.explore,
    "sensitivity": sweeps.sensitivity,
    "reproduce": sweeps.reproduce,
    "audit": audit.audit,
    "confirm": confirm.confirm,
    "rerun": runs.rerun,
    "report": results.report,
    "compare": results.compare,
    "merge": results.merge,
    "new": setup.new,
    "firmware": setup.firmware,
    "build": setup.build,
    "list": setup.list_,
    "doctor": setup.doctor,
}


def _is_setting(name: str | None) -> bool:
    from teesim.settings.declarations import SETTINGS

    return name in SETTINGS


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser would keep only the last value of a setting's option."""
        for option, times in Counter(self.make_parser(ctx).parse_args([*args])[2]).items():
            if times > 1 and not option.multiple and _is_setting(option.name):
                raise InputError(f"{option.opts[0]} is given twice; it takes one value")
        return super().parse_args(ctx, args)


for name, command in COMMANDS.items():
    app.command(name, cls=_Command)(command)


def _flush() -> None:
    """Python would report a full disk only as it exits, and with a status of its own."""
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise HostError(f"standard output was not written: {error.strerror}") from None


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a job's locale may be ASCII
    try:
        try:
            app(prog_name="teesim")
        finally:
            _flush()
    except (InputError, HostError, AuditError, OSError) as error:
        print(printable(f"teesim: {error}"), file=sys.stderr)
        sys.exit(WRONG_INPUT if isinstance(error, InputError) else INCOMPLETE)
