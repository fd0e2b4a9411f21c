"""`torch_op`: an op's record from a PyTorch reference and a function that makes its inputs."""

import inspect
import typing
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from opsuite.cases.case import COMMON_KEYS, PLAIN
from opsuite.errors import ReferenceFailed, Unsupported
from opsuite.numerics.bounded import Arithmetic
from opsuite.numerics.dtypes import Array
from opsuite.spec.op import Op, SampledOp, Sampling, Signature
from opsuite.spec.schema import Param, parse_choice

PRECONDITIONS = ("fixed", "finite", "contiguous", "none")
# The kinds passed to an `inputs` that takes `values`.
OWNERS_VALUES = ("normal", "positive", "large", "shifted", "special")
_KINDS: dict[object, Literal["size", "float", "bool", "text"]] = {
    int: "size",
    float: "float",
    bool: "bool",
    str: "text",
}


def torch_op(
    name: str,
    reference: Callable[..., Any],
    inputs: Callable[..., Any],
    *,
    mutates: str | Collection[str] = (),
    dtypes: Sequence[str] = COMMON_KEYS["dtype"],
    layouts: Sequence[str] | None = None,
    preconditions: Mapping[str, str | Collection[str]] | None = None,
    space: Callable[..., Mapping[str, Any]] | None = None,
    reduced: Mapping[str, int | Sequence[int]] | None = None,
    maskable: str | Collection[str] = (),
    backward: bool | None = None,
    state: bool = True,
) -> Op:
    """An op to give to `Backend.kernel`. Its error bound is derived from the reference.

    reference: takes the same arguments as the kernel, and returns a tensor or several.
    inputs: makes those arguments, as a tuple or a dict, with PyTorch's generator seeded. Its parameters are the keys
        of a case. One named `dtype` gets the case's dtype, and one named `values` its kind of values.
    mutates: the parameters of the reference that it and the kernel change in place.
    dtypes, layouts: those that `explore` and the `edge` suite try. By default, all. "contiguous" leaves tensors as
        `inputs` made them.
    preconditions: for parameters of the reference, what the kernels may rely on: "fixed" values, "finite" ones, a
        "contiguous" layout, or "none". By default, only tensors straight from `randn`, `ones` or `zeros` get other
        values.
    space: the sizes that they try, as for `Op`. By default each integer parameter varies by itself.
    reduced: for tensor parameters of the reference, the axes along which it adds or takes a maximum. Further calls then
        set such a tensor to 0 but for spikes at its ends and tile edges, so no other input may be computed from it.
    maskable: those of them that may hold long stretches of −∞, or of False.
    backward: True also defines the op NAME.backward, which checks and times the backward pass of the same kernels.
        False leaves gradients out. By default they are checked with the outputs, if both sides have them.
    state: False leaves unjudged what the reference changes inside modules and other objects.
    """
    mutated, masked = as_names(mutates), as_names(maskable)
    axes = {key: (given,) if isinstance(given, int) else tuple(given) for key, given in (reduced or {}).items()}
    if unreduced := set(masked) - axes.keys():
        raise ValueError(f"maskable names {min(unreduced)!r}, so `reduced` must give its axes")
    parameters = dict(inspect.signature(inputs, eval_str=True).parameters)
    taken = {key for key in ("dtype", "values") if parameters.pop(key, None)}
    stated = {key: _chosen("preconditions", words, PRECONDITIONS) for key, words in (preconditions or {}).items()}
    tried = {
        "dtype": _chosen("dtypes", dtypes, COMMON_KEYS["dtype"]) if "dtype" in taken else (PLAIN["dtype"],),
        "layout": _chosen("layouts", layouts or PLAIN["layout"], COMMON_KEYS["layout"]),
        "values": OWNERS_VALUES if "values" in taken else (PLAIN["values"],),
    }
    open_keys = ("values", "layout") if layouts is None else ("values",)
    unasked = {key: tuple(option for option in COMMON_KEYS[key] if option not in tried[key]) for key in open_keys}

    def signature(sampling: Sampling, /, **keywords: Any) -> Signature:
        import torch

        from opsuite.pytorch.ops.reference import Checks, sampled_signature
        from opsuite.pytorch.ops.variety import Variation

        if sampling.dtype.storage.name != PLAIN["dtype"] and "dtype" not in taken:
            raise Unsupported(f"the function that makes the inputs of {name} takes no `dtype`")
        plain = PLAIN["values"]
        theirs, ours = (sampling.values, plain) if sampling.values in tried["values"] else (plain, sampling.values)
        common = {"dtype": getattr(torch, sampling.dtype.storage.name), "values": theirs}
        variation = Variation(sampling, ours, stated, any_layout=layouts is not None)
        # With backward=True, the gradients are another op's.
        checks = Checks(mutated, None if backward is None else False, state, variation.apply)
        keywords |= {key: common[key] for key in taken}
        made = sampled_signature(reference, variation.origins.watching(inputs), checks, sampling, keywords)
        if unknown := axes.keys() - {tensor.name for tensor in made.inputs}:
            raise ReferenceFailed(f"`reduced` names {min(unknown)!r}, which is not a tensor parameter of the reference")
        marked = (replace(t, reduced=axes.get(t.name, ()), maskable=t.name in masked) for t in made.inputs)
        return replace(made, inputs=tuple(marked))

    def gradient_signature(sampling: Sampling, /, **keywords: Any) -> Signature:
        from opsuite.pytorch.ops.reference import backward_signature

        return backward_signature(signature(sampling, **keywords), sampling)

    shapes = tuple(key for key, parameter in parameters.items() if _is_shape(parameter))
    op = SampledOp(
        name,
        shapes,
        {key: _param(parameter) for key, parameter in parameters.items() if key not in shapes},
        signature,
        expected_of,
        summary=(inspect.getdoc(reference) or "").partition("\n")[0],
        space=space,
        tried=tried,
        unasked=unasked,
    )
    described = {"name": f"{name}.backward", "summary": f"Gradient of {name}", "gradient_of": name}
    return replace(op, backward=replace(op, signature=gradient_signature, **described)) if backward else op  # type: ignore[arg-type]


