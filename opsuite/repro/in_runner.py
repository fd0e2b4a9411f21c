"""The part of `opwatch repro` that needs the plugins, and so is done in the runner process."""

from pathlib import Path

from opsuite.errors import describe_error
from opsuite.plugins import Plugins
from opsuite.repro.bundle import script_and_data
from opsuite.repro.calls.plugin import PluginSource
from opsuite.repro.errors import NoBundle
from opsuite.repro.history import History
from opsuite.repro.plugin_files import plugin_files
from opsuite.results import Result


def write_files(plugins: Plugins, result: Result, history: History, folder: Path) -> str | None:
    """Write all but the report into an empty folder, or say why not."""
    try:
        files = script_and_data(result, history, plugins.ops_for(result.backend), _source(plugins, result.backend))
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except Exception as error:  # a plugin's reference may raise anything
        return str(error) if isinstance(error, NoBundle) else describe_error(error)
    return None


def _source(plugins: Plugins, backend: str) -> PluginSource | None:
    if backend not in plugins.backends:
        return None
    module = plugins.modules[backend]
    if module.__package__:  # part of an installed package, which is the backend's own library
        return PluginSource(module.__name__)
    path = Path(str(module.__file__))
    return PluginSource(path.name, plugin_files(path))
