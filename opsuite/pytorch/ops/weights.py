"""Giving a kernel that is a module the weights of the reference's module."""

import torch
from torch import Tensor
from torch.nn import Module

from opsuite.pytorch.ops.objects import is_plain_tensor, tensors_inside


def share_weights(kernel: Module, reference: Module, vary: torch.Generator | None) -> tuple[dict[str, str], bool]:
    """Load the reference's state into the kernel, in place. With `vary`, constant tensors first get random values.

    Gives the kernel's path for each of the reference's tensors that it holds too, and whether any was constant.
    """
    kernel, reference = (getattr(module, "_orig_mod", module) for module in (kernel, reference))
    theirs, ours = _state(reference), _state(kernel)
    pairs = _paired(theirs, ours)
    try:
        kernel.load_state_dict(theirs)  # its own hooks may rename, fuse or pack
        keys = {key: key for key in theirs}
    except RuntimeError:
        keys = pairs
    # A kernel with tensors that match none may keep a weight in another form, which a new value would not reach.
    variable = theirs if len(pairs) == len(ours) else keys
    constant = [key for key in variable if _is_constant(theirs[key])]
    with torch.no_grad():
        for key in constant if vary else ():
            theirs[key].copy_(_varied(theirs[key], vary))
    kernel.load_state_dict({keys[key]: theirs[key] for key in keys}, strict=False)
    held, loaded = tensors_inside(reference), tensors_inside(kernel)
    paths = {_path(key): _path(own) for key, own in pairs.items()}
    shared = {path: own for path, own in paths.items() if path in held and _same(held[path], loaded.get(own))}
    return shared, bool(constant)


def _state(module: Module) -> dict[str, Tensor]:
    return dict(module.state_dict(keep_vars=True))


def _path(key: str) -> str:
    return key.replace("_orig_mod.", "")


def _paired(theirs: dict[str, Tensor], ours: dict[str, Tensor]) -> dict[str, str]:
    """The kernel's key for each of the reference's: the same, one that wraps it, or the only one with its values."""
    theirs, ours = ({key: t for key, t in state.items() if is_plain_tensor(t)} for state in (theirs, ours))
    tests = (
        lambda key, own: _path(own) == _path(key),
        lambda key, own: own.endswith(f".{key}") or key.endswith(f".{own}"),
        lambda key, own: torch.equal(ours[own].cpu().to(theirs[key].dtype), theirs[key].cpu()),
    )
    pairs: dict[str, str] = {}
    for test in tests:
        free = [own for own in ours if own not in pairs.values()]
        found = {
            key: [own for own in free if ours[own].shape == tensor.shape and test(key, own)]
            for key, tensor in theirs.items()
            if key not in pairs
        }
        claimed = [own for matches in found.values() for own in matches]
        pairs |= {key: each[0] for key, each in found.items() if len(each) == 1 and claimed.count(each[0]) == 1}
    return pairs


def _same(a: Tensor, b: Tensor | None) -> bool:
    if b is None or (a.shape, a.dtype) != (b.shape, b.dtype):
        return False
    return bool(torch.equal(*(each.detach().cpu().flatten().view(torch.uint8) for each in (a, b))))


def _is_constant(tensor: Tensor) -> bool:
    if not (is_plain_tensor(tensor) and tensor.is_floating_point() and tensor.itemsize > 1 and tensor.numel()):
        return False
    low, high = tensor.detach().aminmax()  # an elementwise test would need several temporaries of the weight's size
    return bool(low == high and low.isfinite())


def _varied(tensor: Tensor, generator: torch.Generator | None) -> Tensor:
    """Random values for a constant tensor. They keep its sign, so that a variance stays positive."""
    fractions = torch.rand(tensor.shape, generator=generator, device="cpu").to(tensor)
    return torch.where(tensor == 0, 0.1 + fractions / 2, tensor * (0.5 + fractions))
