"""What a user attaches to one run: GDB, or a trace. Neither changes its result."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Debugging:
    """The simulator inherits these two descriptors. 0 is none."""

    listener: int = 0
    trace: int = 0
    files: dict[str, bytes] = field(default_factory=dict)  # for its folder

    @property
    def descriptors(self) -> list[int]:
        return [each for each in (self.listener, self.trace) if each]
