"""A plugin that puts ONNX Runtime's CPU operators under test. It finds the release that fixed layer norm:

    echo '[{"op": "layer_norm", "x": [32, 256], "values": "shifted"}]' > case.json
    opwatch bisect --cases case.json --plugin examples/onnxruntime_kernels.py --backend onnxruntime \\
        --package onnxruntime --good 1.32.0 --bad 1.20.0 --with onnx
"""

from functools import cache
from typing import Any

import numpy as np
import onnxruntime
from onnx import helper

from opwatch import Backend, Unsupported

OPSET, IR_VERSION = 17, 8  # old enough for every release since 1.12

backend = Backend("onnxruntime", facts={"opset": OPSET})


@cache
def session_for(operator: str, inputs: tuple[str, ...], element: int, **attributes: Any) -> Any:
    """A model of one node. It is made in the first call, which is not timed."""
    *arguments, result = (helper.make_tensor_value_info(name, element, None) for name in (*inputs, "y"))
    graph = helper.make_graph([helper.make_node(operator, inputs, ["y"], **attributes)], operator, arguments, [result])
    model = helper.make_model(graph, ir_version=IR_VERSION, opset_imports=[helper.make_opsetid("", OPSET)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def run(operator: str, inputs: dict[str, Any], **attributes: Any) -> Any:
    if inputs["x"].dtype not in (np.float32, np.float16):
        raise Unsupported("only float32 and float16")
    element = helper.np_dtype_to_tensor_dtype(inputs["x"].dtype)
    return session_for(operator, tuple(inputs), element, **attributes).run(None, inputs)[0]


@backend.kernel("layer_norm")
def layer_norm(x: Any, weight: Any, bias: Any, *, eps: float) -> Any:
    if not x.shape[-1]:
        raise Unsupported("only rows with elements")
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


@backend.kernel("sigmoid")
def sigmoid(x: Any) -> Any:
    return run("Sigmoid", {"x": x})


@backend.kernel("tanh")
def tanh(x: Any) -> Any:
    return run("Tanh", {"x": x})


@backend.kernel("matmul")
def matmul(a: Any, b: Any) -> Any:
    return run("MatMul", {"x": a, "b": b})


@backend.kernel("conv2d")
def conv2d(x: Any, w: Any, *, stride: Any, padding: Any, padding_end: Any, dilation: Any, groups: int) -> Any:
    return run("Conv", {"x": x, "w": w}, strides=stride, pads=padding + padding_end, dilations=dilation, group=groups)


@backend.kernel("max_pool2d")
def max_pool2d(
    x: Any, *, kernel: Any, stride: Any, padding: Any, padding_end: Any, dilation: Any, ceil_mode: bool
) -> Any:
    window = {"kernel_shape": kernel, "strides": stride, "pads": padding + padding_end, "ceil_mode": int(ceil_mode)}
    return run("MaxPool", {"x": x}, **window, dilations=dilation)


@backend.kernel("avg_pool2d")
def avg_pool2d(
    x: Any, *, kernel: Any, stride: Any, padding: Any, padding_end: Any, ceil_mode: bool, count_include_pad: bool
) -> Any:
    window = {"kernel_shape": kernel, "strides": stride, "pads": padding + padding_end, "ceil_mode": int(ceil_mode)}
    return run("AveragePool", {"x": x}, **window, count_include_pad=int(count_include_pad))
