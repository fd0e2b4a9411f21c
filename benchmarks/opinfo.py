"""`assert_correct` on the samples with which PyTorch tests its own operators. It needs the `expecttest` package.

python -m benchmarks.opinfo [--samples N] [--gradients] [--dtype DTYPE] [--device DEVICE] [NAME]...

Each operator is the reference. The same operator in float64 must pass, and a result that is 1% too large must fail.
"""

import argparse
import sys
import time
import warnings
from collections import Counter, defaultdict
from itertools import islice

import torch
from torch.utils._pytree import tree_leaves, tree_map

import opwatch
from opsuite.errors import ReferenceFailed

WRONG = ("false alarm", "missed", "crashed")
NOISE = 1e-14  # float64 leaves this much of an answer that is really zero, in which no error can show
UNWRITTEN = {"empty", "empty_like", "empty_permuted", "empty_strided", "new_empty", "new_empty_strided"}


def is_float(leaf) -> bool:
    return torch.is_tensor(leaf) and (leaf.is_floating_point() or leaf.is_complex())


def in_float64(leaf, dtype):
    if torch.is_tensor(leaf):
        wide = {dtype: torch.float64, torch.complex64: torch.complex128}.get(leaf.dtype, leaf.dtype)
        return leaf.detach().to(wide)
    return torch.float64 if leaf is dtype else leaf


def function_of(op, gradients: bool):
    """The operator's results as a list of tensors, or the gradients of a fixed mixture of them."""

    def forward(x, args, kwargs):
        # Some operators write to their arguments, as batch norm does to its running statistics.
        args, kwargs = tree_map(lambda leaf: leaf.clone() if is_float(leaf) else leaf, (args, kwargs))
        return [leaf for leaf in tree_leaves(op(x, *args, **kwargs)) if torch.is_tensor(leaf)]

    def backward(*given):
        given = tree_map(lambda leaf: leaf.detach().requires_grad_() if is_float(leaf) else leaf, given)
        with torch.enable_grad():
            outputs = [output for output in forward(*given) if output.requires_grad and not output.is_complex()]
            # Multiples of 1/64, which every dtype holds.
            incoming = [(torch.arange(o.numel()) * 37 % 127 - 62).view(o.shape).to(o) / 64 for o in outputs]
            leaves = list(filter(is_float, tree_leaves(given)))
            found = torch.autograd.grad(outputs, leaves, incoming, allow_unused=True)
        return [gradient for gradient in found if gradient is not None]

    return backward if gradients else forward


def passes(kernel, reference, given) -> bool:
    try:
        opwatch.assert_correct(kernel, reference, *given)
    except AssertionError:
        return False
    return True


def judge(reference, given, dtype) -> tuple[str, str] | None:
    """The outcome and its reason, or None where the sample cannot show an error or has no float64 solution."""
    error = 0.01 if dtype == torch.float32 else 0.1

    def exact(*given):
        results = reference(*tree_map(lambda leaf: in_float64(leaf, dtype), given))
        return [result.to(own.dtype) for result, own in zip(results, native, strict=True)]

    def faulty(*given):
        return [result * (1 + error) if is_float(result) else result for result in reference(*given)]

    try:
        native = reference(*given)
        if any(result.layout != torch.strided for result in native):
            return "refused", "a sparse result"
        shows = any((result.isfinite() & (result.abs() > NOISE)).any() for result in exact(*given) if is_float(result))
    except Exception:  # PyTorch cannot run it here, in one dtype or the other
        return None
    if not shows or not any(map(torch.is_tensor, tree_leaves(given))):
        return None
    try:
        if not passes(exact, reference, given):
            return "false alarm", ""
        return ("missed" if passes(faulty, reference, given) else "right"), ""
    except Exception as failure:
        sparse = any(leaf.layout != torch.strided for leaf in tree_leaves(given) if torch.is_tensor(leaf))
        refused = isinstance(failure, ReferenceFailed) or (sparse and isinstance(failure, TypeError))
        return "refused" if refused else "crashed", f"{type(failure).__name__}: {str(failure)[:110]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="only operators whose names contain one of these")
    parser.add_argument("--samples", type=int, default=2, help="the first so many of each operator")
    parser.add_argument("--gradients", action="store_true", help="judge the gradients instead of the results")
    parser.add_argument("--dtype", default="float32", help="in 16 bits, the error to catch is 10%%")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with torch.backends.__allow_nonbracketed_mutation():  # or the import forbids changes to PyTorch's settings
        from torch.testing._internal.common_methods_invocations import op_db

    dtype, started = getattr(torch, options.dtype), time.process_time()
    outcomes, reasons = Counter(), defaultdict(Counter)
    for op in op_db:
        chosen = not options.names or any(name in op.full_name for name in options.names)
        if not chosen or op.name in UNWRITTEN or not {dtype, torch.float64} <= op.supported_dtypes(options.device):
            continue
        torch.manual_seed(0)
        for sample in islice(op.sample_inputs(options.device, dtype), options.samples):
            given = sample.input, sample.args, sample.kwargs
            if verdict := judge(function_of(op, options.gradients), given, dtype):
                outcomes[verdict[0]] += 1
                if verdict[0] != "right":
                    reasons[verdict][op.full_name] += 1
    for (outcome, reason), names in sorted(reasons.items()):
        print(f"{outcome}: {reason}\n    {', '.join(f'{name} ({count})' for name, count in names.items())}")
    total = sum(outcomes.values())
    print(f"{total} samples on PyTorch {torch.__version__}, in {time.process_time() - started:.0f} s of CPU time:")
    print(", ".join(f"{count} {outcome} ({count / total:.1%})" for outcome, count in outcomes.most_common()))
    return int(any(outcomes[outcome] for outcome in WRONG))


if __name__ == "__main__":
    sys.exit(main())
