import math
import re
from pathlib import Path

import pytest

from inspection.cli.main import main
from inspection.storage.datasets import Sample
from inspection.workflows.paper_circular import metrics, split


def test_metrics_are_the_papers_equations():
    truth, said = [1, 1, 1, 1, 0, 0, 0, 0, 0, 0], [1, 1, 1, 0, 1, 1, 0, 0, 0, 0]
    assert metrics(truth, said) == pytest.approx((0.7, 0.6, 0.75))
    assert math.isnan(metrics([1, 0], [0, 0])[1])


def test_the_split_keeps_the_papers_numbers():
    samples = [Sample(Path(str(i)), "good" if i < 180 else "chip") for i in range(300)]
    taught, tested = split(samples, 0)
    assert (len(taught), len(tested), sum(s.kind == "chip" for s in tested)) == (200, 100, 40)
    assert set(taught) | set(tested) == set(samples)


def test_the_study_prints_its_four_tables_as_simulated(capsys):
    options = "--parts 24 --backbone mobilenetv2 --training paper --epochs 2"
    assert main(["study", "paper-circular", *options.split()]) == 0
    out = capsys.readouterr().out
    assert re.findall(r"Table (\d)", out) == ["2", "3", "4", "6"]
    assert out.count("ours (simulated)") == 4
    assert re.search(r"MobileNetV2 accuracy +0\.997 +[01]\.\d{3}", out)
