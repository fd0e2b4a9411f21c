"""Loading users' backends, from files and entry points. Only the runner process does this."""

import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from opsuite.backend import Backend, new_ops, op_names
from opsuite.backends import BUILT_IN
from opsuite.cases import COMMON_KEYS, suggest
from opsuite.checkout import CHECKOUT_ROOTS, CheckoutFinder, import_file
from opsuite.errors import RunnerError, describe_error
from opsuite.op import Op
from opsuite.ops import OPS

ENTRY_POINT_GROUP = "opwatch.backends"


class Plugins:
    def __init__(self, paths: Sequence[Path]) -> None:
        self.ops: dict[str, Op] = dict(OPS)
        self.backends: dict[str, Backend] = {}
        self.hashes: dict[str, str] = {}  # of each backend's source file
        self.modules: dict[str, ModuleType] = {}  # where each backend was found
        if roots := os.environ.get(CHECKOUT_ROOTS):
            sys.meta_path.insert(0, CheckoutFinder(roots.split(os.pathsep)))
        for entry in () if roots else entry_points(group=ENTRY_POINT_GROUP):  # they may be older copies of the files
            with _loading(f"{entry.name} ({entry.value})"):
                self._add(entry.load(), sys.modules[entry.module])
        for path in dict.fromkeys(paths):
            with _loading(str(path)):
                module = import_file(path)
                self._add(module, module)

    def _add(self, loaded: object, module: ModuleType) -> None:
        candidates = vars(loaded).values() if isinstance(loaded, ModuleType) else [loaded]
        backends = [candidate for candidate in candidates if isinstance(candidate, Backend)]
        if not backends:
            raise RunnerError("it defines no opsuite.Backend at its top level")
        for backend in backends:
            if backend.name in BUILT_IN or self.backends.setdefault(backend.name, backend) is not backend:
                raise RunnerError(f"there already is a backend named {backend.name!r}")
            for op in new_ops(backend):
                self._add_op(op)
            self.modules[backend.name] = module
            self.hashes[backend.name] = hashlib.sha256(Path(str(module.__file__)).read_bytes()).hexdigest()[:12]
        for name in (name for backend in backends for name in op_names(backend)):
            if name not in self.ops:
                raise RunnerError(f"it has a kernel for the unknown op {name!r}{suggest(name, self.ops)}")

    def _add_op(self, op: Op) -> None:
        if self.ops.setdefault(op.name, op) is not op:
            raise RunnerError(f"there already is an op named {op.name!r}")
        reserved = {*COMMON_KEYS, "op", "data", "source", "grid", "out", "workspace"}
        if clashes := reserved.intersection([*op.shapes, *op.params]):
            raise RunnerError(f"the op {op.name} uses the reserved key {min(clashes)!r}")


@contextmanager
def _loading(plugin: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        cause = error if isinstance(error, RunnerError) else describe_error(error)
        raise RunnerError(f"cannot load the plugin {plugin}: {cause}") from error
