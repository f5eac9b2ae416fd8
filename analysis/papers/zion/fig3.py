"""ZION's Figure 3: Redis's throughput and latency in a confidential guest and a normal one."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.zion import CLAIMS
from teesim.analysis.plots.figures import as_bars, grouped_bars, new_panels
from teesim.analysis.tables.points import part
from teesim.analysis.tables.text import show_overhead

NAME = "zion/fig3"
TEES = ["vm", "zion"]
METRICS = {"throughput": "_requests_per_second", "latency": "_latency_mean_us"}
UNITS = {"throughput": "requests a second", "latency": "mean latency in µs"}


def _by_test(table: pd.DataFrame, what: str) -> pd.DataFrame:
    """With the confidential guest's loss of throughput, or its rise in latency."""
    points = part(table, NAME).set_index("tee").filter(regex=f"{METRICS[what]}$").reindex(TEES)
    tests = points.T.dropna(how="all").rename(index=lambda name: name.removesuffix(METRICS[what]))
    change = tests["zion"] / tests["vm"] - 1
    return tests.assign(cost=-change if what == "throughput" else change).rename_axis(columns=None)


def grid(table: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat({what: _by_test(table, what) for what in METRICS}, names=["metric", "test"])
    shown = both[TEES].map("{:,.0f}".format).assign(cost=both["cost"].map(show_overhead))
    return shown.reset_index()


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plots = new_panels(
        "ZION, Figure 3: Redis, by redis-benchmark's test",
        f"{note} The client is on the host.",
        len(METRICS),
    )
    for plot, what in zip(plots, METRICS, strict=True):
        tests = _by_test(table, what)[TEES]
        if len(tests):
            grouped_bars(plot, as_bars(tests))
        plot.set_ylabel(UNITS[what])
    return figure


def judge(table: pd.DataFrame) -> Rows:
    rows = []
    for what in METRICS:
        costs, claim = _by_test(table, what)["cost"].dropna(), CLAIMS[f"{NAME}/{what}"]
        if len(costs):
            shown = "{} ({} to {})".format(*map(show_overhead, costs.agg(["mean", "min", "max"])))
            rows.append(claim.judged(costs.mean(), shown))
    return rows
