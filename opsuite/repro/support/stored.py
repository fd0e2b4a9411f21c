"""Draws of inputs, with what the results must be, as .npz files that NumPy alone can read."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from opsuite.dtypes import TENSOR_DTYPES, Array, in_numpy_dtype
from opsuite.judging.compare import Target
from opsuite.judging.draw import Draw, Piece
from opsuite.placement import Placement
from opsuite.plan import Plan

_PURPOSE = "purpose of this draw"  # no tensor has such a name


def tensor(name: str, dtype: str, shape: tuple[int, ...], strides: tuple[int, ...], **more: Any) -> Placement:
    """Strides count elements. So does `offset`, from an aligned address."""
    return Placement(name, shape, TENSOR_DTYPES[dtype].storage, strides, **more)


def file_name(number: int) -> str:
    return f"draw{number}.npz"


def npz(inputs: Mapping[str, Array], targets: Mapping[str, Target], purpose: str | None) -> bytes:
    """The result `y` is kept as `y.value`, `y.bound` and so on."""
    arrays: dict[str, Array] = {name: in_numpy_dtype(values) for name, values in inputs.items()} | {
        _PURPOSE: np.array(purpose or "")
    }
    for name, target in targets.items():
        arrays |= _arrays_of(name, target)
    content = io.BytesIO()
    np.savez(content, **arrays)
    return content.getvalue()


def stored_draws(folder: Path, count: int, *, inputs: Sequence[Placement], outputs: Sequence[Placement]) -> list[Draw]:
    return [StoredDraw(dict(np.load(folder / file_name(number))), inputs, outputs) for number in range(count)]


class StoredDraw(Draw):
    def __init__(self, arrays: Mapping[str, Array], inputs: Sequence[Placement], outputs: Sequence[Placement]) -> None:
        self.input_placements, self.output_placements, self._arrays = inputs, outputs, arrays
        self.purpose = str(arrays[_PURPOSE]) or None
        self.inputs = [arrays[placement.name].astype(placement.storage) for placement in inputs]

    def pieces(self, plan: Plan) -> Iterator[list[Piece]]:
        yield [Piece(_target_in(self._arrays, p.name), [0] * len(p.shape)) for p in self.result_placements]


def _arrays_of(name: str, target: Target) -> dict[str, Array]:
    arrays = {f"{name}.{key}": part for key, part in vars(target).items() if part is not None and key != "totals"}
    return arrays | (_arrays_of(f"{name}.totals", target.totals) if target.totals else {})


def _target_in(arrays: Mapping[str, Array], name: str) -> Target:
    keys = {field.name: f"{name}.{field.name}" for field in fields(Target)}
    parts = {field: arrays[key][()] for field, key in keys.items() if key in arrays}
    return Target(**parts, totals=_target_in(arrays, f"{name}.totals") if f"{name}.totals.value" in arrays else None)
