"""Writing Python source. Text enters it only through `repr`, so no name or reason can become code."""

import keyword
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from opsuite.cases.problem import Problem
from opsuite.results import Arrays

WIDTH = 120
INDENT = "    "


@dataclass(kw_only=True)
class GeneratedSource:
    """The lines of a script that make one backend's call."""

    arrays: Arrays
    by_address: bool = False  # `prepare` takes the tensors' addresses, and `allocate`
    imports: list[str]
    definitions: list[str] = field(default_factory=list)  # lines at the top level
    prepare: list[str]  # the body of a function that takes every input and output, and returns the launch


class Code:
    """An expression. Calling it or reading an attribute gives the source of that, so a backend can record its calls."""

    def __init__(self, text: str, /, **known: Any) -> None:
        vars(self).update(known, _text=text)

    def __repr__(self) -> str:
        return str(self._text)

    def __getattr__(self, name: str) -> "Code":
        if name.startswith("__"):
            raise AttributeError(name)
        return Code(f"{self!r}.{name}")

    def __call__(self, /, *arguments: Any, **keywords: Any) -> "Code":
        named = [f"{key}={value!r}" for key, value in keywords.items() if is_name(key)]
        others = {key: value for key, value in keywords.items() if not is_name(key)}
        return Code(f"{self!r}({', '.join([*map(repr, arguments), *named, *([f'**{others!r}'] if others else [])])})")

    def __add__(self, offset: int) -> "Code":
        return Code(f"{self!r} + {offset}") if offset else self


def operands(problem: Problem) -> tuple[list[Code], list[Code]]:
    """The inputs and the outputs, as `prepare` names them."""
    inputs, outputs = ([Code(t.name, shape=t.shape) for t in side] for side in (problem.inputs, problem.outputs))
    return inputs, outputs


def launch_function(calls: list[str]) -> list[str]:
    """The end of `prepare`, for statements that fill the outputs."""
    return ["def launch():", *indented(calls or ["pass"]), "", "return launch"]


def import_line(*members: Any) -> str:
    """The statement that imports these functions or classes, which share a module."""
    return f"from {members[0].__module__} import {', '.join(member.__name__ for member in members)}"


def is_name(text: str) -> bool:
    return re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", text) is not None and not keyword.iskeyword(text)


def indented(lines: Iterable[str]) -> list[str]:
    return [INDENT + line if line else line for line in lines]


def wrapped(line: str) -> str:
    """Break a long line after commas within brackets, the outermost that will do."""
    margin, lines = line[: len(line) - len(line.lstrip())] + 2 * INDENT, []
    depth, breaks = 0, {}
    for token in re.finditer(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|#.*|[][(){}]|, """, line):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == ", " and depth:
            breaks[token.end()] = depth
    start, room = 0, WIDTH
    while len(line) - start > room and (ahead := [at for at in breaks if at > start]):
        fitting = [at for at in ahead if at - start <= room] or ahead[:1]
        filling = [at for at in fitting if at - start > room // 2] or fitting[-1:]
        stop = max(filling, key=lambda at: (-breaks[at], at))
        lines.append(line[start:stop].rstrip())
        start, room = stop, WIDTH - len(margin)
    return f"\n{margin}".join([*lines, line[start:]])
