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
from opsuite.sources import is_recorded


def write_files(plugins: Plugins, result: Result, history: History, folder: Path) -> str | None:
    """Write all but the report into an empty folder, or say why not."""
    try:
        files = script_and_data(result, history, plugins.ops_for(result.backend), _source(plugins, result))
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except Exception as error:  # a plugin's reference may raise anything
        return str(error) if isinstance(error, NoBundle) else describe_error(error)
    return None


def _source(plugins: Plugins, result: Result) -> PluginSource | None:
    if result.backend not in plugins.backends:
        return None
    module = plugins.modules[result.backend]
    if module.__package__:  # part of an installed package, which is the backend's own library
        return PluginSource(module.__name__)
    path = Path(str(module.__file__))
    # The runner may hold other plugins, which are none of this report's business.
    loaded = {name: file for name, file in plugins.sources.files().items() if is_recorded(name, result.env)}
    return PluginSource(path.name, plugin_files(path, loaded, result.env))
