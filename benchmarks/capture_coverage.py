"""The share of a model's operator time that `capture` turns into cases.

    pip install transformers
    python -m benchmarks.capture_coverage [--width 1024] [--dtype float32]

The models are Hugging Face's, with two layers, random weights and a small vocabulary. Their other sizes keep the
proportions of Llama 3 8B and Qwen3-30B-A3B to the hidden size, `--width`. They run on one CPU thread.

Operator time is the thread's CPU time inside each call that `capture` sees launch a kernel, the least of five runs.
A call is covered if its cases compute its outputs. Strides and work in place do not count against it.
"""

import argparse
import time
from collections import Counter
from functools import partial

import torch
import transformers
from torch.utils._python_dispatch import TorchDispatchMode

from opsuite.pytorch.capture.calls import Unmappable
from opsuite.pytorch.capture.mapping import map_call
from opsuite.pytorch.capture.recording import CallCounter

RUNS, VOCABULARY = 5, 8000


class Stopwatch(TorchDispatchMode):
    """Lies below the recorder, so that the recorder's own work is not timed."""

    seconds = 0.0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        start = time.thread_time()
        result = func(*args, **(kwargs or {}))
        self.seconds = time.thread_time() - start
        return result


class TimingRecorder(CallCounter):
    def __init__(self, stopwatch):
        super().__init__()
        self.stopwatch, self.times = stopwatch, Counter()

    def _describe(self, *call):
        seconds, described = self.stopwatch.seconds, super()._describe(*call)
        self.times[described] += seconds
        return described


def operator_times(step):
    runs = []
    for _ in range(RUNS):
        with torch.no_grad(), Stopwatch() as stopwatch, TimingRecorder(stopwatch) as recorder:
            step()
        runs.append(recorder.times)
    return {call: min(run[call] for run in runs) for call in runs[0]}


def is_covered(call):
    try:
        return map_call(call).is_whole
    except Unmappable:
        return False


def steps(width, dtype):
    shared = {"hidden_size": width, "num_hidden_layers": 2, "vocab_size": VOCABULARY, "pad_token_id": 0, "head_dim": 64}
    heads = width // 64
    dense = transformers.LlamaConfig(
        intermediate_size=width * 7 // 2, num_attention_heads=heads, num_key_value_heads=heads // 4, **shared
    )
    sparse = transformers.Qwen3MoeConfig(
        moe_intermediate_size=width * 3 // 8,
        num_experts=32,
        num_experts_per_tok=8,
        num_attention_heads=2 * heads,
        num_key_value_heads=heads // 4,
        **shared,
    )
    llama, qwen = (transformers.AutoModelForCausalLM.from_config(c, dtype=dtype).eval() for c in (dense, sparse))
    tokens = torch.randint(1, VOCABULARY, (2, 128))
    padding = torch.arange(128) >= torch.tensor([[40], [0]])
    return {
        "Llama with padding": partial(llama, tokens, attention_mask=padding.long()),
        "Llama generation": partial(llama.generate, tokens[:, :32], min_new_tokens=16, max_new_tokens=16),
        "Qwen3-MoE": partial(qwen, tokens),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--width", type=int, default=1024, help="a multiple of 256")
    parser.add_argument("--dtype", default="float32")
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    for name, step in steps(options.width, getattr(torch, options.dtype)).items():
        times, missed = operator_times(step), Counter()
        for call, seconds in times.items():
            missed[call.operator] += 0 if is_covered(call) else seconds / sum(times.values())
        largest = ", ".join(f"{operator} {share:.1%}" for operator, share in missed.most_common(4))
        print(f"{name}: {1 - missed.total():.1%} of {sum(times.values()) * 1e3:.0f} ms. Left out: {largest}")


if __name__ == "__main__":
    main()
