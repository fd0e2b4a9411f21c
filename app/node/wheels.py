"""Wheels that install the same files under different names. pip lets the later one overwrite the earlier."""

import json
import re
import subprocess
from importlib import metadata

from opsuite.errors import RunnerError

# The builds of one library for each release of CUDA.
_RIVALS = (re.compile(r"nvidia-cudnn-cu\d+"), re.compile(r"cupy(-cuda\w+)?"))


def check_wheels(python: str) -> str:
    """List the cuDNN and CuPy wheels that a Python has. Raise `RunnerError` if two of them clash."""
    found: list[str] = []
    for folder in _import_path(python):
        versions = {
            re.sub(r"[-_.]+", "-", wheel.name or "").lower(): wheel.version
            for wheel in metadata.distributions(path=[folder])
        }
        for pattern in _RIVALS:
            names = sorted(filter(pattern.fullmatch, versions))
            wheels = [f"{name} {versions[name]}" for name in names]
            if len(names) > 1:
                raise RunnerError(
                    f"{' and '.join(wheels)} write the same files in {folder}; run `{python} -m pip uninstall "
                    f"{' '.join(names)}`, then install opwatch with all its extras in one command"
                )
            found += wheels
    return ", ".join(found) or "none are installed"


def _import_path(python: str) -> list[str]:
    command = [python, "-P", "-c", "import json, sys; print(json.dumps(sys.path))"]
    try:
        printed = subprocess.run(command, capture_output=True, check=True, timeout=60).stdout
        return list(json.loads(printed.splitlines()[-1]))
    except (OSError, subprocess.SubprocessError, ValueError, IndexError) as error:
        raise RunnerError(f"cannot ask {python} what it has installed: {error}") from error
