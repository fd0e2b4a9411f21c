"""Putting a user's plugin into a bug report: its file, the other files that it needs, and the script's call of it."""

import ast
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from opsuite import demo
from opsuite.environment.facts import PLUGIN_HASH, SOURCE_FILE
from opsuite.environment.sources import CODE, code_named_in, is_recorded, is_users
from opsuite.repro.calls.source import Code, is_name
from opsuite.repro.pytest_script import pytest_node
from opsuite.results import Result

if TYPE_CHECKING:
    from opsuite.backends.plugins import Plugins

FOLDER = "plugin"


@dataclass(frozen=True)
class PluginSource:
    name: str  # the name of its file in `files`, or of an installed module if there are none
    files: dict[str, bytes] = field(default_factory=dict)


def missing_plugin(result: Result, loaded_backends: Collection[str]) -> str | None:
    """The likely name of the plugin's file, if the result's script needs one that its bundle cannot hold."""
    return (
        None
        if result.backend in loaded_backends or _demo_plugin(result) or pytest_node(result)
        else _likely_file(result)
    )


def plugin_call(result: Result, plugin: PluginSource | None) -> tuple[list[str], dict[str, bytes]]:
    """The script's lines that define `under_test`, and the files that they load."""
    function = (result.ran or "").rpartition(".")[2]
    if plugin := plugin or _demo_plugin(result):
        name, files, comment = plugin.name, plugin.files, []
    else:
        name, files = _likely_file(result), {}
        comment = ["# Put the plugin's file at this path, or run `python repro.py FILE`."]
    source = name if plugin and not files else Code(f"HERE / {FOLDER!r} / {name!r}")
    variant = result.variant or result.kernel_variant
    kernel = Code("PluginKernel")(source, backend=result.backend, variant=variant, function=function or None)
    return [*comment, f"under_test = {kernel}"], {f"{FOLDER}/{path}": content for path, content in files.items()}


def loaded_plugin(plugins: "Plugins", result: Result) -> PluginSource | None:
    """The source of the result's backend, if it is among the runner's plugins."""
    if result.backend not in plugins.backends:
        return None
    module = plugins.modules[result.backend]
    if module.__package__:  # part of an installed package, which is the backend's own library
        return PluginSource(module.__name__)
    path = Path(str(module.__file__))
    # The runner may hold other plugins, which are none of this report's business.
    loaded = {name: file for name, file in plugins.sources.files().items() if is_recorded(name, result.env)}
    return PluginSource(path.name, _plugin_files(path, loaded, result.env))


def _likely_file(result: Result) -> str:
    module = (result.ran or "").rpartition(".")[0]
    return f"{module if is_name(module) else 'kernels'}.py"


def _demo_plugin(result: Result) -> PluginSource | None:
    """The demo's plugin, if this result came from it. Every installation has its source."""
    source = demo.source_with_hash(result.env.get(PLUGIN_HASH)) if result.backend == demo.BACKEND else None
    return PluginSource(demo.FILE, {demo.FILE: source}) if source else None


def _plugin_files(plugin: Path, loaded: Mapping[str, Path], env: Mapping[str, str]) -> dict[str, bytes]:
    """The plugin, the `loaded` files, those that `env` names, and what they all need, by their import paths."""
    wanted, files = [(plugin.name, plugin), *loaded.items(), *_files_named_in(env)], {}
    for name, path in wanted:
        if name not in files:
            files[name] = path.read_bytes()
            root = path.parents[name.count("/")]
            wanted += [(each.relative_to(root).as_posix(), each) for each in _needed_by(path, files[name], root)]
    return files


def _files_named_in(env: Mapping[str, str]) -> Iterator[tuple[str, Path]]:
    """The files that the kernel imported while it ran. A result is untrusted, so only the user's modules count."""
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
    for module in _imported_modules(content) if path.suffix == ".py" else ():
        if module not in ("opsuite", "opwatch"):
            yield from filter(Path.is_file, [folder / f"{module}.py"])
            yield from sorted((folder / module).rglob("*.py"))


def _imported_modules(source: bytes) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
