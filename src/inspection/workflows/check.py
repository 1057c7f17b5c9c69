"""Judge photos from files, in order and in flat memory."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from inspection.domain.errors import DataError, PartError
from inspection.domain.verdict import Verdict, naming
from inspection.domain.view import Image
from inspection.imaging.overlay import draw_overlay
from inspection.parallel import in_order
from inspection.storage.photos import encode_photo, read_photo

if TYPE_CHECKING:
    from inspection.pipeline.inspect import Inspector

_OVERLAY_NAME = re.compile(r".+\.(accept|reject|review|error)(-\d+)?\.jpg")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OverlayFolder:
    """Saves the overlay of `source/a/b.png` as `folder/a/b.png.reject.jpg`; replaces nothing."""

    folder: Path
    source: Path

    @classmethod
    def mirroring(cls, folder: Path, photos: Sequence[Path]) -> OverlayFolder:
        """Make `folder`, to mirror the deepest folder that holds all of `photos`."""
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DataError(f"{folder}: cannot be made a folder: {error.strerror}") from error
        return cls(folder, Path(os.path.commonpath({p.parent.resolve() for p in photos})))

    def save(self, photo: Path, image: Image, verdict: Verdict) -> None:
        """Where the name is taken, as after an earlier run, it gets a number."""
        data = encode_photo(draw_overlay(image, verdict), ".jpg")
        folder = self.folder / photo.parent.resolve().relative_to(self.source)
        name = os.fsencode(photo.name)[-230:].decode(errors="ignore")  # A name has 255 bytes.
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for number in count(1):
                ending = verdict.verdict if number == 1 else f"{verdict.verdict}-{number}"
                try:
                    with (folder / f"{name}.{ending}.jpg").open("xb") as file:
                        file.write(data)
                    return
                except FileExistsError:
                    continue
        except OSError as error:
            raise DataError(f"{folder}: cannot save an overlay: {error.strerror}") from error


def without_overlays(photos: Sequence[Path], folder: Path) -> list[Path]:
    """Leave out what an earlier run saved in `folder`, which may lie among the photos."""
    folder = folder.resolve()
    kept = [
        photo
        for photo in photos
        if not (_OVERLAY_NAME.fullmatch(photo.name) and photo.resolve().is_relative_to(folder))
    ]
    if not kept:
        raise DataError(f"{folder}: holds only overlays; name the photos themselves")
    if len(kept) < len(photos):
        log.warning("skipped %d earlier overlays in %r", len(photos) - len(kept), str(folder))
    return kept


def check_photo(
    inspector: Inspector, photo: Path, overlays: OverlayFolder | None = None
) -> Verdict:
    """The verdict on one file. The reason for an `error` begins with the file's path."""
    part = str(photo)
    try:
        image = read_photo(photo)
    except PartError as error:
        image, verdict = no_photo(), Verdict.error(part, str(error))
    else:
        verdict = inspector.inspect(image, part=part)
        if verdict.verdict == "error":
            verdict = replace(verdict, reason=naming(part, verdict.reason))
    if overlays:
        overlays.save(photo, image, verdict)
    return verdict


def check_photos(
    inspector: Inspector, photos: Iterable[Path], overlays: OverlayFolder | None = None
) -> Generator[Verdict, None, None]:
    """One verdict for each photo, in their order, with only a few under way."""
    return in_order(lambda photo: check_photo(inspector, photo, overlays), photos)


def no_photo() -> Image:
    """Stands in for an unreadable photo in an overlay."""
    return np.full((240, 480), 128, np.uint8)
