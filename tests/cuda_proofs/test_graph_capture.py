"""The order of the calls that capture a graph, on stand-ins that take only what the installed libraries have."""

from unittest.mock import MagicMock, create_autospec

import pytest

from opsuite.errors import Unsupported


@pytest.fixture
def on_cupy(cupy, monkeypatch):
    from opsuite.timing import cupy_stream

    side, log = create_autospec(cupy.cuda.Stream, instance=True), MagicMock()
    side.__exit__.return_value = None
    side.end_capture.return_value = create_autospec(cupy.cuda.Graph, instance=True)
    log.attach_mock(side.begin_capture, "begin")
    log.attach_mock(side.end_capture, "end")
    monkeypatch.setattr(cupy.cuda.runtime, "deviceSynchronize", log.synchronize)
    stream = object.__new__(cupy_stream.CupyStream)
    stream._capture_stream = side
    return stream, log, side.end_capture.return_value.launch


@pytest.fixture
def on_torch(monkeypatch):
    torch = pytest.importorskip("torch")
    from opsuite.timing import torch_stream

    graph, log = create_autospec(torch.cuda.CUDAGraph, instance=True), MagicMock()
    log.attach_mock(graph.capture_begin, "begin")
    log.attach_mock(graph.capture_end, "end")
    monkeypatch.setattr(torch.cuda, "CUDAGraph", lambda: graph)
    monkeypatch.setattr(torch.cuda, "synchronize", log.synchronize)
    stream = object.__new__(torch_stream.TorchStream)
    stream._capture_stream = None  # for which `torch.cuda.stream` does nothing
    return stream, log, graph.replay


def names(log):
    return [name for name, *_ in log.mock_calls]


@pytest.mark.parametrize("library", ["on_cupy", "on_torch"])
def test_the_work_is_warmed_up_and_then_captured(request, library):
    stream, log, launch = request.getfixturevalue(library)
    log.work.side_effect = ["warm", "captured"]
    returned, replay = stream.capture(log.work)
    assert (returned, names(log)) == ("captured", ["synchronize", "work", "synchronize", "begin", "work", "end"])
    replay()
    launch.assert_called_once_with()


@pytest.mark.parametrize("library", ["on_cupy", "on_torch"])
def test_a_failed_capture_is_ended_and_keeps_the_kernels_own_error(request, cupy, library):
    stream, log, _ = request.getfixturevalue(library)
    log.work.side_effect = [None, ValueError("the kernel's")]
    log.end.side_effect = cupy.cuda.runtime.CUDARuntimeError(901)
    with pytest.raises(ValueError, match="the kernel's"):
        stream.capture(log.work)
    assert names(log)[-1] == "end"


def test_a_cupy_graph_allocates_from_a_pool_of_its_own(cupy, on_cupy):
    allocator, _ = on_cupy[0].capture(cupy.cuda.get_allocator)
    assert allocator.__self__ is not cupy.get_default_memory_pool()
    assert cupy.cuda.get_allocator().__self__ is cupy.get_default_memory_pool()


def test_cupys_refusal_to_capture_cublas_is_not_the_kernels_fault(on_cupy):
    stream, log, _ = on_cupy
    refusal = NotImplementedError("calling cuBLAS API during stream capture is currently unsupported")
    log.work.side_effect = [None, refusal]
    with pytest.raises(Unsupported, match="cuBLAS"):
        stream.capture(log.work)
