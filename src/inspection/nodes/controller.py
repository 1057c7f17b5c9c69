"""Feeds the state machine of `cell.sequence`, and carries out what it asks."""

from __future__ import annotations

import time
import uuid
from functools import partial
from typing import Any

from inspection.cell.config import DRIVERS
from inspection.cell.events import Command, Event, Halt, Now, Trigger, TriggerRefused
from inspection.cell.log import verdict_line
from inspection.cell.messages import CONTROLLER, Cycle, Health, Job, Judgement, Placed, Status
from inspection.cell.sequence import ENDED, State, step
from inspection.ros.messages import encode, ros_type
from inspection.ros.node import FAILED, CellNode, run_node
from inspection.storage.workspace import LastKey
from inspection.wire import topics
from inspection.wire.claim import cell_id
from inspection.wire.codec import ERROR, OK
from inspection.workflows.feed import folder_parts

# How long the last verdict has to reach its subscribers before the launch ends.
LINGER_S = 0.5


class Controller(CellNode):
    """The only writer of `part/verdict`."""

    def __init__(self) -> None:
        super().__init__(CONTROLLER)
        self._run = uuid.uuid4().hex
        self._exit_at_end = self.parameter("exit_at_end", False)
        self._keys = LastKey(cell_id(self.config.namespace))
        model = self.parameter("model", "")
        self._state = State(self.config, model, self._keys.read(), folder_parts(self.config))
        self._untriggered = 0
        service = ros_type(topics.TRIGGER_TYPE)
        self._camera: Any = self.create_client(service, topics.TRIGGER)
        for topic in (topics.CYCLE, topics.VERDICT):
            self.outlet(topic)
        self.hear(topics.HEALTH, Health, self._step)
        self.hear(topics.JOB, Job, self._step)
        self.hear(topics.PLACED, Placed, self._step)
        self.hear(topics.JUDGEMENT, Judgement, self._step)
        self.hear(topics.STATE, Status, self._notice_rival)
        for command in (Command("start"), Command("stop"), Command("reset")):
            self.create_service(service, topics.command(command.name), partial(self._obey, command))
        if self.config.autostart:
            self._step(Command("start"))

    def beat(self) -> None:
        """Keeps time for the state machine, and publishes `cell/state`."""
        needs_trigger = self.config.source != DRIVERS or self.config.camera.stamps == "untrusted"
        missing = needs_trigger and not self._camera.service_is_ready()
        self._step(Health(CONTROLLER, awaits=f"the service {topics.TRIGGER}" if missing else ""))
        self._publish_state()
        state = self._state
        if (
            self._exit_at_end
            and state.phase in ENDED
            and time.monotonic() > state.since_s + LINGER_S
        ):
            self.exit_status = FAILED if state.phase == "failed" else 0

    def close(self) -> None:
        """An open cycle still gets its verdict."""
        self._step(Command("shutdown"))
        self._publish_state()

    def _step(self, event: Event) -> None:
        before = self._state
        self._state, effects = step(before, event, Now(time.time_ns(), time.monotonic()))
        state = self._state
        if state.key != before.key:
            self._keys.write(state.key)
        for effect in effects:
            if isinstance(effect, Cycle):
                self.send(topics.CYCLE, effect, effect.key)
            elif isinstance(effect, Trigger):
                self._untriggered = effect.key
            else:
                self.outlet(topics.VERDICT).publish(encode.verdict(effect))
                self.get_logger().info(verdict_line(effect))
        self._trigger()
        if state.phase != before.phase and not state.cycle:
            self._publish_state()
            if state.phase in ("fault", "failed"):
                self.get_logger().error(f"{state.phase}: {state.reason!a}")

    def _trigger(self) -> None:
        """A free-running camera has no such service, and needs no trigger."""
        key, cycle = self._untriggered, self._state.cycle
        if cycle and cycle.key == key and self._camera.service_is_ready():
            self._untriggered = 0
            request = self._camera.srv_type.Request()
            self._camera.call_async(request).add_done_callback(partial(self._triggered, key))

    def _triggered(self, key: int, future: Any) -> None:
        if not future.result().success:
            self._step(TriggerRefused(key, future.result().message))

    def _obey(self, command: Command, _: Any, response: Any) -> Any:
        self._step(command)
        phase, reason = self._state.phase, self._state.reason
        response.success = command.name == "stop" or phase not in ("fault", *ENDED)
        response.message = f"{phase}: {reason!a}" if reason else phase
        return response

    def _notice_rival(self, status: Status) -> None:
        if status.run != self._run and status.phase not in ENDED:
            self._step(Halt("another controller runs in this namespace; give each cell its own"))

    def _publish_state(self) -> None:
        state = self._state
        status = Status(self._run, state.phase, state.reason, state.model_to_hold, state.verdicts)
        level = ERROR if state.phase in ("fault", "failed") else OK
        self.outlet(topics.STATE).publish(encode.record(status, time.time_ns(), level))


def main() -> int:
    """Run the node."""
    return run_node(Controller)


if __name__ == "__main__":
    raise SystemExit(main())
