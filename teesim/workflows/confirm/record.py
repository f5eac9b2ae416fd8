"""What `confirm` finds. docs/guides/confirm.md explains each field."""

from typing import Literal

from pydantic import BaseModel


class Counts(BaseModel):
    cycles: int
    instructions: int
    traps: int


class Window(BaseModel):
    start: int  # in Spike's cycles, from the start of what the run's result covers
    owner: str  # whose code took most of it
    weight: float  # the share of the run's cycles awake that it stands for
    status: Literal["ok", "diverged", "failed"] = "ok"
    reason: str | None = None
    ratio: float | None = None
    spike: Counts | None = None
    backend: Counts | None = None


class Confirmation(BaseModel):
    """A back end's cycles over Spike's, with half of a 95% interval, and the windows."""

    backend: str
    cycles: int  # of the run on Spike
    whole: bool  # it was short enough to run whole, as one window
    ratio: float | None
    ratio_ci95: float | None
    windows: list[Window]

    @property
    def lost(self) -> list[Window]:
        """The windows that the ratio leaves out."""
        return [each for each in self.windows if each.status != "ok"]
