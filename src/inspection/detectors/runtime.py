"""Run an ONNX network on OpenVINO."""

from __future__ import annotations

import sys
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

from numpy.typing import NDArray

from inspection.domain.errors import ModelError

_CONVERTER = "openvino.tools.ovc"


@cache
def _core() -> Any:
    # Importing openvino imports its model converter, which starts a telemetry client. Marking
    # the converter as absent for that one import is a case that openvino allows for.
    hidden = _CONVERTER not in sys.modules
    if hidden:
        sys.modules[_CONVERTER] = None  # type: ignore[assignment]
    try:
        import openvino
    finally:
        if hidden:
            del sys.modules[_CONVERTER]
    return openvino.Core()


class Network:
    """A compiled network for inputs of fixed shapes. Threads may share it."""

    def __init__(self, onnx: bytes, shapes: Sequence[Sequence[int]]) -> None:
        try:
            model = _core().read_model(onnx)
            model.reshape({index: list(shape) for index, shape in enumerate(shapes)})
            # Left alone, OpenVINO picks bfloat16 on CPUs that have it, and scores move.
            settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
            compiled = _core().compile_model(model, "CPU", settings)
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise ModelError(f"OpenVINO cannot run the model's network: {cause}") from error
        self.output_shapes = [tuple(output.shape) for output in compiled.outputs]
        self._request = compiled.create_infer_request()
        self._lock = threading.Lock()

    def __call__(self, *inputs: NDArray[Any]) -> tuple[NDArray[Any], ...]:
        with self._lock:
            return tuple(self._request.infer(list(inputs), share_inputs=True).to_tuple())
