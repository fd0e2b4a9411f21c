"""The call of a user's kernel."""

from dataclasses import dataclass, field

from opsuite.repro.source import Code, is_name
from opsuite.results import Result

FOLDER = "plugin"


@dataclass(frozen=True)
class PluginSource:
    name: str  # of its file, which is among `files`; or, without any, of an installed module
    files: dict[str, bytes] = field(default_factory=dict)


def spell_plugin(result: Result, plugin: PluginSource | None) -> tuple[list[str], dict[str, bytes]]:
    """The lines that define `kernel`, and the files that they load."""
    module, _, function = (result.ran or "").rpartition(".")
    if plugin is None:
        name, files = f"{module if is_name(module) else 'kernels'}.py", {}
        comment = ["# Put the plugin's file at this path, or run `python repro.py FILE`."]
    else:
        name, files, comment = plugin.name, plugin.files, []
    source = name if plugin and not files else Code(f"HERE / {FOLDER!r} / {name!r}")
    variant = result.variant or result.kernel_variant
    load = Code("load_kernel")(
        source, backend=result.backend, case=result.case, variant=variant, function=function or None
    )
    return [*comment, f"kernel = {load}"], {f"{FOLDER}/{path}": content for path, content in files.items()}
