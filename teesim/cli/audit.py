"""`teesim audit`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from teesim.cli.options import Backend, Jobs, Json, Platform, Set, given, pairs
from teesim.cli.tables import print_table

if TYPE_CHECKING:
    from teesim.workflows.audit.matrix import Finding


def _print_findings(findings: "list[Finding]") -> None:
    rows = [(each.scenario, Path(each.tee).name, each.outcome, each.evidence) for each in findings]
    print_table(["scenario", "tee", "outcome", "evidence"], rows)
    outcomes: dict[str, dict[str, str]] = {}
    for scenario, tee, outcome, _ in rows:
        outcomes.setdefault(scenario, {})[tee] = outcome
    print()
    tees = outcomes[findings[0].scenario]
    print_table(["scenario", *tees], ([name, *row.values()] for name, row in outcomes.items()))


def audit(
    tee: Annotated[
        str | None, Option(metavar="NAME|DIR", help="The design (default: every built-in one).")
    ] = None,
    platform: Platform = None,
    backend: Backend = None,
    settings: Set = None,
    as_json: Json = False,
    scenario: Annotated[
        list[str] | None, Option(metavar="NAME", help="Run just this one. Repeatable.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Run threat scenarios in the simulated machine, and show what each design stops."""
    from teesim.workflows.audit.matrix import check_complete, run_audit

    named = given(tee=tee, platform=platform, backend=backend)
    findings = run_audit(scenario or [], jobs, pairs("--set", settings), named)
    if as_json:
        rows = [
            {"scenario": each.scenario, "tee": each.tee, "outcome": each.outcome}
            for each in findings
            if each.outcome != "error"
        ]
        print(json.dumps(rows, indent=2))
    else:
        _print_findings(findings)
    check_complete(findings)
