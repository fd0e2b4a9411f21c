"""A function of opsuite's as a module that stands alone, so that a bundle runs the very code that went wrong."""

import ast
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any


def excerpt(function: Callable[..., Any], lambda_name: str = "kernel") -> tuple[str, str]:
    """The function's name, and its source with all that it uses."""
    module, gathered = function.__module__, _Excerpt()
    if function.__name__ != "<lambda>":
        gathered.add(module, function.__name__)
        return function.__name__, gathered.source()
    text, tree = _parsed(module)
    line = function.__code__.co_firstlineno
    node = next(node for node in ast.walk(tree) if isinstance(node, ast.Lambda) and node.lineno == line)
    gathered.add_names_in(module, node)
    gathered.definitions.append(f"{lambda_name} = {ast.get_source_segment(text, node)}")
    return lambda_name, gathered.source()


class _Excerpt:
    def __init__(self) -> None:
        self.definitions: list[str] = []  # each after those that it uses
        self._imports: set[str] = set()
        self._seen: set[tuple[str, str]] = set()

    def source(self) -> str:
        imports = sorted(self._imports, key=lambda line: (line.startswith("from"), line))
        return "\n\n\n".join(filter(None, ["\n".join(imports), *self.definitions])) + "\n"

    def add_names_in(self, module: str, node: ast.AST) -> None:
        for name in (child.id for child in ast.walk(node) if isinstance(child, ast.Name)):
            self.add(module, name)

    def add(self, module: str, name: str) -> None:
        if (module, name) in self._seen:
            return
        self._seen.add((module, name))
        text, tree = _parsed(module)
        for node in tree.body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in (alias for alias in node.names if (alias.asname or alias.name) == name):
                    self._add_import(getattr(node, "module", None), alias)
            elif name in _defined_by(node):
                self.add_names_in(module, node)
                first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
                self.definitions.append("\n".join(text.split("\n")[first - 1 : node.end_lineno]))

    def _add_import(self, origin: str | None, alias: ast.alias) -> None:
        if origin and origin.startswith("opsuite."):
            self.add(origin, alias.name)
        else:
            self._imports.add(f"{f'from {origin} ' if origin else ''}import {ast.unparse(alias)}")


def _defined_by(node: ast.stmt) -> list[str]:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Assign(targets=[target]):
            return [child.id for child in ast.walk(target) if isinstance(child, ast.Name)]
    return []


@cache
def _parsed(module: str) -> tuple[str, ast.Module]:
    text = Path(str(sys.modules[module].__file__)).read_text(encoding="utf-8")
    return text, ast.parse(text)
