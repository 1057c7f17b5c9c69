"""A node that runs one stage of the model on the views of each part."""

from __future__ import annotations

import time
from functools import partial
from typing import Any

import numpy as np

from inspection.cell.collector import Collector
from inspection.cell.messages import Report
from inspection.domain.finding import PREPROCESS
from inspection.domain.view import View
from inspection.nodes.model import ModelNode
from inspection.ros.messages import encode
from inspection.wire import topics
from inspection.wire.codec import stamp_ns
from inspection.wire.images import to_array


class Stage(ModelNode):
    """Subscribes to the views that preprocess reports. It idles if the model lacks its stage."""

    def __init__(self, stage: str) -> None:
        super().__init__(stage, stages=[stage])
        self._stage = stage
        self._pieces: Collector[Any] = Collector(self.config.deadlines.judge_s, most_keys=4)
        self._views: set[topics.Topic] = set()
        self.outlet(topics.FINDINGS)
        self.hear(topics.FINDINGS, Report, self._expect)

    def _expect(self, report: Report) -> None:
        needed = self.inspector and self._stage in self.inspector.stages
        if not needed or report.finding.stage != PREPROCESS or report.finding.error:
            return
        wanted = {kind(name) for name in report.views for kind in (topics.view, topics.valid)}
        for topic in wanted - self._views:
            self.listen(topic, partial(self._receive, topic.name))
        self._views |= wanted
        names = [PREPROCESS, *(topic.name for topic in wanted)]
        self._pieces.expect(report.key, names, time.monotonic())
        self._collect(report.key, PREPROCESS, report)

    def _receive(self, topic: str, message: Any, _: int) -> None:
        self._collect(stamp_ns(message), topic, to_array(message))

    def _collect(self, key: int, name: str, piece: Any) -> None:
        self._pieces.add(key, name, piece, time.monotonic())
        for joined in self._pieces.take(time.monotonic()):
            if not joined.missing:
                self._run(joined.key, joined.pieces)

    def _run(self, key: int, pieces: dict[str, Any]) -> None:
        if not self.inspector or self.inspector.hash != pieces[PREPROCESS].model:
            return
        views = {
            name: View(
                name, pieces[topics.view(name).name], pieces[topics.valid(name).name] > 0, at
            )
            for name, at in pieces[PREPROCESS].views.items()
        }
        finding = self.inspector.run(self._stage, views)
        self.send(topics.FINDINGS, Report(key, self.inspector.hash, finding), key)
        for name, heat in finding.heat.items():
            self.outlet(topics.heat(name)).publish(encode.image(np.asarray(heat, np.float32), key))
