import json

import pytest

from inspection.benchmarks import measure
from inspection.benchmarks.bench import Bench
from inspection.cli.main import main
from inspection.domain.errors import InspectionError


def test_a_row_runs_on_simulated_parts_and_says_so(monkeypatch, capfd):
    monkeypatch.delenv("INSPECTION_DATA", raising=False)
    assert main(["benchmark", "unwrap", "--quick", "--json"]) == 0
    out, err = capfd.readouterr()
    row = json.loads(out)
    assert (row["name"], row["data"]) == ("unwrap", "simulated")
    assert min(row["ours_s"], row["baseline_s"], row["peak_mb"]) > 0
    assert "simulated" in err


def test_a_row_that_fails_does_not_stop_the_next(monkeypatch, capfd, tmp_path):
    (tmp_path / "washer").mkdir()
    monkeypatch.setenv("INSPECTION_DATA", str(tmp_path))
    assert main(["benchmark", "unwrap", "startup", "--json"]) == 2
    rows = list(map(json.loads, capfd.readouterr().out.splitlines()))
    assert [(row["name"], row["ours_s"]) for row in rows] == [("unwrap", None), ("startup", None)]
    assert all("no such folder" in row["error"] for row in rows)


def test_an_unknown_name_lists_the_known_ones(capfd):
    assert main(["benchmark", "speed"]) == 2
    assert "choose from verdict, teach" in capfd.readouterr().err


def test_sides_take_turns_and_warming_up_is_not_counted(monkeypatch):
    clock, calls = [0.0], []
    monkeypatch.setattr(measure, "perf_counter", lambda: clock[0])

    def side(name, cost):
        def call(item):
            clock[0] += cost * item + (0 if calls[-1:] == [name] else 1000)
            calls.append(name)

        return call

    assert measure.interleaved_medians([side("a", 1), side("b", 5)], [1, 2, 9], 2) == [2, 10]
    assert "".join(calls) == "aaaabbbbaaaabbbb"


def test_a_command_that_fails_is_not_timed(tmp_path):
    with pytest.raises(InspectionError, match="missing: no such file"):
        measure.run_command("check", tmp_path / "a.model", tmp_path / "missing")


def test_a_long_run_goes_round_the_photos(tmp_path):
    photos = [tmp_path / "a.png", tmp_path / "b.JPG"]
    folder = Bench(tmp_path, None).folder_of(photos, 3)
    assert [link.readlink() for link in sorted(folder.iterdir())] == [*photos, photos[0]]
