"""Every topic and service: its name, type and quality of service. Names are relative."""

from __future__ import annotations

from dataclasses import dataclass

DIAGNOSTICS = "diagnostic_msgs/msg/DiagnosticArray"
IMAGE = "sensor_msgs/msg/Image"
POSE_STAMPED = "geometry_msgs/msg/PoseStamped"
INFO = "sensor_msgs/msg/CameraInfo"
TRIGGER_TYPE = "std_srvs/srv/Trigger"


@dataclass(frozen=True)
class Topic:
    """Reliable, keeping the last `depth` messages.

    A `latched` topic gives those to a late subscriber, so that discovery loses nothing; keys make
    old ones harmless. A subscriber to a `foreign` topic takes the reliability that is offered.
    """

    name: str
    type: str
    depth: int
    latched: bool = False
    foreign: bool = False


IMAGE_RAW = Topic("camera/image_raw", IMAGE, 2, foreign=True)
CAMERA_INFO = Topic("camera/camera_info", INFO, 2)
JOB = Topic("cell/job", DIAGNOSTICS, 100)
CYCLE = Topic("cell/cycle", DIAGNOSTICS, 2, latched=True)
STATE = Topic("cell/state", DIAGNOSTICS, 1, latched=True)
HEALTH = Topic("cell/health", DIAGNOSTICS, 16)
PLACED = Topic("part/placed", DIAGNOSTICS, 2, latched=True)
POSE = Topic("part/pose", POSE_STAMPED, 2, latched=True)
FINDINGS = Topic("part/findings", DIAGNOSTICS, 8, latched=True)
JUDGEMENT = Topic("part/judgement", DIAGNOSTICS, 2, latched=True)
VERDICT = Topic("part/verdict", DIAGNOSTICS, 1000, latched=True)
OVERLAY = Topic("part/overlay", IMAGE, 1)

TRIGGER = "camera/trigger"


def command(name: str) -> str:
    """The service for start, stop or reset."""
    return f"cell/{name}"


def view(name: str) -> Topic:
    """The pixels of a view."""
    return Topic(f"part/views/{name}", IMAGE, 1, latched=True)


def valid(name: str) -> Topic:
    """The mask of a view: 255 where it is to be judged."""
    return Topic(f"part/views/{name}/valid", IMAGE, 1, latched=True)


def heat(name: str) -> Topic:
    """A stage's heat map."""
    return Topic(f"part/heat/{name}", IMAGE, 1, latched=True)
