"""Draws overlays on a thread of its own, after the verdict."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from inspection.cell.messages import Result
from inspection.domain.errors import DataError
from inspection.domain.view import Image
from inspection.imaging.overlay import draw_overlay
from inspection.ros.messages import encode
from inspection.ros.node import CellNode
from inspection.wire import topics
from inspection.workflows.check import no_photo
from inspection.workflows.feed import CellOverlays, folder_parts


class Overlays:
    """Publishes `part/overlay` while someone listens, and saves overlays if the cell is told to."""

    def __init__(self, node: CellNode) -> None:
        config = node.config
        self._log = node.get_logger()
        self._outlet = node.outlet(topics.OVERLAY)
        self._folder = (
            CellOverlays(Path(config.overlays), folder_parts(config)) if config.overlays else None
        )
        self._pool = ThreadPoolExecutor(1)
        self._drawing: Future[None] | None = None

    def add(self, image: Image | None, result: Result) -> None:
        """While the last is unfinished, skip one that is only shown and wait with one to save."""
        free = not self._drawing or self._drawing.done()
        if self._folder or (free and self._outlet.get_subscription_count()):
            self.finish()
            photo = no_photo() if image is None else image
            self._drawing = self._pool.submit(self._draw, photo, result)

    def finish(self) -> None:
        """Wait for the overlay under way."""
        if self._drawing:
            self._drawing.result()

    def _draw(self, image: Image, result: Result) -> None:
        if self._outlet.get_subscription_count():
            self._outlet.publish(encode.image(draw_overlay(image, result.verdict), result.key))
        if self._folder:
            try:
                self._folder.save(image, result.verdict)
            except DataError as error:
                self._log.error(ascii(str(error)))
