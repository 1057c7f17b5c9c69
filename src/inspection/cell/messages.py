"""What the nodes tell each other. A `key` names one cycle; a `model` is a model's hash."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from inspection.domain.finding import Finding
from inspection.domain.verdict import Verdict
from inspection.domain.view import PolarGeometry

CAMERA = "camera"
DECISION = "decision"
CONTROLLER = "controller"

Phase = Literal[
    "stopped", "waiting", "idle", "placing", "settling", "inspecting", "fault", "finished", "failed"
]


@dataclass(frozen=True)
class Job:
    """Changes the model or the lot, and with `part` says that this part is in place."""

    model: str = ""
    lot: str = ""
    part: str = ""


@dataclass(frozen=True)
class Window:
    """The span, in nanoseconds of the system clock, in which a capture shows the cycle's part."""

    opens_ns: int
    closes_ns: int


@dataclass(frozen=True)
class Cycle:
    """One part's turn. It is announced to have the part placed, and again with its `window`.

    `number` counts from 1 in each run.
    """

    key: int
    number: int
    part: str
    lot: str
    model: str
    stages: tuple[str, ...]
    window: Window | None = None


@dataclass(frozen=True)
class Placed:
    """The part is in front of the camera, or `error` says why not."""

    key: int
    error: str = ""


@dataclass(frozen=True)
class Report:
    """A stage's finding, and the geometry of each view that it published.

    `lost` marks an error of the cell's, such as a missing frame, and not of the part's.
    """

    key: int
    model: str
    finding: Finding
    views: Mapping[str, PolarGeometry] = field(default_factory=dict)
    lost: bool = False


@dataclass(frozen=True)
class Judgement:
    """The verdict that the decision node proposes, from the `stages` that answered."""

    key: int
    model: str
    stages: tuple[str, ...]
    verdict: Verdict
    lost: bool = False


@dataclass(frozen=True)
class Result:
    """The one verdict of a cycle. `number` counts a run's verdicts, so that a gap shows."""

    key: int
    model: str
    lot: str
    verdict: Verdict
    number: int = 0


@dataclass(frozen=True)
class Health:
    """A node's heartbeat: the model that it holds, what it still waits for, or why it failed."""

    node: str
    model: str = ""
    stages: tuple[str, ...] = ()
    awaits: str = ""
    error: str = ""


@dataclass(frozen=True)
class Status:
    """The controller's heartbeat. `run` tells one controller from another."""

    run: str
    phase: Phase
    reason: str
    model: str
    verdicts: int
