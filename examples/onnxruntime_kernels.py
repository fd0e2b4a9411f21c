"""A plugin that puts ONNX Runtime's CPU operators under test. It finds the release that fixed layer norm:

    echo '[{"op": "layer_norm", "x": [32, 256], "values": "shifted"}]' > case.json
    opwatch bisect --cases case.json --plugin examples/onnxruntime_kernels.py --backend onnxruntime \\
        --package onnxruntime --good 1.32.0 --bad 1.20.0 --with onnx
"""

from functools import cache
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper

from opsuite import Backend, Unsupported

OPSET, IR_VERSION = 17, 8  # old enough for every release since 1.12

backend = Backend("onnxruntime", facts={"opset": OPSET})


@cache
def session_for(operator: str, inputs: tuple[str, ...], **attributes: Any) -> Any:
    """A model of one node. It is made in the first call, which is not timed."""
    *arguments, result = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in (*inputs, "y"))
    graph = helper.make_graph([helper.make_node(operator, inputs, ["y"], **attributes)], operator, arguments, [result])
    model = helper.make_model(graph, ir_version=IR_VERSION, opset_imports=[helper.make_opsetid("", OPSET)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def run(operator: str, inputs: dict[str, Any], **attributes: Any) -> Any:
    if inputs["x"].dtype != np.float32:
        raise Unsupported("only float32")
    return session_for(operator, tuple(inputs), **attributes).run(None, inputs)[0]


@backend.kernel("layer_norm")
def layer_norm(x: Any, weight: Any, bias: Any, *, eps: float) -> Any:
    return run("LayerNormalization", {"x": x, "weight": weight, "bias": bias}, epsilon=eps)


@backend.kernel("softmax")
def softmax(x: Any, *, axis: int) -> Any:
    return run("Softmax", {"x": x}, axis=axis)


@backend.kernel("log_softmax")
def log_softmax(x: Any, *, axis: int) -> Any:
    return run("LogSoftmax", {"x": x}, axis=axis)


@backend.kernel("relu")
def relu(x: Any) -> Any:
    return run("Relu", {"x": x})
