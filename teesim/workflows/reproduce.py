"""`reproduce`: the study that a paper or a figure stands for. It then runs as a sweep."""

import sys

from teesim.experiments.study import Study
from teesim.settings.declarations import Settings, parse_layers
from teesim.workflows.reproduction import select


def reproduction_of(target: str, scale: str | None, settings: Settings, packages: bool) -> Study:
    overrides = parse_layers(settings, {"scale": scale} if scale else None)
    selection = select(target.lower().strip("/"), overrides, packages)
    for omission in selection.omissions.values():
        print(omission, file=sys.stderr)
    return Study(selection.experiments, "reproduce", overrides, selection.omissions)
