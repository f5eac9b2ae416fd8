"""A back end's own statistics, which lie beside the results that name them."""

from pathlib import Path

from teesim.common.writing import write_each
from teesim.jobs.result import Result


def _place(result: Result, out: Path) -> Path:
    return out.resolve() / str(result.settings["backend"]) / f"{result.provenance['key']}.txt"


def keep_statistics(result: Result, out: Path, text: str | None) -> None:
    if text is not None:
        write_each({(file := _place(result, out)): text.encode()})
        result.provenance[f"{result.settings['backend']}_stats"] = str(file)


def statistics_in(out: Path, result: Result) -> str | None:
    return file.read_text() if (file := _place(result, out)).is_file() else None
