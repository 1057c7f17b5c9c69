"""The base of the nodes that hold a model."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from inspection.cell.messages import Health, Status
from inspection.domain.errors import ModelError
from inspection.ros.node import CellNode
from inspection.storage.workspace import find_model
from inspection.wire import topics
from inspection.workflows.load import load_model

if TYPE_CHECKING:
    from inspection.pipeline.inspect import Inspector


class ModelNode(CellNode):
    """Loads the model whose hash is on `cell/state`, with the networks of `stages` alone."""

    def __init__(self, name: str, stages: Collection[str] = ()) -> None:
        super().__init__(name)
        self.inspector: Inspector | None = None
        self._stages = stages
        self._error = ""
        self.hear(topics.STATE, Status, self._follow)

    def health(self) -> Health:
        """Names the model that is loaded, and the stages that must answer for it."""
        if not self.inspector:
            return Health(self.get_name(), error=self._error)
        return Health(self.get_name(), self.inspector.hash, self.inspector.stages)

    def _follow(self, status: Status) -> None:
        if status.phase != "waiting":
            self._error = ""  # So that the next start tries again.
        elif not self._error and (not self.inspector or self.inspector.hash != status.model):
            self.inspector = None
            try:
                path = find_model(status.model)
                inspector = load_model(path, stages=self._stages)
                if inspector.hash != status.model:
                    raise ModelError(f"{path}: has changed since it was added; delete it")
                self.inspector = inspector
            except ModelError as error:
                self._error = str(error)
            self.beat()
