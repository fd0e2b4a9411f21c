"""A plugin's file, with the user's other files that it needs."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from opsuite.environment import SOURCE_FILE
from opsuite.sources import CODE, code_named_in, is_users


def plugin_files(plugin: Path, loaded: Mapping[str, Path], env: Mapping[str, str]) -> dict[str, bytes]:
    """By their path from where they are imported: those that are `loaded`, or that the result's `env` says were."""
    wanted, files = [(plugin.name, plugin), *loaded.items(), *_recorded(env)], {}
    for name, path in wanted:
        if name not in files:
            files[name] = path.read_bytes()
            root = path.parents[name.count("/")]
            wanted += [(each.relative_to(root).as_posix(), each) for each in _needed_by(path, files[name], root)]
    return files


def _recorded(env: Mapping[str, str]) -> Iterator[tuple[str, Path]]:
    """A kernel may import a module only when it runs. A result is anybody's text, so it can name only such a one."""
    for name in (Path(fact.removeprefix(SOURCE_FILE)) for fact in env if fact.startswith(SOURCE_FILE)):
        top = name.parts[0].partition(".")[0] if name.parts else ""
        if not top.isidentifier() or ".." in name.parts or name.suffix not in CODE:
            continue
        spec = None
        with suppress(ValueError):  # a loaded module may have no spec
            spec = find_spec(top)
        for place in (spec.submodule_search_locations or [str(spec.origin)]) if spec else ():
            root = Path(place).parent
            if (root / name).is_file() and is_users(top, root):
                yield name.as_posix(), root / name


def _needed_by(path: Path, content: bytes, folder: Path) -> Iterator[Path]:
    yield from code_named_in(path)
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
