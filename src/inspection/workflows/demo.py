"""The simulated parts that a cell shows, and a model taught on their like."""

from __future__ import annotations

import hashlib
import logging
import tempfile
from contextlib import suppress
from pathlib import Path

from inspection import __version__
from inspection.cell.config import SimulatorConfig
from inspection.domain.errors import ModelError
from inspection.domain.progress import Progress, silent
from inspection.domain.recipe import ElementNetwork, Recipe
from inspection.domain.view import Image
from inspection.sim.parts import DEFECTS, render_part
from inspection.storage.workspace import folder
from inspection.workflows.simulate import part_seed, simulate_folder

TAUGHT_GOOD, TAUGHT_DEFECTIVE = 40, 24
_RECIPE = Recipe(element_network=ElementNetwork(epochs=60))

log = logging.getLogger(__name__)


def true_defect(simulator: SimulatorConfig, number: int) -> str | None:
    """What is wrong with the cell's part of that number, counted from 1. The kinds take turns."""
    every, defects = simulator.defective_every, DEFECTS[simulator.kind]
    return defects[(number // every - 1) % len(defects)] if every and number % every == 0 else None


def simulated_photo(simulator: SimulatorConfig, number: int) -> Image:
    """That part's photo. The demo model, taught on folder seed 0, has seen none of them."""
    return render_part(
        simulator.kind,
        seed=part_seed(simulator.seed + 1, number),
        defect=true_defect(simulator, number),
        design=simulator.design,
        size_px=simulator.size_px,
    ).image


def demo_model(simulator: SimulatorConfig, progress: Progress = silent) -> Path:
    """The workspace's model for these simulated parts, taught now if there is none that loads."""
    from inspection.workflows.load import load_model

    kind, design, size_px = simulator.kind, simulator.design, simulator.size_px
    # A model is stale once the simulator draws the part differently.
    sample = render_part(kind, seed=0, design=design, size_px=size_px).image
    name = hashlib.sha256(__version__.encode() + sample.tobytes()).hexdigest()[:12]
    path = folder("demo") / f"{kind}-{name}.model"
    with suppress(ModelError):
        load_model(path, stages=())
        return path

    from inspection.workflows.teach import teach_folder

    log.warning("teaching a demo model on simulated parts; this takes a minute or two, once")
    with tempfile.TemporaryDirectory(dir=path.parent) as name:
        photos, taught = Path(name) / "photos", Path(name) / path.name
        simulate_folder(
            kind,
            photos,
            good=TAUGHT_GOOD,
            defective=TAUGHT_DEFECTIVE,
            design=design,
            size_px=size_px,
            progress=progress,
        )
        teach_folder(photos, taught, recipe=_RECIPE, progress=progress)
        return taught.replace(path)
