"""The `edge` suite's systematic cases. Each takes an ordinary small case, and changes one thing that kernels branch on.

A random case is unusual in several ways at once, so that it seldom reaches the fast path on which most faults lie.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations, cycle, permutations

from opsuite.cases.case import COMMON_KEYS, PLAIN
from opsuite.cases.spaces.choices import RARE_WEIGHT, Choice, build, options_of, problem_of, sampled_options
from opsuite.cases.spaces.sizes import kind_of
from opsuite.cases.spaces.space import Budget, Space, Try
from opsuite.results import Json
from opsuite.spec.layouts import operands_changed_by
from opsuite.spec.op import Op

Numbers = Mapping[str, int]

BUDGET = Budget(2**15, 2**24)
_ODD_WIDTHS = (45, 93, 187, 371, 743, 1499, 2999, 6001)  # one between each two powers of two
_ROUND_WIDTHS = (96, 192, 384, 768, 1536, 3072, 6144)
_FULL_WIDTHS = tuple(2**power for power in range(5, 14))
_SMALL_WIDTHS, _LONG = (2, 3, 4, 5, 6, 7, 8, 16), 1031
_TILES = (128, 256, 128)
_MOST_UNIT_PAIRS = 6


@dataclass(frozen=True)
class _BaseCase:
    """The settings of an ordinary case, which each systematic case changes in one respect."""

    dtype: str
    is_aligned: bool
    step: int  # above the least, for ranks and for counts such as that of the heads that share a key


_ALIGNED, _ALIGNED_BATCH, _RAGGED = (
    _BaseCase("float16", True, 0),
    _BaseCase("bfloat16", True, 1),
    _BaseCase("float32", False, 1),
)
# The views that one tensor gets alone, each on a case with enough axes for it.
_VIEWS_OF_ONE = dict.fromkeys(("padded", "transposed", "strided", "expanded"), _ALIGNED) | {"channels_last": _RAGGED}


def path_cases(op: Op, *, is_gradient: bool, is_pointwise: bool) -> list[Json]:
    paths = _PathCases(op)
    cases = [*paths.views(), *paths.values(is_gradient), *paths.high_ranks(), *paths.empty()]
    if not is_pointwise:
        cases += [*paths.unit_axes(), *paths.widths(is_gradient), *paths.flat_windows(), *paths.groups()]
    if not (is_pointwise or is_gradient):
        cases += [*paths.modes(), *paths.narrow(), *paths.whole_tiles()]
    return list({json.dumps(case): case for case in cases if case}.values())


class _PathCases:
    """Generates an op's systematic cases. Each method yields cases, and None where the op has no such case."""

    def __init__(self, op: Op) -> None:
        self._op, self._space = op, Space(partial(build, op))
        self._choices = list(self._fitted(_ALIGNED, {}).values)
        self._axes = [choice.name for choice in self._choices if choice.kind == "size"]
        self._wide = [axis for axis in self._axes if kind_of(axis).is_tiled]
        # The random sample has met the other options already.
        self._layouts, self._values = (
            [option for option in options_of(op, key) if option not in sampled_options(op, key)]
            for key in ("layout", "values")
        )

    def views(self) -> Iterator[Json | None]:
        """Cases for each layout, applied to all tensors and to each one alone."""
        for base in (_ALIGNED, _ALIGNED_BATCH, _RAGGED):
            if (case := self._case(base)) is None:
                continue
            problem = problem_of(self._op, case)
            for view in options_of(self._op, "layout"):
                changed = operands_changed_by(view, problem.signature, problem.dtype)
                if changed and view in self._layouts:
                    yield case | {"layout": view}
                if len(changed) > 1 and base is _VIEWS_OF_ONE.get(view):
                    yield from (case | {"layout": f"{view}:{operand}"} for operand in changed)

    def values(self, is_gradient: bool) -> Iterator[Json | None]:
        """Cases for each kind of values. Ragged sizes are included, since a kernel's padding must never win."""
        bases = (_BaseCase("float16", False, 0), _BaseCase("float32", True, 0), _BaseCase("bfloat16", False, 1))
        for base in bases[: 2 if is_gradient else 3]:
            yield from (self._case(base, values=values) for values in self._values)

    def modes(self) -> Iterator[Json | None]:
        """Cases for each switch, choice and form, with unusual values and a view, since each may be its own kernel."""
        values, layouts = cycle(self._values or [PLAIN["values"]]), cycle(self._layouts or [PLAIN["layout"]])
        for choice in filter(_is_mode, self._choices):
            for option in range(1, len(choice.weights)):
                yield self._case(_ALIGNED_BATCH, {choice.name: option}, values=next(values))
                yield self._case(_ALIGNED, {choice.name: option}, layout=next(layouts))

    def high_ranks(self) -> Iterator[Json | None]:
        for choice in self._choices:
            if (shape := choice.name.removesuffix(" has a high rank")) != choice.name:
                for base, rank, axis in ((_ALIGNED, 6, 0), (_RAGGED, 7, 3), (_RAGGED, 8, 1)):
                    outer = {f"{shape}{-n}": 1 + n % 3 for n in range(2, rank + 1)}
                    yield self._case(base, {choice.name: 1, f"{shape} high rank": rank, "axis": axis, **outer})

    def empty(self) -> Iterator[Json | None]:
        """Cases with no rows, as when an expert gets no tokens. A grid of no blocks cannot be launched."""
        axes = [choice.name for choice in self._choices if choice.kind == "size" and not choice.least]
        batches = [axis for axis in axes if kind_of(axis).is_batch]
        yield from (self._case(_ALIGNED, {axis: 0}) for axis in (batches or axes)[:1])

    def groups(self) -> Iterator[Json | None]:
        """Cases with groups, which have kernels of their own, for a window and for a single tap."""
        if any(choice.name == "groups" for choice in self._choices):
            taps = {choice.name: 1 for choice in self._choices if self._is_window(choice)}
            for base in (_ALIGNED, _RAGGED):
                yield from (self._case(base, {"groups": 2} | window) for window in ({}, taps))

    def unit_axes(self) -> Iterator[Json | None]:
        """Cases in which all axes but one or two have size 1, whose strides are arbitrary and which libraries drop."""
        drawn = self._fitted(_ALIGNED_BATCH, {})
        axes = [choice.name for choice in drawn.values if choice.kind == "size"]
        # A depth of 1 has no fast path.
        axes = [axis for axis in axes if not kind_of(axis).compiled]
        counts = {choice.name: choice.least for choice in drawn.values if choice.kind == "small" and not choice.key}
        pairs = list(combinations(axes, 2))[::-1][:_MOST_UNIT_PAIRS] if len(axes) > 2 else []
        for kept in ((), *combinations(axes, 1), *pairs):
            sizes = {axis: 1 for axis in axes if axis not in kept}
            longer = {axis: _TILES[0] for axis in kept if axis in self._wide and len(kept) == 1}
            yield self._case(_ALIGNED_BATCH, counts | sizes | longer)

    def widths(self, is_gradient: bool) -> Iterator[Json | None]:
        """Cases for many row widths: row kernels are compiled per dtype and power of two, and mask shorter rows."""
        if len(self._axes) != 2:
            return
        rows, width = self._axes
        dtypes = ("float32", "float16", "bfloat16", "float64")
        for turn, size in enumerate((*_ODD_WIDTHS, *_ROUND_WIDTHS, *_FULL_WIDTHS)):
            own = dtypes if size in _ODD_WIDTHS else dtypes[:3]
            for dtype in [dtypes[turn % 3]] if is_gradient or size in _ROUND_WIDTHS else own:
                yield self._case(_BaseCase(dtype, False, 0), {rows: 2, width: size})

    def narrow(self) -> Iterator[Json | None]:
        """Cases with a long axis beside a short one, where a kernel packs several rows into one warp or vector."""
        pairs = list(permutations(self._wide, 2))
        turns = zip(cycle(pairs), _SMALL_WIDTHS, cycle((_RAGGED.dtype, _ALIGNED.dtype, _ALIGNED_BATCH.dtype)))
        for (long, short), width, dtype in turns:
            for numbers in ({long: _LONG, short: width}, {short: _LONG, long: width})[: 1 + (len(pairs) == 2)]:
                yield self._case(_BaseCase(dtype, True, 0), numbers)

    def whole_tiles(self) -> Iterator[Json | None]:
        """Cases of whole tiles, the fastest path, in each dtype and along each reduced axis, and with remainders."""
        few = {axis: 1 for axis in self._axes if kind_of(axis).is_batch}
        reduced = [choice for choice in self._choices if choice.key == "axis"]
        for turn, base in enumerate((_ALIGNED, _ALIGNED_BATCH, _BaseCase("float32", True, 0))):
            # Each axis is the longest in turn, so that swapping two of them shows.
            turned = few | dict(zip(self._wide, cycle(_TILES[turn:] + _TILES[:turn])))
            yield self._case(base, turned)
            yield from (self._case(base, turned | {choice.name: 1}) for choice in reduced)
        for axis in self._wide:
            yield self._case(_ALIGNED, few | dict.fromkeys(self._wide, _TILES[0]) | {axis: _TILES[0] + 5})

    def flat_windows(self) -> Iterator[Json | None]:
        """Cases with flat windows and aligned channels, as in the 1×3×3 and 3×1×1 layers of video models."""
        windows = defaultdict(list)
        for choice in self._choices:
            if self._is_window(choice):
                windows[choice.name[:-1]].append(choice.name)
        for names in windows.values():
            for count in range(1, len(names)):
                for flat, base in zip(combinations(names, count), cycle((_ALIGNED, _BaseCase("float32", True, 0)))):
                    yield self._case(base, dict.fromkeys(flat, 1))
                    yield self._case(_BaseCase("bfloat16", True, 0), dict.fromkeys(flat, 1), layout="channels_last")

    def _case(self, base: _BaseCase, numbers: Numbers | None = None, **common: str) -> Json | None:
        drawn = self._fitted(base, numbers or {})
        if not drawn.case or drawn.excess(BUDGET) > 1:
            return None
        return drawn.case | {key: option for key, option in common.items() if option in options_of(self._op, key)}

    def _fitted(self, base: _BaseCase, given: Numbers) -> Try:
        """The base with these numbers. Its other sizes are halved until it fits the budget."""
        dtypes = options_of(self._op, "dtype")
        numbers = {"dtype": dtypes.index(base.dtype) if base.dtype in dtypes else 0, **given}
        drawn = self._completed(base, numbers)
        ranks = [choice.name for choice in drawn.values if _is_rank(choice) and choice.name not in given]
        if not drawn.case and ranks:  # the op may need more axes
            numbers |= {
                choice.name: _rank(choice, rank + 1) for choice, rank in drawn.values.items() if choice.name in ranks
            }
            drawn = self._completed(base, numbers)
        while drawn.excess(BUDGET) > 1:
            sizes = {c.name: n for c, n in drawn.values.items() if c.kind == "size" and n > max(c.least, 1) * 2 - 1}
            if not (free := [axis for axis in sizes if axis not in given and not kind_of(axis).compiled]):
                break
            largest = max(free, key=sizes.__getitem__)
            numbers[largest] = sizes[largest] // 2
            drawn = self._space.named(numbers)
        return drawn

    def _completed(self, base: _BaseCase, numbers: dict[str, int]) -> Try:
        """Fill in the missing numbers from the base, in rounds, since one choice may bring further ones."""
        while missing := [c for c in self._space.named(numbers, choices_only=True).values if c.name not in numbers]:
            structure = [choice for choice in missing if choice.kind != "size"]
            turns: Counter[str] = Counter()
            for choice in structure or missing:
                kind = kind_of(choice.name)
                sizes = kind.aligned_sizes if base.is_aligned else kind.ragged_sizes
                size = max(sizes[turns[kind.names] % len(sizes)], choice.least)
                numbers[choice.name] = self._ordinary(choice, base) if structure else size
                turns[kind.names] += 1
        return self._space.named(numbers)

    def _ordinary(self, choice: Choice, base: _BaseCase) -> int:
        if _is_rank(choice):
            return _rank(choice, choice.least + bool(choice.least) + base.step)
        if choice.kind == "option" or self._has_default(choice):
            return choice.least
        return choice.least + (2 if choice.key or self._is_window(choice) else base.step * bool(choice.least))

    def _has_default(self, choice: Choice) -> bool:
        param = self._op.params.get(choice.key or "")
        return bool(param and (param.default is not None or param.default_from))

    def _is_window(self, choice: Choice) -> bool:
        return choice.kind == "small" and choice.name[-1].isdigit() and not self._has_default(choice)


def _is_rank(choice: Choice) -> bool:
    return choice.name.endswith(" rank") and not choice.name.endswith("high rank")


def _rank(choice: Choice, wanted: int) -> int:
    return min(wanted, choice.least + len(choice.weights) - 1)


def _is_mode(choice: Choice) -> bool:
    is_own = choice.key not in COMMON_KEYS and not choice.name.endswith(" rank")
    return choice.kind == "option" and is_own and choice.weights[1:2] != (RARE_WEIGHT,)
