"""What one attack comes to."""

from dataclasses import dataclass
from typing import Literal, get_args

# From the worst to the least telling. A breach stands even if another attack did not run.
Outcome = Literal["breached", "error", "detected", "blocked", "not-applicable"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


@dataclass(frozen=True)
class Observation:
    outcome: Outcome
    evidence: str


def worst(observations: list[Observation]) -> Observation:
    """Of equals, the first."""
    return min(observations, key=lambda seen: OUTCOMES.index(seen.outcome))
