"""Loading users' backends, from files and entry points. Only the runner process does this."""

import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

from opsuite.backends import BUILT_IN
from opsuite.backends.backend import Backend, new_ops, op_names
from opsuite.backends.catalog import catalog_for
from opsuite.cases.case import COMMON_KEYS, suggest
from opsuite.environment.checkout import CHECKOUT_ROOTS, CheckoutFinder, import_file
from opsuite.environment.facts import LATE_IMPORTS, OWN_FACTS, PLUGIN_HASH, ImportWatch, checkout_facts, plugin_hash
from opsuite.environment.sources import Sources
from opsuite.errors import RunnerError, describe_error
from opsuite.ops import OPS
from opsuite.spec.op import Op

ENTRY_POINT_GROUP = "opwatch.backends"


class Plugins:
    def __init__(self, paths: Sequence[Path], left_out: Collection[str], announce: Callable[[str], None]) -> None:
        """Load all plugins except `left_out`. `announce` gets each name first, in case loading it crashes."""
        self.own_ops: dict[str, Op] = {}
        self.backends: dict[str, Backend] = {}
        self._hashes: dict[str, str] = {}  # of each backend's source file
        self.modules: dict[str, ModuleType] = {}  # where each backend was found
        imports = ImportWatch()
        with imports.watching():
            for name, load in self._loaders(paths).items():
                if name not in left_out:
                    announce(name)
                    with _loading(name):
                        load()
        self._versions, self.sources = imports.versions(), Sources()
        if self.backends:
            self.sources.files()  # hashes them before they can be edited

    def facts(self, backend: str) -> dict[str, str]:
        """The environment entries for this backend. Plugins share a process, so each lists the imports of all."""
        given = self.backends[backend].facts
        ours = {PLUGIN_HASH: self._hashes[backend], LATE_IMPORTS: ""} | ({OWN_FACTS: ",".join(given)} if given else {})
        checkout = checkout_facts(Path(str(self.modules[backend].__file__)))
        return self._versions | self.source_facts(backend) | given | checkout | ours

    def source_facts(self, backend: str) -> dict[str, str]:
        """Hashes of the user's files loaded so far, except the backend's own, which is `plugin_hash`."""
        return self.sources.facts(without=[Path(str(self.modules[backend].__file__)).absolute()])

    def _loaders(self, paths: Sequence[Path]) -> dict[str, Callable[[], None]]:
        if roots := os.environ.get(CHECKOUT_ROOTS):
            sys.meta_path.insert(0, CheckoutFinder(roots.split(os.pathsep)))
        entries = () if roots else entry_points(group=ENTRY_POINT_GROUP)  # they may be older copies of the files
        return {
            **{f"{entry.name} ({entry.value})": partial(self._load_entry, entry) for entry in entries},
            **{str(path): partial(self._load_file, path) for path in paths},
        }

    def _load_entry(self, entry: EntryPoint) -> None:
        self._add(entry.load(), sys.modules[entry.module])

    def _load_file(self, path: Path) -> None:
        module = import_file(path)
        self._add(module, module)

    def ops_for(self, backend: str | None) -> dict[str, Op]:
        return catalog_for(backend, self.own_ops)

    def _add(self, loaded: object, module: ModuleType) -> None:
        candidates = vars(loaded).values() if isinstance(loaded, ModuleType) else [loaded]
        backends = [candidate for candidate in candidates if isinstance(candidate, Backend)]
        if not backends:
            raise RunnerError("it defines no opwatch.Backend at its top level")
        for backend in backends:
            if backend.name in BUILT_IN or self.backends.setdefault(backend.name, backend) is not backend:
                raise RunnerError(f"there already is a backend named {backend.name!r}")
            for op in new_ops(backend):
                self._add_op(op)
            self.modules[backend.name] = module
            self._hashes[backend.name] = plugin_hash(Path(str(module.__file__)).read_bytes())
        for name in (name for backend in backends for name in op_names(backend)):
            if name not in (ops := self.ops_for(None)):
                raise RunnerError(f"it has a kernel for the unknown op {name!r}{suggest(name, ops)}")
        self._check_hidden_ops()

    def _check_hidden_ops(self) -> None:
        """Refuse a plugin's op that hides a built-in op for which another plugin has a kernel."""
        for name in self.own_ops.keys() & OPS.keys():
            users = [backend for backend in self.backends.values() if name in op_names(backend)]
            owners = [self.modules[backend.name] for backend in users if self.own_ops[name] in new_ops(backend)]
            for backend in users:
                if self.modules[backend.name] not in owners:
                    clash = f"{name!r} means the built-in op on {backend.name!r}, but another plugin defines its own"
                    raise RunnerError(f"{clash}; rename that op, or load the two apart")

    def _add_op(self, op: Op) -> None:
        if op is OPS.get(op.name):
            return
        if self.own_ops.setdefault(op.name, op) is not op:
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
