"""The user's own source files that this process has loaded, and their hashes."""

import hashlib
import os
import re
import sys
import sysconfig
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType

from opsuite.environment.checkout import NEVER_THE_CHECKOUTS, is_installed
from opsuite.environment.facts import SOURCE_FILE, is_installed_in

# Bug reports are published, so only code files are picked up from the names that a module mentions.
CODE = (".c", ".cc", ".cpp", ".cu", ".cubin", ".cuh", ".h", ".hpp", ".ptx", ".py", ".so")
MOST_FILES = 200  # every result stores the hashes, so past this many files there is one per folder
_QUOTED = re.compile(rb"""["']([\w./-]{1,200}\.\w{1,5})["']""")
_COMPILER_CACHES = ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")  # PyTorch sets the first itself
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


class Sources:
    """Tracks the user's loaded files, each named by its path from its import root, which is the same in every checkout.

    A file is hashed when it is first seen, since a later edit does not change what runs.
    """

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._module_count = 0
        self._found: dict[Path, tuple[str, str]] = {}  # each file's name and hash

    def files(self) -> dict[str, Path]:
        self._scan_modules()
        return {name: path for path, (name, _) in self._found.items()}

    def facts(self, without: Collection[Path] = ()) -> dict[str, str]:
        self._scan_modules()
        found = {path: each for path, each in self._found.items() if path not in without}
        hashes = dict(found.values())
        if len(found) > MOST_FILES:
            folders = {_folder_of(name): path.parent for path, (name, _) in found.items()}
            hashes = {name: _folder_hash(folders[name]) for name in sorted(folders)[:MOST_FILES]}
        return {SOURCE_FILE + name: digest for name, digest in hashes.items()}

    def _scan_modules(self) -> None:
        if len(sys.modules) == self._module_count:
            return
        self._module_count = len(sys.modules)
        for name, module in list(sys.modules.items()):
            if name not in self._seen and isinstance(module, ModuleType):
                self._seen.add(name)
                if place := _locate(name, vars(module).get("__file__")):
                    self._add(*place)

    def _add(self, path: Path, root: Path) -> None:
        if path in self._found:
            return
        with suppress(OSError):
            name, digest = path.relative_to(root).as_posix(), _hash(path)
            while any(name == other for other, _ in self._found.values()):  # two plugins' folders may each have one
                name = f"_{name}"
            self._found[path] = name, digest
            for named in code_named_in(path):
                self._add(named, root)


def is_recorded(name: str, env: Mapping[str, str]) -> bool:
    return SOURCE_FILE + name in env or SOURCE_FILE + _folder_of(name) in env


def _folder_of(name: str) -> str:
    return name[: name.rfind("/") + 1] + "*"


def code_named_in(path: Path) -> Iterator[Path]:
    """The files in its folder or below that it names in quotes, such as a CUDA source, or a header."""
    for quoted in _QUOTED.findall(path.read_bytes()) if path.suffix not in (".so", ".cubin") else ():
        named = Path(quoted.decode())
        if named.suffix in CODE and not named.is_absolute() and ".." not in named.parts:
            yield from filter(os.path.isfile, [path.parent / named])


def is_users(module: str, root: Path) -> bool:
    """Whether this top-level module, imported from this folder, is not Python's, ours, installed or generated."""
    if module in NEVER_THE_CHECKOUTS or module in ("__main__", "__mp_main__"):
        return False
    caches = filter(None, map(os.environ.get, _COMPILER_CACHES))
    if any(root.is_relative_to(Path(folder).absolute()) for folder in caches):
        return False
    return not (is_installed(root) or root.is_relative_to(_STANDARD_LIBRARY) or is_installed_in(module, root))


def _locate(module: str, file: object) -> tuple[Path, Path] | None:
    """A user's module's file, and the folder that it is imported from."""
    top = module.partition(".")[0]
    # A cheap test that rejects most.
    if top in NEVER_THE_CHECKOUTS or not (isinstance(file, str) and file.endswith(CODE)):
        return None
    path = Path(file).absolute()
    root = path.parents[min(module.count(".") + (path.stem == "__init__"), len(path.parents) - 1)]
    return None if is_installed(path) or not is_users(top, root) else (path, root)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


@cache
def _folder_hash(folder: Path) -> str:
    """Hash all the code in the folder, because which files are loaded depends on the cases that have run."""
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.glob("*") if path.suffix in CODE):
        with suppress(OSError):
            digest.update(f"{path.name} {_hash(path)}".encode())
    return digest.hexdigest()[:12]
