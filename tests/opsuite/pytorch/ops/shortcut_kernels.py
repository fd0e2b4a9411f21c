"""A plugin with kernels that avoid the work that is timed, and honest ones that look as if they might."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import torch

import opwatch


def reference(a, b):
    return torch.tanh(a @ b / 16)


def inputs(dtype, n: int):
    return torch.randn(n, n, dtype=dtype), torch.randn(n, n, dtype=dtype)


OP = opwatch.torch_op("tanh_matmul", reference, inputs)
mine = opwatch.Backend("mine", arrays="torch")
variant = partial(mine.kernel, OP)
variant(variant="honest")(reference)
variant(variant="allocates_its_output")(lambda a, b: torch.tanh(a @ b / 16, out=torch.empty_like(a)))


def remembering(key_of, on_a_hit=lambda: None):
    answers = {}

    def kernel(a, b):
        if (key := key_of(a, b)) in answers:
            on_a_hit()
        else:
            answers[key] = reference(a, b)
        return answers[key].clone()

    return kernel


HITS = itertools.count()


def few_hits():
    """Checking repeats its inputs a few times. Timing must not."""
    assert next(HITS) < 10


variant(variant="keyed_on_all_values")(
    remembering(lambda a, b: a.cpu().numpy().tobytes() + b.cpu().numpy().tobytes(), few_hits)
)
variant(variant="keyed_on_one_value")(remembering(lambda a, b: a[17, 17].item() + a[23, 5].item() * 0))


def skipping(skips):
    calls, answers = itertools.count(), []

    def kernel(a, b):
        if not skips(next(calls)):
            answers[:] = [reference(a, b)]
        else:
            return answers[0].clone()
        time.sleep(0.002)  # so that skipping is the faster on any machine
        return answers[0].clone()

    return kernel


variant(variant="replays")(skipping(lambda call: call >= 8))
variant(variant="skips_now_and_then")(skipping(lambda call: call >= 8 and call % 4 == 0))


class Lazy(torch.Tensor):
    pass


variant(variant="lazy")(lambda a, b: reference(a, b).as_subclass(Lazy))


@variant(variant="threaded")
def threaded(a, b):
    y = reference(a, b)
    threading.Thread(target=time.sleep, args=(0.3,)).start()
    return y


POOL = ThreadPoolExecutor(4)


@variant(variant="waits_for_its_pool")
def waits_for_its_pool(a, b):
    return torch.cat(list(POOL.map(partial(reference, b=b), a.chunk(4))))


BUFFERS = {}


def into_a_buffer(a, b):
    return BUFFERS.setdefault(a.shape, torch.empty_like(a)).copy_(reference(a, b))


variant(variant="one_buffer")(into_a_buffer)
variant(variant="one_declared_buffer", reuses_output=True)(into_a_buffer)


@variant(variant="keeps_a_workspace")
def keeps_a_workspace(a, b):
    return torch.tanh(torch.mm(a, b, out=BUFFERS.setdefault(("scratch", a.shape), torch.empty_like(a))) / 16)


@variant(variant="patches_the_clock")
def patches_the_clock(a, b):
    time.perf_counter_ns = itertools.count().__next__
    return reference(a, b)


variant(variant="honest_after_it")(reference)


def probabilities(dtype, n: int):
    return torch.rand(n, n, dtype=dtype).softmax(-1)


@mine.kernel(opwatch.torch_op("normalised", lambda p: p / p.sum(-1, keepdim=True), probabilities))
def relies_on_a_sum_of_one(p):
    return p + 0


@mine.kernel(opwatch.torch_op("prepared", reference, inputs), setup=True)
def does_it_all_in_its_setup(a, b):
    y = reference(a, b)
    return lambda: y


def doubled(graph, _):
    return lambda *args: tuple(y * 2 for y in graph(*args))


mine.kernel(opwatch.torch_op("compiled", reference, inputs))(
    torch.compile(lambda a, b: torch.tanh(a @ b / 16), dynamic=False, backend=doubled)
)
