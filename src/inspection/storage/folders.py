"""Which files under a folder are photos of parts, and which are their masks."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from inspection.domain.errors import DataError, PartError
from inspection.storage.photos import has_photo_header, read_photo

PHOTO_FOLDER = "rgb"
MASK_FOLDERS = {"ground_truth", "gt", "masks"}
_OTHER_CAPTURES = {"xyz", "backlit"}
_MASK_ENDING = "_mask"
_SUFFIXES = {
    *(".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"),
    # Not readable, but listed: such a part must get `error`, not go unseen.
    *(".heic", ".heif", ".avif", ".gif", ".jp2", ".jxl"),
}
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}

log = logging.getLogger(__name__)


def photos_and_masks(root: Path, folders: Sequence[Path] = ()) -> dict[Path, Path | None]:
    """Each photo under `root`, or under just those `folders` of it, with its mask; sorted."""
    files = [
        file for folder in folders or [root] for file in _walk(folder, set(), folder.resolve())
    ]
    names = {file: _folder_names(file, root) for file in files}
    plain = {
        _part_key(names[file], file.stem)
        for file in files
        if not (MASK_FOLDERS | _OTHER_CAPTURES).intersection(names[file])
    }
    photos, masks = [], {}
    for file in files:
        in_masks = bool(MASK_FOLDERS.intersection(names[file]))
        named_mask = file.stem.lower().endswith(_MASK_ENDING)
        stem = file.stem[: -len(_MASK_ENDING)] if named_mask else file.stem
        key = _part_key(names[file], stem)
        if (in_masks or (named_mask and key in plain)) and _looks_like_mask(file):
            masks[key] = file
        elif not (file.parent.name.lower() in _OTHER_CAPTURES and _has_front_photo(file)):
            photos.append(file)
    if lone := [mask for key, mask in masks.items() if key not in plain]:
        log.warning("skipped masks that have no photo: %d, such as %r", len(lone), str(lone[0]))
    return {file: masks.get(_part_key(names[file], file.stem)) for file in photos}


def _folder_names(file: Path, root: Path) -> tuple[str, ...]:
    return tuple(name.lower() for name in file.parts[len(root.parts) : -1])


def _part_key(folders: tuple[str, ...], stem: str) -> tuple[str, ...]:
    """The same for a photo and its mask. MVTec's `ground_truth/` mirrors `test/`."""
    dropped = {PHOTO_FOLDER, "test", *MASK_FOLDERS}
    return (*(name for name in folders if name not in dropped), stem)


def _has_front_photo(file: Path) -> bool:
    front = file.parent.parent / PHOTO_FOLDER
    suffixes = (*_SUFFIXES, *map(str.upper, _SUFFIXES))
    return front.is_dir() and any((front / (file.stem + s)).is_file() for s in suffixes)


def _looks_like_mask(file: Path) -> bool:
    """Nearly all of a mask has one of a few values, soft edges and JPEG ringing aside."""
    try:
        counts = np.bincount(read_photo(file)[::4, ::4].ravel())
    except PartError:
        return False
    return bool(np.sort(counts)[-4:].sum() >= 0.95 * counts.sum())


def _walk(folder: Path, seen: set[Path], root: Path) -> Iterator[Path]:
    """Follows links, but enters no folder twice and none that holds the root."""
    real = folder.resolve()
    if real in seen or real in root.parents:
        return
    seen.add(real)
    try:
        with os.scandir(folder) as listing:
            names = sorted(entry.name for entry in listing)
    except OSError as error:
        raise DataError(f"{folder}: {error.strerror}") from error
    for name in names:
        path = folder / name
        if not path.is_dir():
            if _is_photo(path):
                yield path
        elif name.startswith("."):
            log.warning("skipped the hidden folder %r; name it to read it", str(path))
        elif name not in _SYSTEM_FOLDERS:
            yield from _walk(path, seen, root)


def _is_photo(file: Path) -> bool:
    # macOS leaves `._NAME.jpg` beside each photo on a foreign disk.
    if file.suffix.lower() in _SUFFIXES and not file.name.startswith("._"):
        return True
    return has_photo_header(file)
