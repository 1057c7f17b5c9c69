import argparse

import numpy as np
import pytest

from inspection.cli.simulate import add_parser
from inspection.domain.errors import DataError
from inspection.sim.parts import DEFECTS, render_part
from inspection.storage.photos import read_photo
from inspection.workflows.simulate import part_seed


def run(command):
    parser = argparse.ArgumentParser()
    add_parser(parser.add_subparsers())
    args = parser.parse_args(command)
    return args.run(args)


def test_options_reach_the_photo_and_a_second_run_is_refused(tmp_path, capsys):
    options = "--good 1 --defective 2 --seed 5 --design 3 --elements 20 --size 300"
    command = ["simulate", "gear", "--out", str(tmp_path), *options.split()]
    assert run(command) == 0
    assert "1 good, 1 missing_tooth, 1 chipped_tooth" in capsys.readouterr().out
    part = render_part("gear", seed=part_seed(5, 0), design=3, elements=20, size_px=300)
    assert np.array_equal(read_photo(tmp_path / "good/gear_5_00000.png"), part.image)

    with pytest.raises(DataError, match=r"gear_5_00000\.png: is already there"):
        run(command)


def test_help_names_every_kind(capsys):
    with pytest.raises(SystemExit):
        run(["simulate", "--help"])
    text = capsys.readouterr().out
    assert [kind for kind in DEFECTS if kind not in text] == []
