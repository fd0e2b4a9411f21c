"""Where the stand-in's environment lies."""

import sysconfig
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
ENVIRONMENT = ROOT / ".venv/stand-in-cuda"
PYTHON = ENVIRONMENT / "bin/python"
PACKAGES = ENVIRONMENT / f"lib/python{sysconfig.get_python_version()}/site-packages"
LIBRARIES = PACKAGES / "nvidia/cu13/lib"  # where PyTorch and CuPy look for NVIDIA's wheels
