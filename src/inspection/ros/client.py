"""Runs a cell as child processes, and passes on its verdicts."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from inspection.cell.config import CellConfig
from inspection.cell.errors import CellError
from inspection.cell.messages import CONTROLLER, Result, Status
from inspection.cell.sequence import ENDED
from inspection.domain.verdict import Verdict
from inspection.ros.messages import qos, ros_type
from inspection.ros.processes import Nodes
from inspection.wire import topics
from inspection.wire.claim import claim_namespace
from inspection.wire.codec import decode
from inspection.wire.graph import processes
from inspection.wire.network import dds_environment

POLL_S = 0.2
BACKLOG = 100_000


@contextmanager
def connect(config: CellConfig, name: str) -> Iterator[tuple[Node, SingleThreadedExecutor]]:
    """A node in the cell's namespace and on its network, in a context of its own."""
    context = rclpy.Context()
    with ExitStack() as stack:
        # DDS can be configured only through the environment, which it reads at this point.
        with patch.dict(os.environ, dds_environment(config, os.environ, client=True)):
            context.init([], initialize_logging=False)
            stack.callback(context.try_shutdown)
            node = Node(
                name,
                context=context,
                namespace=f"/{config.namespace}",
                enable_rosout=False,
                start_parameter_services=False,
            )
        stack.callback(node.destroy_node)
        executor = SingleThreadedExecutor(context=context)
        stack.callback(executor.shutdown)
        executor.add_node(node)
        yield node, executor


def run_cell(
    config: CellConfig,
    model: str,
    on_verdict: Callable[[Verdict], None],
    *,
    log_level: str = "info",
) -> bool:
    """Run the graph with the workspace's `model` to its end (True), or until a signal (False).

    Raises CellError if a node dies or the controller gives up. No process outlives the call.
    """
    with ExitStack() as stack:
        config, claim = claim_namespace(config)
        stack.enter_context(claim)
        interrupted = stack.enter_context(_signals())
        nodes = Nodes(claim.fileno(), log_level)
        stack.callback(nodes.close)
        for process in processes(config, model, exit_at_end=False):
            nodes.start(process)
        watch = _Watch(*stack.enter_context(connect(config, "client")), on_verdict)
        failure = ""
        while not (watch.over() or interrupted.is_set()):
            watch.spin(POLL_S)
            if not watch.verdicts:
                nodes.note_shared_memory()
            if failure := "; ".join(nodes.deaths()) or watch.silence(config):
                break
        if not watch.over():
            # The controller gives an open cycle its verdict as it exits.
            nodes.end([CONTROLLER])
            watch.spin_for(POLL_S)
        if interrupted.is_set() and not watch.over():
            return False
        if watch.status and watch.status.phase == "failed":
            raise CellError(f"the cell stopped: {watch.status.reason}")
        if not watch.over():
            raise CellError(f"the cell stopped: {failure}")
        return True


class _Watch:
    """Follows `part/verdict` and `cell/state`."""

    def __init__(
        self, node: Node, executor: SingleThreadedExecutor, on_verdict: Callable[[Verdict], None]
    ) -> None:
        self.status: Status | None = None
        self.verdicts = 0
        self.spin = executor.spin_once
        self._on_verdict = on_verdict
        self._heard_s = time.monotonic()
        # Verdicts queue here while nobody reads our output, as under a pager.
        verdicts = replace(topics.VERDICT, depth=BACKLOG)
        for topic, callback in ((verdicts, self._verdict), (topics.STATE, self._status)):
            node.create_subscription(ros_type(topic.type), topic.name, callback, qos(topic))

    def over(self) -> bool:
        """Whether the run has ended and every one of its verdicts has come."""
        status = self.status
        return bool(status and status.phase in ENDED and self.verdicts >= status.verdicts)

    def silence(self, config: CellConfig) -> str:
        """A sentence if the controller has been silent for too long."""
        deadlines = config.deadlines
        limit_s = deadlines.silence_s + (deadlines.recover_s if self.status else deadlines.start_s)
        if time.monotonic() - self._heard_s > limit_s:
            # It may be this process that was suspended.
            self.spin_for(2 * POLL_S)
        silent = time.monotonic() - self._heard_s > limit_s
        return f"the controller has been silent for {limit_s:g} s" if silent else ""

    def spin_for(self, span_s: float) -> None:
        """Handle all that comes in this span."""
        end_s = time.monotonic() + span_s
        while (left_s := end_s - time.monotonic()) > 0:
            self.spin(left_s)

    def _verdict(self, message: Any) -> None:
        result = decode(Result, message)
        if result.number > self.verdicts + 1:
            raise CellError(
                f"verdicts {self.verdicts + 1} to {result.number - 1} were lost, because this "
                "command was suspended or its output was not read"
            )
        if result.number > self.verdicts:  # After a long suspension, DDS sends old ones again.
            self.verdicts += 1
            self._on_verdict(result.verdict)

    def _status(self, message: Any) -> None:
        self.status = decode(Status, message)
        self._heard_s = time.monotonic()


@contextmanager
def _signals() -> Iterator[threading.Event]:
    """Turn the signals that ask us to end into a flag, so that none cuts the clean-up short."""
    flag = threading.Event()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, lambda *_: flag.set()) for number in numbers}
    try:
        yield flag
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
