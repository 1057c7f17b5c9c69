"""A cell's configuration: its devices, deadlines and network."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

SIM = "sim"
DRIVERS = "drivers"

Seconds = Annotated[float, Field(gt=0, le=86_400)]
_WORDS = r"[A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*"
RosName = Annotated[str, Field(pattern=f"^/?{_WORDS}$", max_length=200)]
Namespace = Annotated[
    str,
    Field(pattern=f"^/?({_WORDS})?$", max_length=100),
    AfterValidator(lambda name: name.lstrip("/")),
]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class CameraConfig(_Section):
    """How to treat a camera driver. The simulator and a folder need none of this."""

    image_topic: RosName = "camera/image_raw"
    trigger_service: RosName = "camera/trigger"
    stamps: Literal["trusted", "untrusted"] = "trusted"
    identical_frames: Literal["refuse", "allow"] = "refuse"
    settle_s: float = Field(default=0.0, ge=0, le=86_400)


class Deadlines(_Section):
    """Every wait of the controller ends after one of these."""

    start_s: Seconds = 60.0
    place_s: Seconds = 30.0
    capture_s: Seconds = 5.0
    judge_s: Seconds = 10.0
    silence_s: float = Field(default=2.0, ge=1, le=86_400)
    recover_s: Seconds = 10.0


class SimulatorConfig(_Section):
    """The parts that `source: sim` shows. Every `defective_every`th has a defect; 0 is none."""

    kind: str = "washer"
    design: int = Field(default=0, ge=0)
    size_px: int = 1000
    seed: int = Field(default=0, ge=0, lt=2**31)
    defective_every: int = Field(default=2, ge=0)


class CellConfig(_Section):
    """`model`, `overlays` and a folder in `source` are relative to the configuration file."""

    source: str = Field(default=SIM, min_length=1)
    model: str | None = None
    parts: int | None = Field(default=None, ge=1, le=10**9)
    overlays: str | None = None
    namespace: Namespace = ""
    network: Literal["loopback", "environment"] = "loopback"
    autostart: bool = True
    next_part: Literal["at_once", "on_job"] = "at_once"
    camera: CameraConfig = CameraConfig()
    deadlines: Deadlines = Deadlines()
    simulator: SimulatorConfig = SimulatorConfig()
