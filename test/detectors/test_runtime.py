import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from inspection.detectors.backbones import Backbone, weights_file
from inspection.detectors.export import quantise, to_onnx
from inspection.detectors.runtime import Network
from inspection.detectors.symmetry.fit import BACKBONE
from inspection.domain.errors import ModelError
from inspection.sim.parts import render_part


def python(code, **variables):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True
    )


def test_the_8_bit_network_follows_pytorch():
    picture = render_part("nut", seed=0, size_px=256).image[None]
    backbone = Backbone(BACKBONE, (2,))
    onnx = to_onnx(backbone, torch.from_numpy(picture), free_axis=2)
    expected = backbone(torch.from_numpy(picture))[0].detach().numpy()
    assert Network(onnx, [picture.shape])(picture)[0] == pytest.approx(expected, abs=1e-3)
    (found,) = Network(quantise(onnx, [picture]), [picture.shape])(picture)
    assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 0.9


def test_an_older_cpu_gives_the_same_scores(model_path, washers):
    code = (
        "import cv2, glob, inspection\n"
        f"model = inspection.load({str(model_path)!r})\n"
        f"for name in sorted(glob.glob({str(washers / 'test/good/*')!r})):\n"
        "    print(model.inspect(cv2.imread(name)).score)"
    )
    here, older = (
        list(map(float, python(code, **v).stdout.split()))
        for v in ({}, {"ONEDNN_MAX_CPU_ISA": "AVX2"})
    )
    assert len(here) == 6
    assert older == pytest.approx(here, abs=0.05)


def test_loading_a_model_starts_no_telemetry_client(model_path):
    code = f"import inspection, sys; inspection.load({str(model_path)!r}); print(*sys.modules)"
    modules = python(code).stdout.split()
    assert "openvino" in modules
    assert not [name for name in modules if "telemetry" in name]


def test_weights_can_come_from_a_folder(tmp_path, monkeypatch):
    real = weights_file(BACKBONE)
    monkeypatch.setenv("INSPECTION_WEIGHTS", str(tmp_path))
    with pytest.raises(ModelError, match="no such file"):
        Backbone(BACKBONE, (2,))
    (tmp_path / f"{BACKBONE}.safetensors").symlink_to(real)
    assert Backbone(BACKBONE, (2,)).channels == [128]


def test_without_a_hub_the_error_says_how_to_supply_weights(tmp_path):
    code = (
        "from inspection.detectors.backbones import weights_file; weights_file('resnet18.a1_in1k')"
    )
    error = python(
        code, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path), INSPECTION_WEIGHTS=""
    ).stderr
    assert "hub cannot be reached" in error
    assert "INSPECTION_WEIGHTS" in error
