"""What a result records about the machine, the libraries and the plugin that gave it."""

import hashlib
import os
import re
import socket
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import Distribution, distributions
from pathlib import Path
from types import ModuleType

import numpy as np

from opsuite.devices.base import Device
from opsuite.environment.checkout import is_installed
from opsuite.timing.telemetry import monitor_for
from opsuite.version import __version__

PLUGIN_HASH = "plugin_hash"
PLUGIN_COMMIT = "plugin_commit"
# The key that lists, space-separated, the distributions that a kernel imported while it ran. The list depends on the
# cases that ran earlier. A plugin's result has this key, even if empty, whenever imports were watched.
LATE_IMPORTS = "late_imports"
OWN_FACTS = "plugin_facts"  # the key that lists the plugin's own `facts`, comma-separated
SOURCE_FILE = "file:"  # prefix of a key that holds the hash of one of the user's files
VARIABLE = "$"  # prefix of a key that holds an environment variable
# Environment variables that change which code runs. Bug reports publish them, so none may hold a secret or a path.
_VARIABLES = (
    *("TRITON_INTERPRET", "TRITON_F32_DEFAULT", "TRITON_DEFAULT_FP_FUSION", "TRITON_DEBUG", "HELION_INTERPRET"),
    *("CUDA_LAUNCH_BLOCKING", "NVIDIA_TF32_OVERRIDE", "CUBLAS_WORKSPACE_CONFIG", "CUPY_ACCELERATORS"),
    *("TORCH_ALLOW_TF32_CUBLAS_OVERRIDE", "TORCH_CUDNN_V8_API_DISABLED", "PYTORCH_CUDA_ALLOC_CONF"),
    *("PYTORCH_ALLOC_CONF", "TORCHDYNAMO_DISABLE", "TORCH_COMPILE_DISABLE", "TORCHINDUCTOR_MAX_AUTOTUNE"),
    *("ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA", "NUMBA_ENABLE_CUDASIM", "NUMBA_DISABLE_JIT"),
    *("JAX_PLATFORMS", "JAX_ENABLE_X64"),
)

_TOP_OF_RECORD = re.compile(r"^(\w+)(?:/|\.py,|\.[\w.-]*so,)", re.MULTILINE)


def environment(device: Device | None) -> dict[str, str]:
    env = {"host": socket.gethostname(), "opwatch": __version__, "numpy": np.__version__}
    env |= {VARIABLE + name: os.environ[name] for name in _VARIABLES if os.environ.get(name)}
    env |= device.env if device else {}
    if (monitor := monitor_for(env.get("gpu_uuid"))) and monitor.driver:
        env["driver"] = monitor.driver
    return env


def variables_in(env: Mapping[str, str]) -> dict[str, str]:
    """The environment variables that a result recorded, limited to the allowed list above."""
    return {name: value for name in _VARIABLES if (value := env.get(VARIABLE + name)) and value.isprintable()}


def loaded_files() -> list[str]:
    """This process's modules and, on Linux, the files that it has mapped, by their real paths."""
    files = [vars(module).get("__file__") for module in list(sys.modules.values()) if isinstance(module, ModuleType)]
    with suppress(OSError):
        files += re.findall(r" (/.*)$", Path("/proc/self/maps").read_text(errors="surrogateescape"), re.MULTILINE)
    return sorted({os.path.realpath(file) for file in set(files) if isinstance(file, str)})


def plugin_hash(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()[:12]


def normal_name(name: str) -> str:
    """A distribution's name, normalised as package indexes do it."""
    return re.sub(r"[-_.]+", "-", name).lower()


def checkout_facts(plugin: Path) -> dict[str, str]:
    """The commit of the checkout that holds the file. An installed file has none, wherever its environment lies."""
    if is_installed(plugin):
        return {}
    try:
        asked = subprocess.run(["git", "-C", plugin.parent, "rev-parse", "--verify", "HEAD"], capture_output=True)
    except OSError:  # no git
        return {}
    return {} if asked.returncode else {PLUGIN_COMMIT: asked.stdout.decode().strip()}


class ImportWatch:
    """Records which installed distributions some code imports, through an import hook that never finds anything."""

    def __init__(self) -> None:
        self._modules: set[str] = set()
        self._on_import: Callable[[dict[str, str]], None] = lambda versions: None

    @contextmanager
    def watching(self, on_import: Callable[[dict[str, str]], None] = lambda versions: None) -> Iterator[None]:
        """Watch imports. `on_import` is called before a distribution's code runs, in case that crashes the process."""
        self._on_import = on_import
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if path is None and name not in sys.stdlib_module_names and (versions := _versions_of(name)):
            self._modules.add(name)
            self._on_import(versions)

    def versions(self) -> dict[str, str]:
        """The versions of the distributions that really loaded. Libraries also probe for modules they never import."""
        loaded = sorted(self._modules.intersection(sys.modules))
        return {name: version for module in loaded for name, version in _versions_of(module).items()}


def is_installed_in(module: str, folder: Path) -> bool:
    """Whether an installer put this top-level module there, as `pip install --target` does."""
    there = (each for each in _providers().get(module, []) if Path(str(each.locate_file(""))).absolute() == folder)
    return any(each.read_text("RECORD") for each in there)


@cache
def _versions_of(module: str) -> dict[str, str]:
    # Of two copies of one distribution, the first on the path is the one imported.
    found = (each.metadata for each in reversed(_providers().get(module, [])))
    return {normal_name(metadata["Name"]): metadata["Version"] or "" for metadata in found if metadata["Name"]}


@cache
def _providers() -> dict[str, list[Distribution]]:
    """Map top-level modules to distributions. `packages_distributions` is slow and misses compiled modules."""
    providers = defaultdict(list)
    for each in distributions():
        record = each.read_text("RECORD") or ""
        modules = {*(each.read_text("top_level.txt") or "").split(), *_TOP_OF_RECORD.findall(record)}
        if not modules:  # an editable install lists no module, but most are named after theirs
            modules = {normal_name(each.metadata["Name"] or "").replace("-", "_")}
        for module in modules:
            providers[module].append(each)
    return providers


_SECRET = {
    *("OPWATCH_DATABASE_URL", "OPWATCH_BROKER_URL", "OPWATCH_NOTIFY_URLS", "OPWATCH_TOKEN"),
    *("PGPASSWORD", "PGPASSFILE", "POSTGRES_PASSWORD", "REDIS_PASSWORD"),  # libpq's, and those of our Compose file
}


def environ_without_secrets() -> dict[str, str]:
    """The environment for a process that runs kernels, plugins, scripts or builds. Names match case-insensitively."""
    return {name: value for name, value in os.environ.items() if name.upper() not in _SECRET}
