import json
import zipfile
from pathlib import Path

import pytest

import inspection
from inspection.domain.errors import ModelError
from inspection.storage.models import model_hash, read_model, write_model


def test_a_model_survives_a_round_trip_byte_for_byte(model_path, tmp_path):
    model, digest = read_model(model_path)
    write_model(tmp_path / "copy", model)
    assert model_hash(tmp_path / "copy") == digest
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]


def test_a_model_of_format_1_opens_and_scores_its_known_parts():
    inspector = inspection.load(Path(__file__).parent / "format-1.model")
    assert inspector.stages == ("preprocess", "features")
    assert (inspector.model.shape.elements, len(inspector.model.known)) == (24, 2)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:50_000] + bytes(99) + data[50_099:],
    ],
)
def test_a_damaged_model_is_refused_by_name(model_path, tmp_path, damage):
    (tmp_path / "bad.model").write_bytes(damage(model_path.read_bytes()))
    with pytest.raises(ModelError, match=r"bad\.model"):
        inspection.load(tmp_path / "bad.model")


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": 2}, "Upgrade"), ({"detectors": {}}, "damaged"), ({"limits": {}}, "damaged")],
)
def test_a_later_or_hollow_model_is_refused(model_path, tmp_path, change, cause):
    with zipfile.ZipFile(model_path) as old, zipfile.ZipFile(tmp_path / "new", "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(
                name, json.dumps(json.loads(data) | change) if name.endswith(".json") else data
            )
    with pytest.raises(ModelError, match=cause):
        inspection.load(tmp_path / "new")
