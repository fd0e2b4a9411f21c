"""`assert_correct` on flash-linear-attention's Triton kernels, forward and backward, against fla's own references.

python -m benchmarks.fla_kernels CLONE [NAME]... [--dtype DTYPE] [--length N] [--size N] [--seeds N] [--slow-gates]

CLONE is a clone of github.com/fla-org/flash-linear-attention. This needs Triton and einops, and runs on a GPU if there
is one, and otherwise under Triton's interpreter. Each kernel must pass, and each of its mutants must fail.
"""

import argparse
import os
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import torch
import torch.nn.functional as F

import opwatch
from opsuite.errors import ReferenceFailed

HEADS, CHUNK = 2, 64


@dataclass(frozen=True)
class Kernel:
    module: str
    reference: str
    inputs: tuple[str, ...]
    reorders: bool = True  # so that it declares `intermediates`
    heads_first: bool = False  # in its reference
    keywords: tuple[str, ...] | None = None  # the reference's names for the inputs, where it orders them otherwise


KERNELS = {
    "chunk_gla": Kernel("gla", "naive_recurrent_gla", ("q", "k", "v", "gates")),
    "fused_recurrent_gla": Kernel("gla", "naive_recurrent_gla", ("q", "k", "v", "gates"), reorders=False),
    "chunk_simple_gla": Kernel("simple_gla", "naive_recurrent_simple_gla", ("q", "k", "v", "gate")),
    "chunk_delta_rule": Kernel("delta_rule", "delta_rule_recurrence", ("q", "unit_k", "v", "beta"), heads_first=True),
    "chunk_gated_delta_rule": Kernel(
        "gated_delta_rule",
        "naive_recurrent_gated_delta_rule",
        ("q", "unit_k", "v", "gate", "beta"),
        keywords=("q", "k", "v", "g", "beta"),
    ),
    "chunk_kda": Kernel("kda", "naive_recurrent_kda", ("q", "unit_k", "v", "gates", "beta")),
}


def draw(names: tuple[str, ...], length: int, size: int, slow_gates: bool) -> list[torch.Tensor]:
    q, k, v, gates = torch.randn(4, 1, length, HEADS, size)
    gates = F.logsigmoid(gates) / (16 if slow_gates else 1)
    tensors = {"q": q, "k": k, "unit_k": F.normalize(k, dim=-1), "v": v, "gates": gates, "gate": gates[..., 0]}
    tensors["beta"] = torch.randn(1, length, HEADS).sigmoid()
    return [tensors[name].contiguous() for name in names]


def load(name: str) -> tuple[Callable, Callable]:
    """The kernel and its reference, as functions that give the output and the final state."""
    described = KERNELS[name]
    fast = getattr(import_module(f"fla.ops.{described.module}"), name)
    naive = getattr(import_module(f"fla.ops.{described.module}.naive"), described.reference)

    def kernel(*inputs):
        return fast(*inputs, output_final_state=True)

    def reference(*inputs):
        if described.keywords:
            output, state = naive(**dict(zip(described.keywords, inputs, strict=True)), output_final_state=True)
        elif described.heads_first:
            output, state = naive(*(tensor.transpose(1, 2) for tensor in inputs), output_final_state=True)
            output = output.transpose(1, 2)
        else:
            output, state = naive(*inputs, output_final_state=True)
        return output.to(inputs[0].dtype), state

    return kernel, reference


def with_large_gradient(kernel: Callable, position: int) -> Callable:
    """A mutant whose gradient for one input is 10% too large."""

    def mutant(*inputs):
        views = [tensor.view_as(tensor) for tensor in inputs]
        if views[position].requires_grad:
            views[position].register_hook(lambda gradient: gradient * 1.1)
        return kernel(*views)

    return mutant


def forgetting(kernel: Callable) -> Callable:
    """A mutant that does not carry its state out of the first chunk."""

    def mutant(*inputs):
        first, _ = kernel(*(tensor[:, :CHUNK].contiguous() for tensor in inputs))
        rest, state = kernel(*(tensor[:, CHUNK:].contiguous() for tensor in inputs))
        return torch.cat([first, rest], 1), state

    return mutant


def verdict(kernel: Callable, reference: Callable, tensors: list[torch.Tensor], intermediates) -> tuple[str, str]:
    try:
        opwatch.assert_correct(kernel, reference, *tensors, backward=True, intermediates=intermediates)
    except AssertionError as failure:
        return "fails" if "wrong_value" in str(failure) else "fails for another reason", str(failure)
    except ReferenceFailed as failure:
        return "undecided", str(failure)
    return "passes", ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone")
    parser.add_argument("names", nargs="*", help=f"of {', '.join(KERNELS)}; by default all")
    parser.add_argument("--dtype", default="bfloat16", choices=("bfloat16", "float16", "float32"))
    parser.add_argument("--length", type=int, default=100, help=f"of the sequence; more than {CHUNK}")
    parser.add_argument("--size", type=int, default=32, help="of a head")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--slow-gates", action="store_true", help="make the state decay 16 times as slowly")
    parser.add_argument("--each-gradient", action="store_true", help="try a 10%% error in each, not only in the last")
    options = parser.parse_args()
    device, dtype = "cuda" if torch.cuda.is_available() else "cpu", getattr(torch, options.dtype)
    warnings.simplefilter("ignore")
    sys.path.insert(0, options.clone)
    if device == "cpu":
        os.environ["TRITON_INTERPRET"] = "1"
    from benchmarks import triton_interpreter

    if device == "cpu":
        triton_interpreter.complete()
    else:
        triton_interpreter.use_first_configuration()  # tuning would compile each kernel dozens of times
    counts = Counter()
    for name in options.names or KERNELS:
        kernel, reference = load(name)
        # On a GPU, Triton multiplies float32 blocks in TF32, which is coarser than float16.
        intermediates = (dtype if dtype == torch.bfloat16 else "tf32") if KERNELS[name].reorders else None
        trials = {"as it is": kernel, "forgetting its state": forgetting(kernel)}
        for position, each in list(enumerate(KERNELS[name].inputs))[0 if options.each_gradient else -1 :]:
            trials[f"with 10% too much in d{each}"] = with_large_gradient(kernel, position)
        for seed in range(options.seeds):
            torch.manual_seed(seed)
            inputs = draw(KERNELS[name].inputs, options.length, options.size, options.slow_gates)
            tensors = [tensor.to(device, dtype) for tensor in inputs]
            for trial, function in trials.items():
                started, expected = time.perf_counter(), "passes" if trial == "as it is" else "fails"
                outcome, reason = verdict(function, reference, tensors, intermediates)
                counts[expected, outcome] += 1
                note = "" if outcome == expected else f"  WRONG {reason}"
                print(f"{name} {trial} {outcome} ({time.perf_counter() - started:.0f} s){note}", flush=True)
    place = torch.cuda.get_device_name() if device == "cuda" else "Triton's interpreter"
    for kind, expected in (("kernels pass", "passes"), ("mutants fail", "fails")):
        total = sum(count for (wanted, _), count in counts.items() if wanted == expected)
        print(f"{counts[expected, expected]} of {total} {kind}, in {options.dtype} on {place}")
    return int(any(wanted != outcome for wanted, outcome in +counts))


if __name__ == "__main__":
    sys.exit(main())
