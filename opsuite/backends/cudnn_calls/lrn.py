"""Local response normalisation across channels, through the C API."""

from collections.abc import Iterator

from opsuite.backends.cudnn_calls import c_api
from opsuite.backends.cudnn_calls.c_step import Descriptor, c_step, described, one_and_zero
from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.steps import as_plan
from opsuite.backends.cudnn_calls.views import as_image, saved_like
from opsuite.cases.problem import Problem
from opsuite.spec.plan import Plan


def _plans(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    lrn = _descriptor(problem), c_api.CUDNN_LRN_CROSS_CHANNEL_DIM1
    one, zero = one_and_zero(problem.dtype)
    # Only at four dimensions does cuDNN take every layout.
    x, *gradient, result = (as_image(tensor, max_rank=4) for tensor in (*problem.inputs, *problem.outputs))
    y = saved_like(result, "y") if gradient else result
    forward = c_step(gpu, "cudnnLRNCrossChannelForward", *lrn, one, *described(x), zero, *described(y))
    if gradient:
        arguments = *lrn, one, *described(y, *gradient, x), zero, *described(result)
        yield as_plan(gpu, problem, c_step(gpu, "cudnnLRNCrossChannelBackward", *arguments), ahead=[forward])
    else:
        yield as_plan(gpu, problem, forward)


def _descriptor(problem: Problem) -> Descriptor:
    size, alpha, beta, k = (problem.case.params[key] for key in ("size", "alpha", "beta", "k"))
    refuse_unless(problem.dtype.name != "bfloat16", "cuDNN has no LRN in bfloat16")
    refuse_unless(size <= c_api.CUDNN_LRN_MAX_N, f"cuDNN's LRN takes a size of at most {c_api.CUDNN_LRN_MAX_N}")
    refuse_unless(beta >= c_api.CUDNN_LRN_MIN_BETA, f"cuDNN's LRN takes a beta of at least {c_api.CUDNN_LRN_MIN_BETA}")
    refuse_unless(k >= c_api.CUDNN_LRN_MIN_K, f"cuDNN's LRN takes a k of at least {c_api.CUDNN_LRN_MIN_K}")
    return Descriptor("LRN", "cudnnSetLRNDescriptor", size, alpha, beta, k)


PLANNERS = {"lrn": _plans, "lrn.backward": _plans}
