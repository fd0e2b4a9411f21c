"""A backend: a named set of kernels."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, TypeVar

from opsuite.cases.problem import Problem
from opsuite.errors import Unsupported
from opsuite.numerics.bounded import APPROXIMATIONS
from opsuite.numerics.dtypes import Array
from opsuite.results import Arrays
from opsuite.spec.op import Op
from opsuite.spec.plan import Launch, Operands, PerOutput, Plan, Tolerance
from opsuite.spec.schema import brief

KernelT = TypeVar("KernelT", bound=Callable[..., Any])


# Yields the default plan first, and is only asked for more when a run wants every variant.
Planner = Callable[[Problem], Iterable[Plan]]


class Backend:
    """A named set of kernels.

    `arrays` is the library whose arrays the kernels take. With "torch", `device` may insist on "cpu" or "cuda".

    `facts` go into the environment of each result, as text: the flags of a build, say, or a C library's version.
    """

    def __init__(
        self,
        name: str,
        arrays: Arrays = "numpy",
        *,
        device: Literal["cpu", "cuda"] | None = None,
        facts: Mapping[str, object] | None = None,
    ) -> None:
        if arrays not in ("numpy", "cupy", "torch"):
            raise ValueError(f'arrays must be "numpy", "cupy" or "torch", not {arrays!r}')
        if device not in (None, "cpu", "cuda") or (device and arrays != "torch"):
            raise ValueError('device must be "cpu" or "cuda", and goes only with arrays="torch"')
        self.name = name
        self.arrays = arrays
        self.device = device
        self.facts = {str(key): str(value) for key, value in dict(facts or {}).items()}
        self._planners: dict[str, dict[str | None, Planner]] = {}
        self._new_ops: dict[str, Op] = {}

    def kernel(
        self,
        op: str | Op,
        *,
        variant: str | None = None,
        workspace: Callable[..., int] | None = None,
        transform: bool = False,
        approximate: str | Iterable[str] = (),
        intermediates: object = None,
        setup: bool = False,
        reuses_output: bool = False,
        widen: PerOutput = None,
        rtol: PerOutput = None,
        atol: PerOutput = None,
        compare: Callable[[Array, Array], object] | None = None,
    ) -> Callable[[KernelT], KernelT]:
        """Register a kernel for a built-in op, or for a new one given as its record.

        variant: names one of several algorithms for the op. The first to accept a case is the default.
        workspace: gives a size in bytes from the case's shapes and parameters; the kernel then takes `workspace`.
        transform: the kernel convolves by FFT or Winograd, and is held to their bound.
        approximate: functions that the kernel takes from the GPU's approximate instructions, such as "tanh".
        intermediates: the kernel reorders the algebra, and may round its own intermediates to this dtype, though
            never a running sum.
        setup: the function does only the untimed work, such as a forward pass, and returns the call to judge and time.
        reuses_output: the kernel returns the same memory from every call.
        widen: a factor on the error bound.
        rtol, atol: a tolerance to use instead of the bound, as `torch.testing.assert_close` takes it.
            Each of these three may be a dict, with a number for some outputs, by their names or positions.
        compare: a function of an actual and an expected array, to use instead of the bound.
        """
        declared = {
            "variant": variant,
            "setup": setup,
            "reuses_output": reuses_output,
            "transform": transform,
            "approximate": _approximate_functions(approximate),
            "tolerance": Tolerance(
                widen, rtol, atol, compare, str(intermediates).removeprefix("torch.") if intermediates else None
            ),
        }

        def register(function: KernelT) -> KernelT:
            planner = _KernelPlanner(function, workspace, declared)
            self._register(op, planner, variant)
            if isinstance(op, Op) and op.backward:
                self._register(op.backward, planner, variant)
            return function

        return register

    def _register(self, op: str | Op, planner: Planner, variant: str | None = None) -> None:
        name = op if isinstance(op, str) else op.name
        variants = self._planners.setdefault(name, {})
        if variants and (variant is None or variant in variants or None in variants):
            raise ValueError(f"{self.name} already has a kernel for {name}; give each a `variant` name of its own")
        variants[variant] = planner
        if isinstance(op, Op):
            self._new_ops[name] = op


class LibraryBackend(Backend):
    """A built-in backend, which plans its calls itself."""

    def planner(self, *ops: str) -> Callable[[Planner], Planner]:
        def register(planner: Planner) -> Planner:
            for op in ops:
                self._register(op, planner)
            return planner

        return register

    def probe(self) -> dict[str, str]:
        """The versions of libraries loaded beyond the arrays' own. Raises `Missing` if this machine lacks one."""
        return {}


