"""What a sweep or a reproduction leaves in its folder."""

import base64
import importlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, cast

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis import claims, policies
from teesim.analysis.crosscheck import page as crosscheck_page
from teesim.analysis.crosscheck import parts as crosscheck_parts
from teesim.analysis.figures import sweep_figure
from teesim.analysis.table import part, read_table, summary, write_csv
from teesim.analysis.validation import page, parts
from teesim.build.tools import version
from teesim.experiment import Experiment
from teesim.settings.declarations import show

MOST_ROWS_IN_REPORT = 2000


class Analysis(Protocol):
    """Of one figure. Each method takes the table of the whole reproduction."""

    def grid(self, table: pd.DataFrame) -> pd.DataFrame: ...
    def draw(self, table: pd.DataFrame, note: str) -> Figure: ...
    def judge(self, table: pd.DataFrame) -> list[dict[str, str]]: ...


@dataclass(frozen=True)
class Section:
    experiment: Experiment
    tables: list[pd.DataFrame]
    figure: str = ""  # a PNG, in base 64


def _assignments(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}={show(key, value)}" for key, value in settings.items())


def _note(experiment: Experiment, *parts: Experiment) -> str:
    def named(key: str) -> str:
        return " and ".join(Path(value).name for value in experiment.values_of(key))

    rv8 = any("rv8/" in str(each.values_of("workload")) for each in (experiment, *parts))
    stand_in = " The RV8 programs are equivalents, not the originals." if rv8 else ""
    return f"Simulated on {named('platform')} at {named('scale')} scale.{stand_in}"


def _save(figure: Figure, path: Path) -> str:
    figure.savefig(path.with_suffix(".pdf"))
    figure.savefig(path.with_suffix(".png"), dpi=150)
    return base64.b64encode(path.with_suffix(".png").read_bytes()).decode()


def _write_report(
    folder: Path,
    title: str,
    sections: list[Section],
    verdicts: pd.DataFrame | None,
    omissions: Iterable[str] = (),
) -> None:
    template = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    html = jinja2.Template(template, autoescape=True).render(
        title=title,
        sections=sections,
        verdicts=verdicts,
        omissions=omissions,
        assignments=_assignments,
        note=_note,
        most_rows=MOST_ROWS_IN_REPORT,
        version=version("teesim"),
    )
    (folder / "report.html").write_text(html, encoding="utf-8")


def write_sweep(experiment: Experiment, folder: Path) -> pd.DataFrame:
    table = read_table(folder)
    write_csv(table, folder / "results.csv")
    title = Path(experiment.name).name
    draw = policies.sweep_figure if policies.OPTIMUM in table else sweep_figure
    figure = draw(table, experiment.description or title, _note(experiment))
    section = Section(experiment, [summary(table)], _save(figure, folder / "figure"))
    _write_report(folder, title, [section], None)
    return table


def _analysis_of(experiment: str) -> Analysis | None:
    """An experiment with a dot in its name only supports the figure before the dot."""
    if "." in experiment:
        return None
    if experiment.startswith("validation/"):
        return parts.Part(experiment)
    if experiment.startswith("crosscheck/"):
        return crosscheck_parts.Part(experiment)
    module = experiment.replace("/", "_").replace("-", "_")
    return cast(Analysis, importlib.import_module(f"teesim.analysis.papers.{module}"))


def figure_tables(table: pd.DataFrame) -> list[pd.DataFrame]:
    """The numbers behind each published figure in a reproduction's table."""
    analyses = map(_analysis_of, table["experiment"].unique())
    return [analysis.grid(table) for analysis in analyses if analysis]


def write_reproduction(
    experiments: Sequence[Experiment],
    overrides: dict[str, Any],
    folder: Path,
    omissions: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """`omissions` says, by figure, what of it was not run and why."""
    omissions = omissions or {}
    table = read_table(folder)
    write_csv(table, folder / "results.csv")
    changes = _assignments({key: value for key, value in overrides.items() if key != "scale"})
    caveat = f"Changed from the paper's set-up: {changes}." if changes else ""
    sections, rows = [], []
    for experiment in experiments:
        points = summary(part(table, experiment.name))
        if analysis := _analysis_of(experiment.name):
            own = (each for each in experiments if each.figure == experiment.name)
            notes = [_note(experiment, *own), caveat, omissions.get(experiment.name)]
            figure = analysis.draw(table, " ".join(filter(None, notes)))
            image = _save(figure, folder / experiment.name.replace("/", "-"))
            sections.append(Section(experiment, [analysis.grid(table), points], image))
            rows += analysis.judge(table)
        else:
            sections.append(Section(experiment, [points]))
    verdicts = pd.DataFrame(
        [row | {"cause": claims.sentences(row["cause"], caveat)} for row in rows],
        columns=claims.COLUMNS,
    )
    write_csv(verdicts, folder / "claims.csv")
    if any(experiment.name.startswith("validation/") for experiment in experiments):
        (folder / "accuracy.md").write_text(page.render(table, verdicts, caveat), encoding="utf-8")
    if checks := [each for each in experiments if each.name.startswith("crosscheck/")]:
        section = crosscheck_page.render(checks, table, verdicts, caveat)
        (folder / "crosscheck.md").write_text(section, encoding="utf-8")
    figures = ", ".join(section.experiment.name for section in sections if section.figure)
    _write_report(folder, figures, sections, verdicts, omissions.values())
    return verdicts
