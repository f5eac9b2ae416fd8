"""Progress, on standard error: a bar on a terminal, and plain lines in a log.

Rich is slow to load, and most runs show no progress, so each function imports it.
"""

import datetime
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_bar(title: str, to_run: int) -> Iterator[Callable[[], None]]:
    """Gives the function to call as each run ends."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, highlight=False)
    console.print(title, markup=False)
    live = to_run > 0 and (console.is_terminal or console.is_jupyter)
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}"),
    )
    began = printed = time.monotonic()
    done = 0

    def advance() -> None:
        nonlocal done, printed
        done, now = done + 1, time.monotonic()
        left = datetime.timedelta(seconds=round((now - began) / done * (to_run - done)))
        bar.update(task, completed=done, description=f"about {left} left")
        if not live and (now - printed >= SECONDS_BETWEEN_LINES or done == to_run):
            console.print(f"{done}/{to_run} done, about {left} left")
            printed = now

    with Progress(*columns, console=console, disable=not live) as bar:
        task = bar.add_task("", total=to_run)
        yield advance


@contextmanager
def share_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Gives the function to call with the share that is done, from 0 to 1."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, highlight=False)
    columns = (
        TextColumn(title, markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=console) as bar:
        if not (console.is_terminal or console.is_jupyter):  # the bar is drawn only at the end
            console.print(title, markup=False)
        task = bar.add_task("", total=1)
        yield lambda share: bar.update(task, completed=share)
