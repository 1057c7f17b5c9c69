"""Data folders: the photos in them, and what kind of part each shows."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from inspection.domain.errors import DataError
from inspection.storage.folders import MASK_FOLDERS, PHOTO_FOLDER, photos_and_masks
from inspection.storage.labels import label_of

GOOD = "good"

_SPLITS = {"train", "test", "val", "valid", "validation"}
_LAYOUT = "Put good parts in good/, and each kind of defect in a folder beside it"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    """One part's photo. `kind` is `GOOD`, or the name of the folder of its defect."""

    path: Path
    kind: str
    mask: Path | None = None


def find_photos(paths: Iterable[str | PathLike[str]]) -> list[Path]:
    """The files named, and the photos under the folders named, in sorted order within each."""
    photos: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise DataError(f"{path}: no such file or folder")
        photos += _some_photos(path) if path.is_dir() else [path]
    return list(dict.fromkeys(photos))


def training_samples(folder: str | PathLike[str]) -> list[Sample]:
    """The labelled photos of a data folder; where it is split, those of `train/`."""
    return _samples(Path(folder), "train")


def test_samples(folder: str | PathLike[str]) -> list[Sample]:
    """The labelled photos of a data folder; where it is split, those of `test/`."""
    return _samples(Path(folder), "test")


def all_samples(folder: str | PathLike[str]) -> list[Sample]:
    """The labelled photos of a data folder; where it is split, those of `train/` and `test/`."""
    return list(dict.fromkeys(training_samples(folder) + test_samples(folder)))


def _some_photos(root: Path, folders: Sequence[Path] = ()) -> dict[Path, Path | None]:
    photos = photos_and_masks(root, folders)
    if not photos:
        where = folders[0] if folders else root
        raise DataError(f"{where}: holds no photos (JPEG, PNG, BMP, TIFF, WebP or PNM)")
    return photos


def _samples(folder: Path, split: str) -> list[Sample]:
    if not folder.is_dir():
        raise DataError(f"{folder}: {'not a folder' if folder.exists() else 'no such folder'}")
    beside = (
        [folder.parent / name for name in sorted(MASK_FOLDERS)] if folder.name == "test" else []
    )
    masks = _some_photos(folder.parent, [folder, *filter(Path.is_dir, beside)]) if beside else {}
    masks = masks or _some_photos(folder)
    photos = [photo for photo in masks if photo.is_relative_to(folder)]
    kinds = _kinds(*_choose_split(folder, photos, split))
    return [Sample(photo, kinds[photo], masks[photo]) for photo in photos if photo in kinds]


def _by_subfolder(folder: Path, photos: list[Path]) -> dict[str, list[Path]]:
    """Photos by the folder just below `folder`; bare photos are under the empty name."""
    groups = defaultdict(list)
    for photo in photos:
        name, *rest = photo.parts[len(folder.parts) :]
        groups[name if rest and name.lower() != PHOTO_FOLDER else ""].append(photo)
    return dict(groups)


def _choose_split(folder: Path, photos: list[Path], split: str) -> tuple[Path, list[Path]]:
    groups = _by_subfolder(folder, photos)
    splits = {name.lower(): name for name in groups if name.lower() in _SPLITS}
    if splits and split not in splits:
        raise DataError(
            f"{folder}: has {'/, '.join(splits.values())}/ but no {split}/; "
            "name the folder to use itself"
        )
    if splits:
        for name in sorted(groups.keys() - splits.values()):
            log.warning("ignored the photos in %r: only %s/ is used", str(folder / name), split)
        return folder / splits[split], groups[splits[split]]
    if len(groups) == 1 and "" not in groups and _names_below(folder, photos) & _SPLITS:
        return _choose_split(folder / next(iter(groups)), photos, split)
    return folder, photos


def _names_below(folder: Path, photos: list[Path]) -> set[str]:
    parents = {photo.parent for photo in photos}
    return {name for parent in parents for name in parent.parts[len(folder.parts) :]}


def _kinds(folder: Path, photos: list[Path]) -> dict[Path, str]:
    names = _names_below(folder, photos)
    if {"train", "test"} <= {name.lower() for name in names}:
        raise DataError(f"{folder}: has train/ and test/ further down; name one data folder")
    for name in sorted(names):
        if label_of(name) == "doubtful":
            raise DataError(f"{folder}: cannot tell if the parts in {name}/ are good. {_LAYOUT}")
    labels = set(map(label_of, names))
    if "good" in labels:
        return _kinds_beside_good(folder, photos)
    groups, own_name = _by_subfolder(folder, photos), folder.resolve().name
    if label_of(own_name) == "bad":
        return {photo: name or own_name for name, group in groups.items() for photo in group}
    if all(label_of(name) == "bad" for name in groups):
        return {photo: name for name, group in groups.items() for photo in group}
    if "bad" not in labels and (set(groups) == {""} or label_of(own_name) == "good"):
        return dict.fromkeys(photos, GOOD)
    found = ", ".join(f"{name}/" if name else "bare photos" for name in list(groups)[:8])
    raise DataError(f"{folder}: cannot tell which parts are good among {found}. {_LAYOUT}")


def _kinds_beside_good(folder: Path, photos: list[Path]) -> dict[Path, str]:
    """The level that holds a good folder names the kinds; folders above it are lots or days."""
    groups = _by_subfolder(folder, photos)
    if "" in groups:
        raise DataError(f"{groups[''][0]}: cannot tell if this part is good. {_LAYOUT}")
    has_good = any(label_of(name) == "good" for name in groups)
    kinds: dict[Path, str] = {}
    for name, group in groups.items():
        label = label_of(name)
        if label == "none" and not has_good:
            kinds |= _kinds_beside_good(folder / name, group)
            continue
        opposite = "bad" if label == "good" else "good"
        for inner in sorted(_names_below(folder / name, group)):
            if label_of(inner) == opposite:
                raise DataError(f"{folder / name}: its folder {inner}/ contradicts it. {_LAYOUT}")
        kinds |= dict.fromkeys(group, GOOD if label == "good" else name)
    return kinds
