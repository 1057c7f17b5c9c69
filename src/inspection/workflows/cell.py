"""Everything that comes before a cell's nodes start, for `inspection cell` and the launch file."""

from __future__ import annotations

from pathlib import Path

from pydantic import ValidationError

from inspection.cell.config import DRIVERS, SIM, CellConfig
from inspection.domain.errors import SettingsError
from inspection.domain.progress import Progress, silent
from inspection.sim.parts import check_options
from inspection.storage.settings import read_settings
from inspection.storage.workspace import add_model
from inspection.workflows.demo import demo_model
from inspection.workflows.feed import CellOverlays, folder_parts
from inspection.workflows.load import load_model


def configure(file: Path | None, **options: str | int | None) -> CellConfig:
    """The configuration in `file`, or the default, under the `options` that were given."""
    values = {}
    if file:
        values = read_settings(file, CellConfig).model_dump()
        for key in ("model", "overlays", "source"):
            if values[key] and not (key == "source" and values[key] in (SIM, DRIVERS)):
                values[key] = str(file.parent.absolute() / Path(values[key]).expanduser())
    try:
        given = {key: value for key, value in options.items() if value is not None}
        return CellConfig.model_validate(values | given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise SettingsError(f"{fault['loc'][0]}: {fault['msg']}") from error


def prepare(config: CellConfig, progress: Progress = silent) -> str:
    """Refuse what cannot run, put the model into the workspace, and return its hash."""
    files = folder_parts(config)
    if config.source == SIM:
        parts = config.simulator
        check_options(parts.kind, seed=0, design=parts.design, elements=None, size_px=parts.size_px)
    if config.model:
        model = Path(config.model)
        load_model(model, stages=())
    elif config.source == SIM:
        model = demo_model(config.simulator, progress)
    else:
        raise SettingsError(
            f"the source {config.source} needs a model; make one with `inspection teach`, "
            "and name it with --model (model:= in a launch)"
        )
    if config.overlays:
        CellOverlays(Path(config.overlays), files)
    return add_model(model)
