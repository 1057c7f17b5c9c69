"""What happens to the controller, and what it asks for in return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from inspection.cell.messages import Cycle, Health, Job, Judgement, Placed, Result


@dataclass(frozen=True)
class Now:
    """Keys and windows follow the system clock. Deadlines follow one that nobody can set."""

    system_ns: int
    steady_s: float


@dataclass(frozen=True)
class Command:
    """An operator's request, or the `shutdown` of the controller's process."""

    name: Literal["start", "stop", "reset", "shutdown"]


@dataclass(frozen=True)
class Halt:
    """Something outside the cycle makes it unsafe to go on."""

    reason: str


@dataclass(frozen=True)
class TriggerRefused:
    """The camera would not take the picture."""

    key: int
    reason: str


@dataclass(frozen=True)
class Trigger:
    """Ask the camera for the picture of this cycle."""

    key: int


Event = Command | Halt | TriggerRefused | Health | Job | Placed | Judgement

Effect = Cycle | Trigger | Result
"""A `Cycle` or a `Result` is to be published."""
