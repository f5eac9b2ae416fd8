"""The RTL's part of accuracy.md."""

from typing import Any

import pandas as pd

from teesim.analysis.validation.rtl.pairs import as_text, compare, overheads


def _kernels(text: pd.DataFrame) -> tuple[list[str], list[list[str]]]:
    """A row for each, with the presets side by side."""
    platforms = list(text["platform"].unique())
    cells = {
        (row.platform, f"{row.kind}/{row.point}"): [str(row.rtl), str(row.spike), str(row.error)]
        for row in text.itertuples()
    }
    headings = [each for name in platforms for each in (f"`{name}`: RTL", "teesim", "Error")]
    return ["Kernel", *headings], [
        [name, *(cell for each in platforms for cell in cells.get((each, name), [""] * 3))]
        for name in dict.fromkeys(name for _, name in cells)
    ]


def section(table: pd.DataFrame) -> dict[str, Any]:
    pairs = compare(table)
    text, is_program = as_text(pairs), pairs["kind"] == "programs"
    shown = ["platform", "point", "tee", "rtl", "spike", "error", "rtl_faults", "spike_faults"]
    shares = overheads(pairs[~pairs["fitted"]]).drop(columns="used")
    for side in ("rtl", "spike"):
        shares[side] = shares[side].map("{:z.1%}".format)
    return {
        "unseen": text.loc[~pairs["fitted"], shown].to_numpy().tolist(),
        "fitted": text.loc[is_program & pairs["fitted"], shown].to_numpy().tolist(),
        "overheads": shares.to_numpy().tolist(),
        "kernels": _kernels(text[~is_program]),
    }
