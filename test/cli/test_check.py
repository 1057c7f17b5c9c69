import json
import shutil

import numpy as np
import pytest

from inspection.cli.main import main
from inspection.storage.photos import encode_photo, read_photo, write_photo

KEYS = {"part", "verdict", "score", "reason", "defects", "measurements", "elapsed_ms"}


@pytest.fixture
def run(capfd):
    def run(*args):
        status = main(list(map(str, args)))
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def good_photo(washers):
    return min((washers / "train/good").iterdir())


def test_an_accepted_part_exits_0(run, model_path, good_photo):
    status, out, err = run("check", model_path, good_photo)
    assert (status, out.split()[0]) == (0, "accept")
    assert "1 checked: 1 accept" in err


def test_bad_files_are_errors_and_the_rest_is_checked(run, model_path, good_photo, tmp_path):
    jpeg = encode_photo(read_photo(good_photo), ".jpg")
    (tmp_path / "a cut.jpg").write_bytes(jpeg[: len(jpeg) // 2])
    (tmp_path / "b text.png").write_text("text")
    write_photo(tmp_path / "c black.png", np.zeros((400, 400), np.uint8))
    write_photo(tmp_path / "d blank.png", np.full((400, 400, 3), 255, np.uint8))
    shutil.copy(good_photo, tmp_path / "é good.PNG")
    status, out, _ = run("check", model_path, tmp_path, "--json")
    records = list(map(json.loads, out.splitlines()))
    assert status == 1
    assert [record["verdict"] for record in records] == ["error"] * 4 + ["accept"]
    assert all(set(record) == KEYS for record in records)
    assert all(r["reason"].startswith(r["part"]) and r["score"] is None for r in records[:4])


def test_overlays_among_the_photos_are_not_checked_next_time(run, model_path, good_photo, tmp_path):
    shutil.copy(good_photo, tmp_path / "a.png")
    for _ in range(2):
        status, out, _ = run("check", model_path, tmp_path, "--overlays", tmp_path)
        assert (status, len(out.splitlines())) == (0, 1)
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"a.png", "a.png.accept.jpg", "a.png.accept-2.jpg"}
    assert (tmp_path / "a.png").read_bytes() == good_photo.read_bytes()


def test_what_cannot_run_exits_2_with_one_line(run, model_path, good_photo, tmp_path):
    for args in [
        ("check", model_path, good_photo, tmp_path / "missing"),
        ("check", model_path, tmp_path),
        ("check", tmp_path / "missing.model", good_photo),
        ("check", good_photo, good_photo),
        ("check", model_path, good_photo, "--overlays", good_photo),
        ("evaluate", model_path, tmp_path),
        ("evaluate", model_path, good_photo.parent, "--report", model_path),
    ]:
        status, out, err = run(*args, "--json")
        assert (status, out, len(err.splitlines())) == (2, "", 1), args


def test_evaluate_gives_the_verdicts_of_check(run, model_path, washers, tmp_path):
    _, out, _ = run("check", model_path, washers / "test", "--json")
    checked = {r["part"]: r["verdict"] for r in map(json.loads, out.splitlines())}
    report = tmp_path / "report.html"
    status, out, err = run("evaluate", model_path, washers, "--json", "--report", report)
    records = list(map(json.loads, out.splitlines()))
    assert status == 0
    assert {record["part"]: record["verdict"] for record in records} == checked
    assert all(record["truth"] == record["part"].split("/")[-2] for record in records)
    defective = [record["verdict"] for record in records if record["truth"] != "good"]
    escapes = f"{defective.count('accept')} of {len(defective)}"
    assert f"Escapes        {escapes}," in err
    assert f"{escapes} defective parts accepted" in report.read_text()
