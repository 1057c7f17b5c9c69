"""The photos that a cell takes from a folder, and where its overlays go."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import quote

from inspection.cell.config import DRIVERS, SIM, CellConfig
from inspection.domain.verdict import Verdict
from inspection.domain.view import Image
from inspection.storage.datasets import find_photos
from inspection.workflows.check import OverlayFolder, without_overlays


def folder_parts(config: CellConfig) -> tuple[str, ...]:
    """The paths that `check` would judge, in its order; none if the source is no folder."""
    if config.source in (SIM, DRIVERS):
        return ()
    photos = find_photos([config.source])
    if config.overlays:
        photos = without_overlays(photos, Path(config.overlays))
    return tuple(map(str, photos))


class CellOverlays:
    """Saves a file's overlay where `check` would, and any other under its part's id."""

    def __init__(self, folder: Path, files: tuple[str, ...]) -> None:
        self._files = set(files)
        self._by_id = OverlayFolder.mirroring(folder, [Path("part")])
        self._by_path = OverlayFolder.mirroring(folder, [*map(Path, files or ["part"])])

    def save(self, image: Image, verdict: Verdict) -> None:
        """An id is free text, so it is quoted to stay one file name."""
        if verdict.part in self._files:
            self._by_path.save(Path(verdict.part), image, verdict)
        else:
            name = quote(verdict.part, safe="", errors="replace")
            self._by_id.save(Path(name), image, verdict)
