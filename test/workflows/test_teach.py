import shutil

import cv2
import numpy as np
import pytest

import inspection
from inspection.cli.main import main
from inspection.domain.errors import DataError, SettingsError
from inspection.domain.recipe import Recipe
from inspection.pipeline.evaluate import Evaluation
from inspection.storage import datasets
from inspection.storage.recipes import write_recipe
from inspection.storage.settings import read_settings
from inspection.workflows.evaluate import judge_samples
from inspection.workflows.simulate import simulate_folder
from inspection.workflows.teach import teach_folder


def evaluated(model, folder):
    return Evaluation.of(list(judge_samples(inspection.load(model), datasets.test_samples(folder))))


def test_the_written_recipe_teaches_the_same_model(washers, model_path, tmp_path, capsys):
    recipe = model_path.with_suffix(".recipe.yaml")
    assert read_settings(recipe, Recipe).elements == 45
    assert (
        main(["teach", str(washers), "--out", str(tmp_path / "again"), "--recipe", str(recipe)])
        == 0
    )
    assert (tmp_path / "again").read_bytes() == model_path.read_bytes()
    assert "12 good parts cannot support a lower rate" in capsys.readouterr().out


def test_an_edited_recipe_is_never_replaced(tmp_path):
    model = tmp_path / "a.model"
    first = write_recipe(model, Recipe(seed=1))
    assert write_recipe(model, Recipe(seed=2)) == first
    edited = first.read_text().replace("seed: 2", "seed: 7")
    first.write_text(edited)
    assert write_recipe(model, Recipe(seed=7)) == first
    assert write_recipe(model, Recipe(seed=3)).name == "a.recipe-2.yaml"
    assert first.read_text() == edited


@pytest.mark.parametrize(
    ("text", "cause"),
    [("method: svm", "method: .*choose auto, or from symmetry"), ("elements: yes", "elements: ")],
)
def test_a_mistyped_recipe_is_refused(tmp_path, text, cause):
    (tmp_path / "r.yaml").write_text(text)
    with pytest.raises(SettingsError, match=cause):
        read_settings(tmp_path / "r.yaml", Recipe)


def test_five_lobed_nuts_teach_and_bad_photos_among_them_are_named(tmp_path):
    simulate_folder("nut", tmp_path / "train", good=6, defective=0, size_px=600)
    simulate_folder("nut", tmp_path / "test", good=10, defective=15, seed=1, size_px=600)
    flawed = min((tmp_path / "train/good").iterdir())
    cv2.imwrite(str(flawed), cv2.circle(cv2.imread(str(flawed)), (300, 440), 25, (20, 40, 200), -1))
    (tmp_path / "train/good/cut.png").write_bytes(flawed.read_bytes()[:999])
    taught = teach_folder(tmp_path, tmp_path / "nut.model")
    assert f"Looks defective, so left out: {flawed}" in taught.summary()
    assert f"Cannot be used: {tmp_path / 'train/good/cut.png'}" in taught.summary()
    assert inspection.load(taught.model_path).inspect(cv2.imread(str(flawed))).verdict == "reject"
    result = evaluated(taught.model_path, tmp_path)
    assert result.auroc() >= 0.98
    assert result.defective.mistakes.count <= 2


@pytest.mark.parametrize(
    ("recipe", "error", "cause"),
    [
        ({"method": "stripes-svm"}, DataError, "at least 5 good and 5 defective"),
        ({"method": "elements"}, DataError, "at least 5 good and 5 defective"),
        ({"smallest_defect_px": 200}, DataError, "smallest_defect_px"),
        ({"bore_ratio": 0.2}, DataError, "no round bore"),
        ({"tolerances": {"outer_diameter_mm": {"max": 3}}}, SettingsError, "needs --calibration"),
    ],
)
def test_what_cannot_be_taught_is_refused_before_long_work(washers, tmp_path, recipe, error, cause):
    labels = []

    def progress(items, *, total, label):
        labels.append(label)
        return items

    with pytest.raises(error, match=cause):
        teach_folder(washers, tmp_path / "model", recipe=Recipe(**recipe), progress=progress)
    assert set(labels) <= {"unwrapping"}
    assert not list(tmp_path.iterdir())


def test_too_few_or_only_defective_or_blank_photos_are_refused(washers, tmp_path):
    shutil.copytree(washers / "test/chip", tmp_path / "two/good")
    shutil.copytree(washers / "test/chip", tmp_path / "one_class/defective")
    (tmp_path / "blank").mkdir()
    for name in "abcd":
        cv2.imwrite(str(tmp_path / f"blank/{name}.png"), np.zeros((99, 99), np.uint8))
    for folder, cause in (
        ("two", "at least 3"),
        ("one_class", "good"),
        ("blank", r"a\.png.*black"),
    ):
        with pytest.raises(DataError, match=cause):
            teach_folder(tmp_path / folder, tmp_path / "model")


def test_only_a_model_is_ever_replaced(washers, tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(DataError, match="left as it is"):
        teach_folder(washers, tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "auroc", "escapes", "false_rejects"),
    [("washer", 0.98, 0.10, 0.08), ("impeller", 0.995, 0.05, 0.025)],
)
def test_real_parts_from_good_ones_alone(data, tmp_path, name, auroc, escapes, false_rejects):
    result = evaluated(
        teach_folder(data / name / "train/good", tmp_path / "model").model_path, data / name
    )
    assert result.auroc() >= auroc
    for group, most in ((result.defective, escapes), (result.good, false_rejects)):
        assert group.mistakes.count <= most * group.mistakes.total


def test_one_defective_example_is_learned_and_other_kinds_are_still_caught(tmp_path):
    simulate_folder("gear", tmp_path / "train", good=8, defective=1, size_px=500)
    simulate_folder("gear", tmp_path / "test", good=1, defective=6, seed=1, size_px=500)
    shutil.rmtree(tmp_path / "train/ground_truth")
    taught = teach_folder(tmp_path, tmp_path / "gear.model")
    assert "* surface + learned" in taught.summary()
    parts = evaluated(taught.model_path, tmp_path).defective.parts
    caught = {part.kind for part in parts if not part.verdict.accepted}
    assert caught > {"missing_tooth"}
    taught_kind = [part.verdict for part in parts if part.kind == "missing_tooth"]
    assert {(v.verdict, v.defects[0].kind) for v in taught_kind} == {("reject", "missing_tooth")}