def expected_of(inputs: Sequence[Array], arithmetic: Arithmetic, reference: Any) -> Any:
    """The `reference` of every `torch_op`. It defers to the signature's, which has that input set's arguments."""
    return reference.pieces(inputs, arithmetic)


def as_names(names: str | Collection[Any]) -> tuple[str, ...]:
    """Normalise one name or several to a tuple. A PyTorch dtype becomes its name."""
    return (names,) if isinstance(names, str) else tuple(str(name).removeprefix("torch.") for name in names)


def _chosen(option: str, given: str | Collection[Any], choices: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(parse_choice(option, name, choices) for name in as_names(given))


def _is_shape(parameter: inspect.Parameter) -> bool:
    return (typing.get_origin(parameter.annotation) or parameter.annotation) in (tuple, list, Sequence)


def _param(parameter: inspect.Parameter) -> Param:
    default = None if parameter.default is parameter.empty else parameter.default
    annotation = parameter.annotation
    if annotation is parameter.empty:
        annotation = int if default is None else type(default)
    if typing.get_origin(annotation) is Literal and all(isinstance(c, str) for c in typing.get_args(annotation)):
        return Param("choice", default, choices=typing.get_args(annotation))
    by_keyword = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    if annotation not in _KINDS or parameter.default is None or not by_keyword:
        raise TypeError(
            f"a case cannot set the parameter `{parameter}`. Each must be an int, a float, a bool, a str, a Literal of "
            "strings or a shape (tuple[int, ...]), that can be given by keyword and does not default to None"
        )
    return Param(_KINDS[annotation], default)
