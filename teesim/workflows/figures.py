"""`plot` and `figures`: a study's figures for Python, to adjust before they are saved."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.plots.drawing import draw
from teesim.analysis.reports.outputs import Outputs, stripped
from teesim.analysis.reports.study import figure_of, render_outputs
from teesim.analysis.tables.points import axes_of, part
from teesim.common.errors import InputError
from teesim.experiments.plots import check_plot, parse_plot
from teesim.experiments.study import contents_of
from teesim.store.database import open_store
from teesim.workflows.report import with_edited_plots, written


def _only(names: list[str]) -> str:
    if len(names) != 1:
        raise InputError(
            f"a figure is of one experiment, and this has {len(names)}; give the rows of one, "
            "as in table[table['experiment'] == NAME]"
        )
    return names[0]


def plot_of(study: pd.DataFrame | str | Path, keys: Mapping[str, Any], bare: bool) -> Figure:
    plot = parse_plot(keys)
    if isinstance(study, pd.DataFrame):
        if lacking := {"experiment", "status", "reason", "exit_code"} - set(study):
            raise InputError(f"the table has no column {min(lacking)}; keep all of a study's")
        rows = part(study.reset_index(drop=True), _only(list(study["experiment"].unique())))
        check_plot(plot, axes_of(rows), "overhead" in rows)
        figure = draw(rows, plot)
    else:
        with open_store(Path(study)) as store:
            stored, points = contents_of(store)
            _only([each.name for each in stored.experiments])
            (experiment,) = stored.experiments
            check_plot(plot, experiment.axes_at_scale, bool(experiment.baseline))
            figure = figure_of(experiment, plot, points, store)
    return stripped(figure) if bare else figure


def figures_in(folder: Path, bare: bool) -> dict[str, Figure]:
    with open_store(folder) as store:
        study, points = contents_of(store)
        outputs = Outputs(bare=bare, figures={})
        written(render_outputs(with_edited_plots(study), points, store, outputs))
    return outputs.figures or {}
