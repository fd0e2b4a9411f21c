"""Writes the reference pages that come from the code: `python -m scripts.write_reference`."""

import inspect
import itertools
import json
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import typer
from pydantic_settings import BaseSettings

from app.cli.main import cli
from app.node.settings import NodeSettings
from app.settings import Settings
from opsuite.__main__ import cli as standalone_cli
from opsuite.backends import BUILT_IN, load_built_in
from opsuite.backends.backend import op_names
from opsuite.cases.case import parse_case
from opsuite.ops import OPS
from opsuite.spec.op import Op, Tensor
from opsuite.spec.schema import Param

DOCS = Path(__file__).parents[1] / "docs"

_OPS_INTRODUCTION = """\
Each entry gives the tensors that a [kernel](kernels.md) takes and produces, and then the keys of a [case](cases.md):
its shapes, and its parameters with their defaults. Parameters have PyTorch's meanings, and spatial ones take a number
or a list. A case gives the shape of an optional input, which is in square brackets, and the kernel gets that tensor or
`None` by keyword. A kernel must [name the parameters that it handles](kernels.md#the-call).

A gradient is an op of its own, with the forward op's keys. Unless an entry says otherwise, `OP.backward` takes the same
inputs and then `dy`, and produces the gradient of each floating-point input in order."""

_COMMANDS_INTRODUCTION = """\
Every command exits with 0 on success and with 2 on bad usage. Defaults are in parentheses, and [shared
options](#shared-options) are described at the end. `python -m opsuite` needs only NumPy, ml_dtypes, Typer and the
backend's library, and has these commands: {standalone}. `opwatch --version` prints the version."""

# A command that takes all the options of a group names the group instead.
_OPTION_GROUPS = {
    "measuring": "--backend --suite --cases --plugin --op --dtype --seed --timeout "
    "--no-timing --all-plans --cuda-graph",
    "report": "--markdown --html --junit --min-change",
}

# The runner reads these itself, because it cannot depend on pydantic.
_RUNNER_SETTINGS = (
    "`OPWATCH_CPU_THREADS` (`1`): How many threads a CPU kernel may use.",
    "`OPWATCH_HOST_HELPERS`: How many processes prepare the next cases while a GPU works. The default is one for every "
    "two cores, up to eight.",
    "`OPWATCH_RUNNER_MEMORY_MIB`: The host memory that a runner may hold. The default is 90% of what is free, so set "
    "this where workers share a node.",
)


def ops_page() -> Iterator[str]:
    yield from _title("The built-in ops", "the records and docstrings in opsuite/ops/")
    yield _OPS_INTRODUCTION
    for family, members in itertools.groupby(OPS.values(), lambda op: op.family):
        title, _, notes = (inspect.getdoc(import_module(f"opsuite.ops.{family}")) or family).partition("\n\n")
        yield f"## {title.removesuffix('.')}"
        alike: dict[str, list[str]] = {}
        for op in members:
            if not op.gradient_of:
                alike.setdefault(_describe(op), []).append(op.name)
        yield _bullets(f"{_code(names)}: {description}" for description, names in alike.items())
        yield from filter(None, [notes])
    for backend in BUILT_IN:
        if lacking := OPS.keys() - op_names(load_built_in(backend)):
            ops = [name for name, op in OPS.items() if name in lacking and op.gradient_of not in lacking]
            yield f"## Ops that `{backend}` lacks"
            yield textwrap.fill(f"It has no kernel for {_code(ops)}, or for their gradients.", 120)


def _describe(op: Op) -> str:
    inputs, _ = _tensors(op)
    keys = [*op.shapes, *(_parameter(key, param) for key, param in op.params.items() if param.kind != "shape")]
    sentences = [f"`{_call(op)}`.", f"Keys: {_code(keys)}."]
    floats = [name.strip("[]") for name in inputs if ":" not in name]
    gradients = [other for other in OPS.values() if other.gradient_of == op.name]
    if not gradients:
        sentences.append("No gradient.")
    for gradient in gradients:
        taken, given = _tensors(gradient)
        name = f"`{gradient.name.removeprefix(op.name)}`"
        if name != "`.backward`" or set(taken) != {*inputs, "dy"}:
            sentences.append(f"{name}: `{_call(gradient)}`.")
        elif given != [f"d{name}" for name in floats]:
            sentences.append(f"{name} produces `{', '.join(given)}`.")
        if further := [_parameter(key, param) for key, param in gradient.params.items() if key not in op.params]:
            sentences.append(f"It also has the key {_code(further)}.")
    return " ".join(sentences)


def _call(op: Op) -> str:
    return " → ".join(", ".join(tensors) for tensors in _tensors(op))


def _tensors(op: Op) -> tuple[list[str], list[str]]:
    signature = parse_case({"op": op.name, **op.smoke[0]}).signature(op)
    optional = [key for key, param in op.params.items() if param.kind == "shape"]
    inputs = [_tensor(tensor) for tensor in signature.inputs if tensor.name not in optional]
    return inputs + [f"[{name}]" for name in optional], [_tensor(tensor) for tensor in signature.results]


