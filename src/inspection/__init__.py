"""An open inspection cell for metal parts: `inspection.load(path).inspect(image)`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from inspection.domain.errors import InspectionError

if TYPE_CHECKING:
    from os import PathLike

    from inspection.pipeline.inspect import Inspector

__all__ = ["InspectionError", "__version__", "load"]
__version__ = "0.1.0"


def load(path: str | PathLike[str]) -> Inspector:
    """Open a model that `inspection teach` wrote; raises `InspectionError` if it cannot judge."""
    # Imported here so that `--help` and the nodes that judge nothing start without the runtime.
    from inspection.workflows.load import load_model

    return load_model(path)
