"""A plugin's file, with the files beside it that it needs."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

# A bundle is meant to be published, so of the files that a plugin names, it takes only code.
_NATIVE = (".c", ".cc", ".cpp", ".cu", ".cubin", ".cuh", ".h", ".hpp", ".ptx", ".so")


def plugin_files(plugin: Path) -> dict[str, bytes]:
    """By their path from the plugin's folder."""
    folder, wanted, files = plugin.parent, [plugin], {}
    for path in wanted:
        if (name := path.relative_to(folder).as_posix()) not in files:
            files[name] = path.read_bytes()
            wanted += _needed_by(path, files[name], folder)
    return files


def _needed_by(path: Path, content: bytes, folder: Path) -> Iterator[Path]:
    for quoted in re.findall(rb"""["']([\w./-]{1,200})["']""", content) if path.suffix != ".so" else ():
        named = Path(quoted.decode())
        if named.suffix in _NATIVE and not named.is_absolute() and ".." not in named.parts:
            yield from filter(Path.is_file, [path.parent / named])
    for module in _imported(content) if path.suffix == ".py" else ():
        if module not in ("opsuite", "opwatch"):
            yield from filter(Path.is_file, [folder / f"{module}.py"])
            yield from sorted((folder / module).rglob("*.py"))


def _imported(source: bytes) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
