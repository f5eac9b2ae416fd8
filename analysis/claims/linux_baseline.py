"""A paper's baseline is Linux. So the part NAME.linux is what is judged, if it has run."""

import pandas as pd

from teesim.analysis.claims.claim import sentences
from teesim.analysis.claims.judging import Rows
from teesim.analysis.tables.points import part, with_both_spans

BUILT_IN, LINUX = "built-in host", "Linux"
NOT_LINUX = "our runtime in place of Linux: against the same runtime"


def by_host(table: pd.DataFrame, name: str) -> dict[str, pd.DataFrame]:
    """The one to judge comes last."""
    on_linux = part(table, f"{name}.linux")
    return {BUILT_IN: part(table, name)} | ({LINUX: on_linux} if len(on_linux) else {})


def spans_by_host(table: pd.DataFrame, name: str) -> pd.DataFrame:
    spanned = {host: with_both_spans(points) for host, points in by_host(table, name).items()}
    labelled = (each.assign(span=each["span"] + f", {host}") for host, each in spanned.items())
    return pd.concat(labelled, ignore_index=True)


def judged_host(table: pd.DataFrame, name: str) -> tuple[str, pd.DataFrame]:
    return by_host(table, name).popitem()


def naming(host: str, rows: Rows) -> Rows:
    words = "Ours is with Linux too" if host == LINUX else f"Ours is with the {BUILT_IN}"
    return [row | {"cause": sentences(row["cause"], words)} for row in rows]
