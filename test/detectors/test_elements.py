import numpy as np
import pytest
import torch

from inspection.detectors.elements.batches import Batches, Spot
from inspection.detectors.elements.network import ElementClassifier, training_of
from inspection.detectors.elements.score import MARGIN_PX, cut
from inspection.domain.recipe import ElementNetwork


def test_each_element_is_cut_with_its_neighbours_edges():
    pixels = np.repeat(np.arange(5, dtype=np.uint8), 24)[None, :, None].repeat(3, axis=2)
    pictures = cut(pixels, 5)
    assert pictures[0, 0, :, 0].tolist() == [4] * MARGIN_PX + [0] * 24 + [1] * MARGIN_PX
    assert pictures[:, 0, 20, 0].tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("row", "column"), [(3, 0), (60, 239), (116, 119)])
def test_batches_are_40_to_60_and_augmenting_never_loses_the_defect(row, column):
    sound = np.zeros((120, 240, 3), np.uint8)
    marked = sound.copy()
    marked[row, column] = 255
    batches = Batches(24, (48, 40), np.random.default_rng(0))
    pictures, flawed, kinds = batches.draw(
        50, [(1, [Spot(sound)])], [(1, [Spot(marked, row, column, 2)])]
    )
    assert flawed.sum() == 20
    assert (pictures.max(axis=(1, 2, 3)) > 100).tolist() == flawed.tolist() == (kinds == 2).tolist()
    assert len({picture.argmax() for picture in pictures[flawed]}) > 5


@pytest.mark.parametrize(
    ("backbone", "table_1"), [("mobilenetv2", (125, 1e-4, 32)), ("resnet50", (400, 5e-5, 64))]
)
def test_paper_training_is_the_whole_network_with_table_1(backbone, table_1):
    training = training_of(ElementNetwork(backbone=backbone, training="paper"))
    assert (training.epochs, training.learning_rate, training.batch) == table_1
    odds = ElementClassifier(training, 2)(torch.zeros((2, 64, 40, 3), dtype=torch.uint8))
    assert odds.shape == (2, 1, 3)
