"""Stands in for a feeder and a camera: shows a simulated part or a file, on each trigger."""

from __future__ import annotations

import time
from typing import Any

from inspection.cell.config import SIM
from inspection.cell.messages import CAMERA, Cycle, Placed
from inspection.domain.errors import InspectionError, PartError
from inspection.domain.view import Image
from inspection.ros.messages import encode, ros_type
from inspection.ros.node import CellNode, run_node
from inspection.storage.photos import read_photo
from inspection.wire import topics
from inspection.wire.codec import CAMERA_FRAME
from inspection.workflows.feed import folder_parts


class Camera(CellNode):
    """Reading or rendering a photo is the placing of its part, so a trigger only has to send it."""

    def __init__(self) -> None:
        super().__init__(CAMERA)
        self._files = set(folder_parts(self.config))
        self._key = 0
        self._frame: Any = None
        for topic in (topics.IMAGE_RAW, topics.CAMERA_INFO, topics.PLACED):
            self.outlet(topic)
        self.hear(topics.CYCLE, Cycle, self._place)
        self.create_service(ros_type(topics.TRIGGER_TYPE), topics.TRIGGER, self._trigger)

    def _place(self, cycle: Cycle) -> None:
        if cycle.key == self._key:
            return
        self._key, self._frame = cycle.key, None
        try:
            self._frame = encode.image(self._photo(cycle), 0)
        except InspectionError as error:
            self.send(topics.PLACED, Placed(cycle.key, str(error)), cycle.key)
        else:
            self.send(topics.PLACED, Placed(cycle.key), cycle.key)

    def _photo(self, cycle: Cycle) -> Image:
        if self.config.source == SIM:
            from inspection.workflows.demo import simulated_photo

            return simulated_photo(self.config.simulator, cycle.number)
        if cycle.part not in self._files:
            raise PartError(f"{cycle.part}: was not in the folder when the cell started")
        return read_photo(cycle.part)

    def _trigger(self, _: Any, response: Any) -> Any:
        frame = self._frame
        response.success = frame is not None
        if frame is None:
            response.message = "no part is in place"
            return response
        frame.header = encode.header(time.time_ns(), CAMERA_FRAME)
        self.outlet(topics.IMAGE_RAW).publish(frame)
        # A camera matrix of zeros is how ROS says "not calibrated".
        info = ros_type(topics.INFO)(header=frame.header, height=frame.height, width=frame.width)
        self.outlet(topics.CAMERA_INFO).publish(info)
        return response


def main() -> int:
    """Run the node."""
    return run_node(Camera)


if __name__ == "__main__":
    raise SystemExit(main())
