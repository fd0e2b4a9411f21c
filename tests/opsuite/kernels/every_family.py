"""All the faulty and sound kernels. A family's module, `*_kernels.py`, uses `mutant` and may list `SOUND` backends."""

from importlib import import_module
from pathlib import Path

from tests.opsuite.kernels import mutants, sound

_FAMILIES = [import_module(f"{__package__}.{path.stem}") for path in sorted(Path(__file__).parent.glob("*_kernels.py"))]

MUTANTS = mutants.MUTANTS
SOUND = [backend for module in (sound, *_FAMILIES) for backend in getattr(module, "SOUND", ())]
