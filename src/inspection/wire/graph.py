"""The one table of nodes, from which `inspection cell` and the launch file both start a cell."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass

from inspection.cell.config import DRIVERS, CellConfig
from inspection.cell.messages import CAMERA, CONTROLLER, DECISION
from inspection.domain.finding import CNN, FEATURES, PREPROCESS
from inspection.wire import topics
from inspection.wire.network import dds_environment

PACKAGE = "inspection"
NODES = (CAMERA, PREPROCESS, CNN, FEATURES, DECISION, CONTROLLER)
PARENT_VARIABLE = "INSPECTION_PARENT_PID"

# Idle worker threads sleep at once; by default they spin, on cores that the next node needs.
_QUIET_POOLS = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_THREAD_TIMEOUT": "4"}


@dataclass(frozen=True)
class Process:
    """One node: `executable` under `ros2 launch`, `python -m module` elsewhere."""

    name: str
    arguments: tuple[str, ...]
    environment: dict[str, str]

    @property
    def executable(self) -> str:
        """The console script."""
        return f"{PACKAGE}_{self.name}"

    @property
    def module(self) -> str:
        """The module whose `main` the script calls."""
        return f"{PACKAGE}.nodes.{self.name}"


def processes(config: CellConfig, model: str, *, exit_at_end: bool) -> list[Process]:
    """The nodes of a cell that starts with the `model` of that hash, as children of this process.

    With `exit_at_end` the controller exits when the run is over; else its parent ends it.
    """
    environment = {
        **{name: os.environ.get(name, value) for name, value in _QUIET_POOLS.items()},
        **dds_environment(config, os.environ),
        "OPENCV_LOG_LEVEL": os.environ.get("OPENCV_LOG_LEVEL", "OFF"),
        PARENT_VARIABLE: str(os.getpid()),
    }
    shared = {"config": json.dumps(config.model_dump())}
    own = {CONTROLLER: {"model": model, "exit_at_end": exit_at_end}}
    return [
        Process(name, _arguments(config, shared | own.get(name, {})), environment)
        for name in NODES
        if name != CAMERA or config.source != DRIVERS
    ]


def _arguments(config: CellConfig, parameters: dict[str, object]) -> tuple[str, ...]:
    arguments = ["--ros-args", "-r", f"__ns:=/{config.namespace}"]
    arguments += ["-r", f"{topics.IMAGE_RAW.name}:={config.camera.image_topic}"]
    arguments += ["-r", f"{topics.TRIGGER}:={config.camera.trigger_service}"]
    for name, value in parameters.items():
        # rcl reads each value as YAML, in which JSON's quotes keep any text a text.
        arguments += ["-p", f"{name}:={json.dumps(value)}"]
    return tuple(arguments)