def _tensor(tensor: Tensor) -> str:
    dtype = tensor.dtype or ("int64" if tensor.role == "index" else None)
    return f"{tensor.name}:{dtype}" if dtype else tensor.name


def _parameter(key: str, param: Param) -> str:
    if param.choices:
        return f"{key}={'|'.join(sorted(param.choices, key=lambda choice: choice != param.default))}"
    if param.default is None and not (param.optional or param.default_from):
        return key
    return f"{key}={param.default_from or json.dumps(param.default)}"


def commands_page() -> Iterator[str]:
    yield from _title("Commands", "the commands' help texts")
    standalone = [name.strip() for name, _ in each_command("", typer.main.get_command(standalone_cli))]
    yield textwrap.fill(_COMMANDS_INTRODUCTION.format(standalone=_code(standalone)), 120)
    commands = dict(each_command())
    uses = Counter((_flag(option), _option(option)) for command in commands.values() for option in command.params)
    shared: dict[str, str] = {}
    for (flag, entry), count in uses.most_common():
        if count > 1 and flag.startswith("--"):
            shared.setdefault(flag, entry)
    for name, command in commands.items():
        own = [_option(option) for option in command.params if _option(option) not in shared.values()]
        common = [_flag(option) for option in command.params if _option(option) in shared.values()]
        sentences = [command.help, f"It takes {_by_group(common)}." if common else ""]
        yield f"## {name}"
        yield textwrap.fill(" ".join(sentences), 120, break_on_hyphens=False)
        yield from filter(None, [_bullets(own)])
    yield "## Shared options"
    for group, flags in _OPTION_GROUPS.items():
        yield f"### {group.capitalize()} options"
        yield _bullets(shared.pop(flag) for flag in flags.split())
    yield "### Other options"
    yield _bullets(sorted(shared.values()))


def _by_group(flags: list[str]) -> str:
    groups = {name: members.split() for name, members in _OPTION_GROUPS.items() if set(members.split()) <= set(flags)}
    rest = [flag for flag in flags if not any(flag in members for members in groups.values())]
    return ", ".join([*(f"[{name} options](#{name}-options)" for name in groups), *(f"`{flag}`" for flag in rest)])


def each_command(name: str = "opwatch", command: Any = None) -> Iterator[tuple[str, Any]]:
    command = command or typer.main.get_command(cli)
    if not hasattr(command, "commands"):
        yield name, command
    for word, member in getattr(command, "commands", {}).items():
        yield from each_command(f"{name} {word}", member)


def _flag(option: Any) -> str:
    """An option that is on by default is typed in its negative form."""
    if option.param_type_name == "argument":
        return option.metavar or option.name.upper()
    return option.secondary_opts[0] if option.secondary_opts and option.default else option.opts[0]


def _option(option: Any) -> str:
    flag, text = _flag(option), option.help
    if not text:
        raise ValueError(f"{flag} needs a help text")
    if flag in option.secondary_opts:
        text = f"Do not {text[0].lower()}{text[1:]}"
    if isinstance(option.show_default, str):
        return f"`{flag}` ({option.show_default}): {text}"
    if option.required and flag.startswith("--"):
        return f"`{flag}` (required): {text}"
    return f"`{flag}`{'' if isinstance(option.default, bool) else _default(option.default)}: {text}"


def settings_page() -> Iterator[str]:
    yield from _title("Settings", "app/settings.py and app/node/settings.py")
    yield "Settings are environment variables, which a process reads when it starts. Defaults are in parentheses."
    yield "## Servers and workers"
    yield _bullets(_settings(Settings))
    yield "## Workers only"
    yield _bullets(_settings(NodeSettings))
    yield "## Wherever kernels run"
    yield _bullets(_RUNNER_SETTINGS)
    yield "## Defaults for options"
    variables = {option.envvar: _flag(option) for _, command in each_command() for option in command.params}
    yield _bullets(f"`{name}` sets `{flag}`." for name, flag in variables.items() if name)


def _settings(model: type[BaseSettings]) -> Iterator[str]:
    for name, field in model.model_fields.items():
        if not field.description:
            raise ValueError(f"{model.__name__}.{name} needs a docstring under it")
        yield f"`OPWATCH_{name.upper()}`{_default(field.default)}: {field.description}"


def _default(value: object) -> str:
    if isinstance(value, bool | int | float):
        return f" (`{json.dumps(value).removesuffix('.0')}`)"
    return f" (`{value}`)" if isinstance(value, str | Path) else ""


def _title(title: str, source: str) -> list[str]:
    return [f"# {title}", f"<!-- Written by `python -m scripts.write_reference` from {source}. -->"]


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _bullets(entries: Iterable[str]) -> str:
    style = {"initial_indent": "- ", "subsequent_indent": "  ", "break_on_hyphens": False}
    return "\n".join(textwrap.fill(entry, 120, **style) for entry in entries)


PAGES: dict[str, Callable[[], Iterator[str]]] = {
    "ops.md": ops_page,
    "commands.md": commands_page,
    "settings.md": settings_page,
}


def page(name: str) -> str:
    return "\n\n".join(PAGES[name]()) + "\n"


if __name__ == "__main__":
    for name in PAGES:
        (DOCS / name).write_text(page(name), encoding="utf-8")
