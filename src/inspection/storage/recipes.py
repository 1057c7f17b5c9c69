"""The recipe file that `teach` leaves beside a model."""

from __future__ import annotations

from itertools import count
from pathlib import Path

import yaml

from inspection.domain.recipe import Recipe
from inspection.storage.files import write_atomically

_HEADING = """\
# What `inspection teach` chose. To change it, edit this file and teach again with --recipe.
# Delete a line to let teach choose it. The keys are described in docs/recipe.md.
"""


def recipe_bytes(recipe: Recipe) -> bytes:
    """The recipe as a YAML file."""
    values = recipe.model_dump(mode="json", exclude_none=True)
    return (_HEADING + yaml.safe_dump(values, sort_keys=False)).encode()


def write_recipe(model: Path, recipe: Recipe, previous: Recipe | None) -> Path:
    """Write `NAME.recipe.yaml`. A file that differs from the `previous` model's recipe was edited
    by someone, so it stays, and the new one gets a number.
    """
    replaceable = {recipe_bytes(r) for r in (recipe, previous) if r is not None}
    endings = ("recipe" if number == 1 else f"recipe-{number}" for number in count(1))
    paths = (model.with_name(f"{model.stem}.{ending}.yaml") for ending in endings)
    path = next(
        p for p in paths if not p.exists() or (p.is_file() and p.read_bytes() in replaceable)
    )
    write_atomically(path, recipe_bytes(recipe))
    return path
