"""The call of a user's kernel."""

from collections.abc import Collection
from dataclasses import dataclass, field

from opsuite import demo
from opsuite.environment import PLUGIN_HASH
from opsuite.repro.pytest_script import pytest_node
from opsuite.repro.source import Code, is_name
from opsuite.results import Result

FOLDER = "plugin"


@dataclass(frozen=True)
class PluginSource:
    name: str  # of its file, which is among `files`; or, without any, of an installed module
    files: dict[str, bytes] = field(default_factory=dict)


def missing_plugin(result: Result, loaded_backends: Collection[str]) -> str | None:
    """The likely name of the plugin's file, if the result's script needs one that its bundle cannot hold."""
    return (
        None
        if result.backend in loaded_backends or _demo_plugin(result) or pytest_node(result)
        else _likely_file(result)
    )


def spell_plugin(result: Result, plugin: PluginSource | None) -> tuple[list[str], dict[str, bytes]]:
    """The lines that define `kernel`, and the files that they load."""
    function = (result.ran or "").rpartition(".")[2]
    if plugin := plugin or _demo_plugin(result):
        name, files, comment = plugin.name, plugin.files, []
    else:
        name, files = _likely_file(result), {}
        comment = ["# Put the plugin's file at this path, or run `python repro.py FILE`."]
    source = name if plugin and not files else Code(f"HERE / {FOLDER!r} / {name!r}")
    variant = result.variant or result.kernel_variant
    load = Code("load_kernel")(
        source, backend=result.backend, case=result.case, variant=variant, function=function or None
    )
    return [*comment, f"kernel = {load}"], {f"{FOLDER}/{path}": content for path, content in files.items()}


def _likely_file(result: Result) -> str:
    module = (result.ran or "").rpartition(".")[0]
    return f"{module if is_name(module) else 'kernels'}.py"


def _demo_plugin(result: Result) -> PluginSource | None:
    """The demo's is the one plugin whose source every installation has."""
    source = demo.source_with_hash(result.env.get(PLUGIN_HASH)) if result.backend == demo.BACKEND else None
    return PluginSource(demo.FILE, {demo.FILE: source}) if source else None
