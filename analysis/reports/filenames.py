"""Which files in a study's folder are its outputs. A sweep's dry run asks, and loads no pandas."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from teesim.common.sources import catalogue
from teesim.experiments.plots import FIRST_NAME, OTHER_FIGURES
from teesim.experiments.study import Study

FIGURE_FORMATS = ("pdf", "svg", "png")
# How each output is known in a folder that has no manifest: the first release wrote none, and a
# copy may lack it. A figure is known by its SVG, which Matplotlib dates unless it is told not to.
_SIGNATURES = {
    r"(results|means|front)\.csv": rb"experiment,[^\n]*status,reason,exit_code",
    r"(importance|sensitivity)\.csv": rb"setting,",
    r"flips\.csv": rb"change,a,b,",
    r"claims\.csv": rb"id,kind,published,",
    r"scoreboard\.csv": rb"[^\n]*differs, unexplained",
    r"accuracy\.md": rb"\s*# Accuracy\s+`teesim ",
    r"crosscheck\.md": rb"\s*## Against \w+\s+`teesim ",
    r"report\.html": rb".*<footer>teesim ",
}
_FIGURE_SIGNATURE = rb"(?!.*<dc:date>).*Matplotlib"


def _figure(name: str) -> list[str]:
    return [f"{name.replace('/', '-')}.{form}" for form in FIGURE_FORMATS]


def expected(study: Study) -> Iterator[str]:
    """As far as they are known before it has run."""
    yield from ("results.csv", "report.html")
    if study.verb == "reproduce":
        from teesim.analysis.reports.subjects import subject_of

        papers = {subject_of(each.name) for each in study.experiments}
        yield from (name for each in study.experiments for name in _figure(each.figure))
        yield from ["claims.csv"] + ["scoreboard.csv", *_figure("scoreboard")] * (len(papers) > 1)
        yield from (page for paper in papers for page in paper.pages)
        return
    for experiment, stem in zip(study.experiments, study.stems, strict=True):
        drawn = [each.name for each in experiment.plots] or [FIRST_NAME] * (study.verb != "explore")
        names = [name for each in ("cycles", *drawn) for name in _figure(each)]
        names += ["means.csv"] * (len(experiment.values_of("seed")) > 1)
        if experiment.assumptions:
            names += ["sensitivity.csv", "flips.csv", *_figure("sensitivity")]
        if experiment.goal:
            names += ["front.csv", "importance.csv", *_figure("front"), *_figure("importance")]
        yield from (stem + name for name in names)


def recognised(folder: Path, study: Study) -> Iterator[str]:
    """In a folder that has this study, and no manifest."""
    figures = [FIRST_NAME, *OTHER_FIGURES]
    figures += [plot.name for each in study.experiments for plot in each.plots]
    figures += [name.replace("/", "-") for name in catalogue("configs/experiments")]
    signatures = _SIGNATURES | {rf"({'|'.join(figures)})\.svg": _FIGURE_SIGNATURE}
    for path, (name, signature) in itertools.product(folder.iterdir(), signatures.items()):
        named = re.fullmatch(rf"(\d+-[\w-]*-)?{name}", path.name) and path.is_file()
        if named and re.match(signature, path.read_bytes(), re.DOTALL):
            names = _figure(path.stem) if path.suffix == ".svg" else [path.name]
            yield from (each for each in names if (folder / each).is_file())
