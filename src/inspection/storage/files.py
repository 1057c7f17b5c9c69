"""Write a file so that a crash leaves either the old one or the new one."""

from __future__ import annotations

import os
import secrets
from pathlib import Path

from inspection.domain.errors import DataError


def write_atomically(path: Path, data: bytes) -> None:
    """Makes the folder if it is missing, and replaces the file if it exists."""
    draft = path.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise DataError(f"{path}: cannot be written: {error.strerror}") from error
