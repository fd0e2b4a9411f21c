"""Running a reference while an estimate is carried through each ATen operator that it calls."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any, Literal
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import _disable_current_modes

from opsuite.devices.torch_allocations import LightDispatchMode
from opsuite.errors import ReferenceFailed
from opsuite.pytorch.tracing import pointwise, ranking, reductions, stable, windows
from opsuite.pytorch.tracing.backward import BackwardState, running
from opsuite.pytorch.tracing.choices import Decisions
from opsuite.pytorch.tracing.decompositions import DECOMPOSITIONS, attention, complex_arithmetic
from opsuite.pytorch.tracing.estimate import UNKNOWN, Estimate, discrete, finite, quantised
from opsuite.pytorch.tracing.moves import MOVES, SELECTORS, move
from opsuite.pytorch.tracing.precision import Precision
from opsuite.pytorch.tracing.shadows import Shadows
from opsuite.pytorch.tracing.step import Operator, Rule, Scalars, TracedStep, name_of, named, settle, tensors_in

FILLING = {"full", "full_like", "new_full", "scalar_tensor"}
COUNTING = {"histc", "_unique2", "unique_consecutive", "mode"}
ARITHMETIC = {"add", "sub", "mul", "div", "sum", "mean", "mm", "bmm"}  # each adds an error of its own
RANKING = {"topk", "sort", "argmax", "argmin", "max", "min"}
# Kernels compute these by their formulas, whose cancellations a rule for one function would not see.
FORMULAS = {"gelu", "lerp", "addcmul", "addcdiv", "mish", "elu", "hardswish", "hardsigmoid"}


class Trace(LightDispatchMode):
    """Carries an estimate through each operator. PyTorch still runs it, for its dtype, shape, strides and aliasing."""

    def __init__(self, precision: Precision, choices: Decisions, noise: torch.Generator | None = None) -> None:
        """With `noise`, each step's error is added to its value with a random sign, instead of being carried."""
        super().__init__()
        self._noise = noise
        self.smooth = True  # no rounding to a step and no comparison could have gone either way
        self.settles_at_once = False  # an uncertain integer gets a run for each value, instead of a range
        self.steps = 0
        self.elements = 0  # that the steps read and wrote
        self.precision = precision
        self.choices = choices
        self.shadows = Shadows()
        self.scalars = Scalars()
        self.backward = BackwardState()
        self.rankings = ranking.Rankings()
        # PyTorch computes a matrix's vectors even where only its values are wanted, so only their use is refused.
        self._ambiguous: WeakKeyDictionary[torch.UntypedStorage, Operator] = WeakKeyDictionary()

    def estimate(self, tensor: Tensor) -> Estimate | None:
        """The tensor's estimate, or None if it is exact."""
        self._use(tensor)
        self.fill(tensor)
        return self.shadows.read(tensor) if self.shadows.inexact(tensor) else None

    def foresee(self, elements: int) -> None:
        """A hook for `SlicedTrace`: a tensor of this size is about to be made."""

    def fill(self, tensor: Tensor) -> None:
        """A hook for `SlicedTrace`: the tensor's values are about to be read."""

    def total_size(self, tensor: Tensor) -> float:
        return float(finite(tensor.abs()).sum(dtype=torch.float64))

    def derived(self, step: TracedStep, names: Sequence[str], derive: Callable[[TracedStep], Estimate]) -> Tensor:
        """A copy of the first of these arguments, with an estimate that is derived from them element by element."""
        for name in names:
            self.fill(step.arguments[name])
        estimate = derive(step)
        copy = torch.empty_like(step.arguments[names[0]]).copy_(estimate.value)
        self.shadows.write(copy, estimate)
        return copy

    def __torch_dispatch__(self, operator: Operator, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if _is_composite(operator):
            with self:
                return operator.decompose(*args, **kwargs)
        if _is_view(operator):
            return operator(*args, **kwargs)
        arguments = named(operator, args, kwargs)
        tensors = list(tensors_in(arguments.values()))
        for tensor in tensors:
            self._use(tensor)
        step = TracedStep(operator, arguments, self.precision, self.shadows, self.scalars, self.choices, running())
        if (saved := self.backward.with_saved_output(step, self.derived)) is not step:
            step, tensors = saved, list(tensors_in(saved.arguments.values()))
            args, kwargs = step.call(lambda *args, **kwargs: (args, kwargs), step.arguments)
        result = self._apply(step, tensors)
        self.steps += 1
        result = self._decomposed(operator, args, kwargs) if result is NotImplemented else result
        results = list(tensors_in([result]))
        self.elements += sum(tensor.numel() for tensor in (*tensors, *results))
        self.backward.watch(step, tensors, results, self.total_size)
        self.rankings.watch(step, tensors, result)
        return result

    def _apply(self, step: TracedStep, tensors: list[Tensor]) -> Any:
        name, arguments = step.name, step.arguments
        inexact = any(map(self.shadows.inexact, tensors))
        accumulates = name in ("index_add", "scatter_add") or arguments.get("accumulate")
        if is_random(step.operator):
            raise ReferenceFailed(f"the reference draws random numbers with {step.operator}; pass them as an input")
        if name == "_local_scalar_dense":
            return self.numbers(arguments["self"].view(())) if inexact else step.run()
        if name == "copy":
            return self._copy(step)
        if takes_only_shapes(step.operator) or not tensors or name == "lift_fresh":
            return self._created(step)
        if name in MOVES and not (accumulates or "reduce" in arguments or written_out(step.operator)):
            return move(step)
        if step.operator._schema.is_mutable:
            return self._in_place(step)
        if stable.applies(step):
            return self._stable(step)
        imaginary = isinstance(arguments.get("other"), complex) or any(tensor.is_complex() for tensor in tensors)
        if imaginary and name != "_to_copy":
            with self:
                return complex_arithmetic(name, arguments)
        if name in DECOMPOSITIONS:
            with self:
                if (result := DECOMPOSITIONS[name](arguments)) is not NotImplemented:
                    return result
        if accumulates:
            for tensor in tensors_in(arguments[name] for name in SELECTORS & set(arguments)):
                step.settle(tensor)
        if name in RANKING and "other" not in arguments:
            return self._ranked(step)
        returned = step.run()
        results = list(tensors_in([returned]))
        whole = all(discrete(result.dtype) for result in results)
        # Integer arithmetic and comparisons of exact numbers are exact.
        if ((whole or name in COUNTING) and not inexact) or not any(result.numel() for result in results):
            return returned
        step = replace(step, result=results[0])
        rule = reductions.scattered if accumulates else self._rule(step, tensors)
        if rule is not None:
            self._finish(step, rule)
            if self.settles_at_once:
                step.settle(step.result)
            return returned
        if whole and step.operator not in decomposition_table:
            # Such as `nonzero` or `bincount`, which need definite operands.
            for tensor in tensors:
                step.settle(tensor)
            return step.run()
        return NotImplemented

    def _rule(self, step: TracedStep, tensors: list[Tensor]) -> Rule | None:
        name = step.name
        if name == "_to_copy":
            return lambda step: self._cast(step.arguments["self"], step.result)
        if torch.Tag.pointwise not in step.operator.tags:
            return reductions.RULES.get(name) or windows.RULES.get(name) or pointwise.RULES.get(name)
        if discrete(step.dtype) and (name not in pointwise.RULES or all(discrete(each.dtype) for each in tensors)):
            return pointwise.corners
        if name in FORMULAS or name.endswith("_backward"):
            return None if step.operator in decomposition_table else pointwise.function
        return pointwise.RULES.get(name, pointwise.function)

    def _finish(self, step: TracedStep, rule: Rule) -> None:
        if self._noise and step.name in ARITHMETIC and not discrete(step.dtype):
            step = replace(step, values_only=True)
        self.shadows.attach(step.result, self._kept(rule(step), step.name, step.dtype))
        self.precision = self.precision.after(step.dtype)
        if shadow := self.shadows.of(step.result):
            shadow.product = reductions.product_behind(step)

    def _stable(self, step: TracedStep) -> Any:
        returned = step.run()
        results = list(tensors_in([returned]))
        if any(result.numel() for result in results):
            estimates = stable.estimates(replace(step, result=results[0]), results)
            for result, estimate in zip(results, estimates, strict=True):
                if estimate is not None:
                    self.shadows.attach(result, self._kept(estimate, step.name, result.dtype))
            for position in stable.OPERATORS[step.name].ambiguous:
                self._ambiguous[results[position].untyped_storage()] = step.operator
        return returned

    def _kept(self, estimate: Estimate, name: str, dtype: torch.dtype) -> Estimate:
        if estimate.exact or dtype.is_complex:
            return estimate
        if self._noise and not quantised(dtype) and name not in pointwise.STEPPED:
            return estimate.sampled(self._noise)
        estimate = estimate.tightened()
        if quantised(dtype) or name in pointwise.STEPPED:
            self.smooth = self.smooth and not estimate.error.any()
        return estimate.sampled(self._noise) if self._noise and not quantised(dtype) else estimate

    def _decomposed(self, operator: Operator, args: Any, kwargs: Any) -> Any:
        # The decompositions use `prims` operators, which each come with a version in ATen's.
        decomposition = decomposition_table.get(operator) or getattr(operator, "impl_aten", None)
        if decomposition is not None:
            with self:
                if (result := decomposition(*args, **kwargs)) is not NotImplemented:
                    return result
        raise ReferenceFailed(
            f"no error bound is known for {operator}; write that step with other operators, or give a tolerance"
        )

    def _created(self, step: TracedStep) -> Any:
        result = step.run()
        if "empty" in step.name and result.numel():
            unknown = Estimate(result.new_zeros((), dtype=torch.float64))
            self.shadows.write(result.zero_(), unknown.loosened(torch.full_like(unknown.value, UNKNOWN)))
        elif self.scalars.errors and step.name in ("lift_fresh", *FILLING) and result.is_floating_point():
            value = result.to(torch.float64, copy=True)
            numbers, places = value.unique(return_inverse=True)
            errors = value.new_tensor([self.scalars.error(number) for number in numbers.tolist()])[places]
            if errors.any():
                self.shadows.attach(
                    result, pointwise.cast(Estimate(value, errors, errors), torch.float64, result.dtype)
                )
        return result

    def _cast(self, source: Tensor, target: Tensor) -> Estimate:
        if source.is_complex() or target.is_complex():
            wide = torch.complex128 if target.is_complex() else torch.float64
            return self.shadows.read(source).moved(lambda part: part.to(target.device, wide, copy=True))
        if not self.shadows.inexact(source) and (source.dtype == target.dtype or discrete(target.dtype)):
            return Estimate(target)
        estimate = pointwise.cast(self.shadows.read(source), source.dtype, target.dtype)
        return estimate.moved(lambda part: part.to(target.device))

    def _copy(self, step: TracedStep) -> Tensor:
        target = step.arguments["self"]
        estimate = self._cast(step.arguments["src"], target)
        self.precision = self.precision.after(target.dtype)
        if estimate.exact:
            step.run()
            if self.shadows.of(target):
                self.shadows.write(target, Estimate(target))
        else:
            self.shadows.write(target, self._kept(estimate, step.name, target.dtype))
            step.run()
        return target

    def _in_place(self, step: TracedStep) -> Any:
        """Trace an in-place or `out=` operator as its functional form, followed by a copy."""
        operator, arguments = step.operator, dict(step.arguments)
        outs = written_out(operator)
        if not outs and ("self" not in arguments or step.name == operator.overloadpacket.__name__):
            return NotImplemented
        targets = [arguments.pop(name) for name in outs] or [arguments["self"]]
        functional = getattr(getattr(torch.ops, operator.namespace), step.name, None)
        if functional is None:
            return NotImplemented
        with self:
            results = list(tensors_in([step.call(functional, arguments)]))
            for target, result in zip(targets, results, strict=True):
                (target if target.shape == result.shape else target.resize_(result.shape)).copy_(result)
        return targets[0] if len(targets) == 1 else tuple(targets)

    def _ranked(self, step: TracedStep) -> Any:
        source = step.arguments["self"]
        finds_first = ranking.finds_first(step)
        if finds_first:
            step.settle(source)
        returned = step.run()
        results, inexact = list(tensors_in([returned])), self.shadows.inexact(source)
        if inexact and not step.name.startswith("arg") and results[0].numel():
            self._finish(replace(step, result=results[0]), reductions.RULES[step.name])
        # A stable sort of exact keys has one right answer.
        definite = finds_first or source.numel() <= 1 or (step.arguments.get("stable") and not inexact)
        if definite or not (step.name.startswith("arg") or len(results) == 2) or not results[-1].numel():
            return returned
        ranked = ranking.Ranking(step, results[-1])
        if ranked.ordered:
            self.rankings.add(ranked, results[-1])
        else:
            (values, indices), axis = results, step.arguments["dim"]
            ranked.choose(indices)
            self.rankings.followed = True  # the values come in the order of the indices
            values.copy_(source.gather(axis, indices))
            self.shadows.write(values, step["self"].moved(lambda part: part.gather(axis, indices)))
        return returned

    def _use(self, tensor: Tensor) -> None:
        self.rankings.choose(tensor)
        if self._ambiguous and tensor.numel() and (operator := self._ambiguous.get(tensor.untyped_storage())):
            raise ReferenceFailed(
                f"no error bound is known for the vectors of {operator}, which have no one right sign; give `compare`"
            )

    def numbers(self, tensor: Tensor) -> Any:
        """The tensor as Python numbers."""
        self._use(tensor)
        self.fill(tensor)
        self.rankings.follow(tensor)
        settle(tensor, self.shadows, self.choices)
        if not self.shadows.inexact(tensor) or tensor.is_complex():
            return tensor.tolist()
        estimate = self.shadows.read(tensor)
        for value, error in zip(estimate.value.flatten().tolist(), estimate.error.flatten().tolist(), strict=True):
            self.scalars.taken(value, error, tensor.dtype)
        return estimate.value.tolist()


class Functions(TorchFunctionMode):  # type: ignore[misc]
    """Intercepts calls before they become operators: attention, and reads such as `tolist` that call none."""

    def __init__(self, trace: Trace) -> None:
        super().__init__()
        self._trace = trace

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.nn.functional.scaled_dot_product_attention:
            given = dict(zip(("query", "key"), args, strict=False)) | (kwargs or {})
            self._trace.foresee(given["query"].shape[:-1].numel() * given["key"].shape[-2])
            return attention(*args, **(kwargs or {}))
        if function is torch.lstm:
            with without_library("mkldnn"):
                return function(*args, **(kwargs or {}))
        if function in (torch.quantile, torch.nanquantile, Tensor.quantile, Tensor.nanquantile):
            # A rank's whole part and its fraction err together, which two ranges would not show.
            self._trace.settles_at_once = True
            try:
                return function(*args, **(kwargs or {}))
            finally:
                self._trace.settles_at_once = False
        if function in (Tensor.tolist, Tensor.numpy, Tensor.__array__):
            with _disable_current_modes():
                if function is Tensor.tolist:
                    return self._trace.numbers(args[0])
                if args[0].is_floating_point():
                    raise ReferenceFailed(
                        "no error bound can be derived through NumPy; use PyTorch, or give a tolerance"
                    )
                self._trace.numbers(args[0])
        return function(*args, **(kwargs or {}))


@contextmanager
def without_library(library: Literal["cudnn", "mkldnn"]) -> Iterator[None]:
    """Disable cuDNN or oneDNN, whose operators are opaque, so that PyTorch calls operators that have rules."""
    enabled, enable = getattr(torch._C, f"_get_{library}_enabled")(), getattr(torch._C, f"_set_{library}_enabled")
    enable(False)
    try:
        yield
    finally:
        enable(enabled)


@cache
def _is_composite(operator: Operator) -> bool:
    # The operator's own method also counts Python versions, which would take the place of the rules here.
    return bool(torch._C._dispatch_has_kernel_for_dispatch_key(operator.name(), "CompositeImplicitAutograd"))


@cache
def _is_view(operator: Operator) -> bool:
    name = name_of(operator)
    return (
        (operator.is_view and name != "lift_fresh") or torch.Tag.inplace_view in operator.tags or name == "_unsafe_view"
    )


@cache
def is_random(operator: Operator) -> bool:
    # Attention carries the tag for its dropout, which comes up again when it is decomposed.
    return torch.Tag.nondeterministic_seeded in operator.tags and "attention" not in name_of(operator)


@cache
def takes_only_shapes(operator: Operator) -> bool:
    return name_of(operator).startswith("new_") or name_of(operator).endswith("_like")


@cache
def written_out(operator: Operator) -> tuple[str, ...]:
    return tuple(argument.name for argument in operator._schema.arguments if argument.is_out)
