"""Teach from a data folder, and save the model and its recipe."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inspection.domain.calibration import Calibration
from inspection.domain.errors import DataError, ModelError
from inspection.domain.progress import Progress, silent
from inspection.domain.recipe import Recipe
from inspection.pipeline.gather import Photo
from inspection.pipeline.teach import Teaching, teach
from inspection.storage.datasets import GOOD, Sample, training_samples
from inspection.storage.models import read_model, write_model
from inspection.storage.photos import read_photo
from inspection.storage.recipes import write_recipe
from inspection.workflows.summary import summary_lines


@dataclass(frozen=True)
class TaughtFolder:
    """What teaching found, and where its files are."""

    teaching: Teaching
    model_path: Path
    recipe_path: Path

    def lines(self) -> list[str]:
        """For the person who asked."""
        return [
            *summary_lines(self.teaching),
            f"Model:  {self.model_path}",
            f"Recipe: {self.recipe_path}",
        ]

    def summary(self) -> str:
        """The lines as one text."""
        return "\n".join(self.lines())


def teach_folder(
    folder: Path,
    out: Path,
    *,
    recipe: Recipe | None = None,
    calibration: Calibration | None = None,
    progress: Progress = silent,
) -> TaughtFolder:
    """`out` is replaced only if it is a model, and only once the new one is complete."""
    _require_writable(out)
    photos = [training_photo(sample) for sample in training_samples(folder)]
    try:
        teaching = teach(photos, recipe or Recipe(), progress, calibration)
    except DataError as error:
        raise DataError(f"{folder}: {error}") from error
    write_model(out, teaching.model)
    return TaughtFolder(teaching, out, write_recipe(out, teaching.model.recipe))


def training_photo(sample: Sample) -> Photo:
    """A labelled file, as teaching takes it."""
    defect = None if sample.kind == GOOD else sample.kind
    read_mask = partial(read_photo, sample.mask) if sample.mask else None
    return Photo(str(sample.path), partial(read_photo, sample.path), defect, read_mask)


def _require_writable(out: Path) -> None:
    """Refuse a bad `out` before long work."""
    if out.is_dir():
        raise DataError(f"{out}: is a folder. A model is one file: try {out / 'part.model'}")
    parent = next(folder for folder in out.absolute().parents if folder.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise DataError(
            f"{out}: cannot be written, as {parent} is not a folder that you can write in"
        )
    if not out.exists() or out.stat().st_size == 0:
        return
    try:
        read_model(out)
    except ModelError as error:
        raise DataError(f"{error}. It is left as it is: remove it, or name another file") from error
