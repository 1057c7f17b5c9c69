from pathlib import Path

import numpy as np
import pytest

from inspection.cell.config import CellConfig, SimulatorConfig
from inspection.domain.errors import SettingsError
from inspection.domain.verdict import Verdict
from inspection.sim.parts import DEFECTS
from inspection.workflows.cell import configure
from inspection.workflows.demo import true_defect
from inspection.workflows.feed import CellOverlays


def test_the_shipped_file_holds_the_defaults():
    assert configure(Path(__file__).parents[2] / "config" / "cell.yaml") == CellConfig()


def test_paths_are_relative_to_the_file_and_options_win(tmp_path):
    file = tmp_path / "cell.yaml"
    file.write_text("model: a.model\nsource: photos\nparts: 3\nnamespace: /line_1")
    config = configure(file, parts="5", model=None)
    assert (config.model, config.source) == (str(tmp_path / "a.model"), str(tmp_path / "photos"))
    assert (config.parts, config.namespace) == (5, "line_1")


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("camera: {stamp: x}", "camera.stamp"),
        ("namespace: a b", "namespace"),
        ("parts: 0", "parts"),
    ],
)
def test_a_bad_setting_names_file_and_key(tmp_path, text, key):
    (tmp_path / "cell.yaml").write_text(text)
    with pytest.raises(SettingsError, match=f"cell.yaml: {key}: "):
        configure(tmp_path / "cell.yaml")


def test_every_other_simulated_part_has_the_next_defect():
    first, second = DEFECTS["washer"][:2]
    assert [true_defect(SimulatorConfig(), n) for n in (1, 2, 3, 4)] == [None, first, None, second]
    assert true_defect(SimulatorConfig(defective_every=0), 2) is None


def test_a_part_id_cannot_lead_out_of_the_overlay_folder(tmp_path):
    CellOverlays(tmp_path / "o", ()).save(np.zeros((9, 9), np.uint8), Verdict.error("../a", "why"))
    assert [p.name for p in (tmp_path / "o").iterdir()] == ["..%2Fa.error.jpg"]
