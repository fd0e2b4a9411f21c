"""The stand-in itself. The other tests mean something only if it refuses what CUDA refuses."""

import tomllib

import cupy
import pytest
import torch

from opsuite.devices import open_device
from tests.stand_in_cuda.paths import ROOT


@pytest.mark.parametrize("arrays", ["torch", "cupy"])
def test_its_name_says_that_it_is_no_gpu(arrays):
    assert open_device(arrays).name == "Stand-in for an H100 (not a GPU)"


def test_it_runs_the_oldest_pytorch_that_we_allow():
    (requirement,) = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["torch"][
        :1
    ]
    assert torch.__version__.startswith(requirement.removeprefix("torch>=") + ".0+cu")


def test_pytorchs_own_checks_run():
    x = torch.ones(4, 4, device="cuda")
    with pytest.raises(RuntimeError, match="same device"):
        x + torch.ones(4, 4)
    with pytest.raises(NotImplementedError, match="addmm_cuda"):
        x.int() @ x.int()  # which the CPU can do


def test_an_operator_that_works_in_place_does_so_once():
    x = torch.ones(2, 2, device="cuda", dtype=torch.float16)
    x.addmm_(x.clone(), x.clone()).mul_(2).index_add_(0, torch.tensor([1], device="cuda"), torch.ones_like(x[:1]))
    assert x.tolist() == [[6, 6], [7, 7]]


def test_random_values_follow_the_cuda_generator():
    draws = [(torch.cuda.manual_seed(seed), torch.rand(2, device="cuda").tolist())[1] for seed in (1, 1, 2)]
    assert draws[0] == draws[1] != draws[2] != torch.rand(2, device="cuda").tolist()


def test_an_operator_without_a_formula_says_so():
    with pytest.raises(NotImplementedError, match=r"formulas\.py"):
        torch.batch_norm_stats(torch.ones(2, 3, device="cuda"), 1e-5)


@pytest.mark.parametrize(("grid", "block"), [((1, 1, 65536), (1,)), ((1, 65536), (1,)), ((1,), (32, 33))])
def test_a_launch_beyond_cudas_limits_fails(grid, block):
    kernel = cupy.RawKernel('extern "C" __global__ void idle() {}', "idle")
    kernel((1, 65535), (32, 32), ())
    with pytest.raises(cupy.cuda.driver.CUDADriverError, match="invalid configuration"):
        kernel(grid, block, ())


def test_memory_runs_out():
    with pytest.raises(torch.OutOfMemoryError):
        torch.empty(torch.cuda.mem_get_info()[0] + 2**30, dtype=torch.uint8, device="cuda")


def test_a_graph_computes_when_it_is_replayed_and_not_before():
    x, graph = torch.zeros(2, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        doubled = x.add_(1) * 2
    assert x.tolist() == [0, 0]
    graph.replay()
    graph.replay()
    assert doubled.tolist() == [4, 4]