def op_names(backend: Backend) -> list[str]:
    return list(backend._planners)


def new_ops(backend: Backend) -> list[Op]:
    return list(backend._new_ops.values())


def plans(backend: Backend, problem: Problem) -> Iterator[Plan]:
    if problem.op.name not in backend._planners:
        raise Unsupported(f"{backend.name} has no kernel for {problem.op.name}")
    for planner in backend._planners[problem.op.name].values():
        yield from planner(problem)


def _approximate_functions(declared: str | Iterable[str]) -> tuple[str, ...]:
    names = list(declared) if isinstance(declared, Iterable) and not isinstance(declared, str) else [declared]
    for name in names:
        if not isinstance(name, str) or name not in APPROXIMATIONS:
            raise ValueError(
                f"approximate takes the names of functions, from {list(APPROXIMATIONS)}, not {name!r}. "
                "Fast exp, log, division and square root are within every bound, and need no declaration"
            )
    return tuple(sorted(set(names)))


def _should_pass(function: Callable[..., Any], problem: Problem, key: str) -> bool:
    """Whether to pass this parameter. One that was added to the op later goes only to functions that name it."""
    return not problem.op.params[key].late or key in inspect.signature(function).parameters


@dataclass(frozen=True)
class _KernelPlanner:
    """Turns a user's kernel function into a plan, passing it only the keywords that it accepts."""

    function: Callable[..., Any]
    workspace: Callable[..., int] | None
    declared: Mapping[str, Any]  # fields of the plan

    def __call__(self, problem: Problem) -> Iterator[Plan]:
        size = 0
        if self.workspace:
            known = {
                key: value for key, value in problem.case.params.items() if _should_pass(self.workspace, problem, key)
            }
            size = self.workspace(**problem.case.shapes, **known)
        ran = f"{getattr(self.function, '__module__', None) or 'kernel'}.{self._name}"
        yield Plan(ran, partial(self._bind, problem), workspace_bytes=size, kernel=self.function, **self.declared)

    @property
    def _name(self) -> str:
        named = getattr(self.function, "func", self.function)  # a partial has no name of its own
        return getattr(named, "__name__", None) or type(named).__name__

    def _bind(self, problem: Problem, operands: Operands) -> Launch:
        if operands.convention:
            function = partial(self.function, workspace=operands.workspace) if self.workspace else self.function
            if self.declared["setup"] and operands.convention.is_gradient:  # its forward pass is not timed anyway
                return operands.convention(lambda *a, **k: self._set_up(partial(function, *a, **k))(), operands.inputs)
            launch = operands.convention(function, operands.inputs)
        else:
            inputs, params = problem.arguments(operands.inputs)
            launch = partial(self.function, *inputs, **self._keywords(problem, operands, params))
        return self._set_up(launch) if self.declared["setup"] else launch

    def _set_up(self, prepare: Launch) -> Launch:
        launch: Launch = prepare()
        if not callable(launch):
            raise TypeError(f"with setup=True, {self._name} must return the function to call, not {brief(launch)}")
        return launch

    def _keywords(self, problem: Problem, operands: Operands, params: Mapping[str, Any]) -> dict[str, Any]:
        # A kernel written before a parameter existed still runs the cases that leave it at its default.
        taken = {key: params[key] for key in params if self._takes(key) and _should_pass(self.function, problem, key)}
        for key, param in problem.op.params.items():
            only_describes = param.kind == "lengths" or param.shapes_inputs
            if key in problem.case.canonical and key not in taken and not only_describes:
                raise Unsupported(f"the kernel {self._name} takes no `{key}`")
        keywords = {"out": operands.outputs[0] if len(operands.outputs) == 1 else operands.outputs}
        keywords |= {"workspace": operands.workspace} if self.workspace else {}
        return {key: value for key, value in keywords.items() if self._takes(key)} | taken

    def _takes(self, keyword: str) -> bool:
        return keyword in self._accepted or any(p.kind is p.VAR_KEYWORD for p in self._accepted.values())

    @cached_property
    def _accepted(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function).parameters
