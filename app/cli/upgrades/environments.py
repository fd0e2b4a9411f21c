"""Python environments for the runner, built with uv and kept in a cache."""

import fcntl
import hashlib
import json
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import Distribution, distributions, requires
from pathlib import Path
from typing import IO, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement

from app.cli.upgrades.indexes import Indexes, local_path
from app.cli.upgrades.tools import ToolFailed, toolchain
from opsuite.environment.facts import normal_name
from opsuite.errors import InputError
from opsuite.spec.schema import brief

# The runner's dependencies, at the oldest versions that a test checks. An environment that does not need them itself
# gets links to our copies, which needs no index and gives the same inputs as `opwatch check`.
RUNNER_NEEDS = {"numpy": ">=1.24", "ml-dtypes": ">=0.2,!=0.7.0"}
_TELEMETRY = "nvidia-ml-py"  # detects a disturbed GPU, and is linked too if we have it
_READY = "opwatch-ready"
_BUILT_HERE = re.compile(r"^Tag: .*-linux_", re.MULTILINE)  # a published wheel has a tag such as manylinux
_CODE = re.compile(r"\.(py|pyd|dylib|so[.\d]*)$")


class Package(NamedTuple):
    version: str
    code: dict[str, str]  # the hash of each module and library, by its path in site-packages


class Untestable(Exception):
    """A release or commit cannot be tested. The message completes the sentence "It ..."."""


@dataclass(frozen=True)
class VirtualEnv:
    folder: Path  # a virtual environment
    variables: Mapping[str, str] = field(default_factory=dict)  # beyond those that activate it

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"

    @property
    def site_packages(self) -> Path:
        return Path(sysconfig.get_path("purelib", "venv", {"base": str(self.folder)}))

    @property
    def installed(self) -> dict[str, str]:
        return {normal_name(each.name): each.version for each in distributions(path=[str(self.site_packages)])}

    @property
    def packages(self) -> dict[str, Package]:
        return {normal_name(each.name): _package(each) for each in distributions(path=[str(self.site_packages)])}

    def has_loaded(self, name: str, files: Set[Path]) -> bool:
        """Whether any of the files that a process loaded belongs to this environment's own copy of the package."""
        found = distributions(name=name, path=[str(self.site_packages)])
        return any((self.site_packages / path).resolve() in files for each in found for path in _package(each).code)

    @property
    def activated(self) -> dict[str, str]:
        path = os.pathsep.join([str(self.python.parent), os.environ.get("PATH", os.defpath)])
        return {"VIRTUAL_ENV": str(self.folder), "PATH": path, **self.variables}


class Environments:
    def __init__(self, cache: Path | None, rebuild: bool) -> None:
        default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "opwatch"
        self.indexes = Indexes()
        self._cache, self._rebuild = (cache or default).absolute(), rebuild
        self._held: dict[str, tuple[Path, IO[str]]] = {}  # by recipe, each with its lock
        try:
            (self._cache / "environments").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError("--cache", f"cannot write to {self._cache}: {error.strerror}") from None

    @property
    def bytecode_settings(self) -> dict[str, str]:
        """The variables that cache bytecode outside the user's folders."""
        return {"PYTHONPYCACHEPREFIX": str(self._cache / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}

    def holding(self, requirements: Sequence[str]) -> VirtualEnv:
        """Return an environment with these requirements.

        It is cached by the versions that they resolve to, so a requirement without a pin never gets a stale one.
        """
        try:
            pins = self.indexes.resolve(requirements)
            # The runner's dependencies must be compatible, so resolve and install both.
            if not _names(pins).isdisjoint(RUNNER_NEEDS):
                pins = self.indexes.resolve([*requirements, *map("".join, RUNNER_NEEDS.items())])
            lent = [path for name in sorted({*RUNNER_NEEDS, _TELEMETRY} - _names(pins)) for path in _files_of(name)]
            stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in self._local_wheels(pins)]
            recipe = [pins, stamps, list(map(str, lent)), toolchain()]
            return VirtualEnv(self.cached(recipe, partial(self._install, pins, lent)))
        except ToolFailed as error:
            raise Untestable(f"cannot be installed: {error}") from None

    def create(self, folder: Path) -> VirtualEnv:
        self.indexes.uv("venv", "--no-project", folder)
        return VirtualEnv(folder)

    def cached(self, recipe: object, make: Callable[[Path], None], *, afresh: bool = False) -> Path:
        """Return the cached folder for this recipe, calling `make` to fill it if needed. A failure is not cached."""
        key = json.dumps([os.path.realpath(sys.executable), sys.version, recipe])
        name = hashlib.sha256(key.encode()).hexdigest()[:16]
        if name in self._held:
            return self._held[name][0]
        folder, lock = self._take(name)
        if afresh or self._rebuild:
            for mark in folder.parent.glob(f"{name}*/{_READY}"):  # a command that is using a copy can still finish
                mark.unlink(missing_ok=True)
        if not (folder / _READY).exists():
            shutil.rmtree(folder, ignore_errors=True)
            try:
                make(folder)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                lock.close()
                raise
            (folder / _READY).touch()
        self._held[name] = folder, lock
        return folder

    def _take(self, name: str) -> tuple[Path, IO[str]]:
        """Lock the first copy of an environment that no other command is using, and return its folder and lock."""
        copy = 0
        while True:
            folder = self._cache / "environments" / f"{name}-{copy}"
            lock = folder.with_suffix(".lock").open("w")
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.close()
                copy += 1
            else:
                return folder, lock

    def _install(self, pins: Sequence[str], lent: Sequence[Path], folder: Path) -> None:
        environment, listed = self.create(folder), folder / "requirements.txt"
        listed.write_text("\n".join(pins), encoding="utf-8")
        options = ("--no-deps", f"--python={environment.python}", *self.indexes.options)
        # uv trusts its own cache for as long as the version is the same.
        fresh = (f"--reinstall-package={file.name.partition('-')[0]}" for file in self._local_wheels(pins))
        built = self._cache / "built"
        built.mkdir(exist_ok=True)
        if stale := [
            mark.name for mark in built.iterdir() if mark.name in _names(pins) and mark.read_text() != toolchain()
        ]:
            # Uv would reuse what it built from source, even with another compiler.
            self.indexes.uv("cache", "clean", *stale)
        self.indexes.uv("pip", "install", "-r", listed, *options, *fresh)
        for each in distributions(path=[str(environment.site_packages)]):
            if _BUILT_HERE.search(each.read_text("WHEEL") or ""):
                (built / normal_name(each.name)).write_text(toolchain())
        for path in lent:
            if not (link := environment.site_packages / path.name).exists():
                link.symlink_to(path)

    def _local_wheels(self, pins: Sequence[str]) -> list[Path]:
        """List the local wheels among the pins, which may have been rebuilt under the same version."""
        named = [path for pin in pins if " @ " in pin and (path := local_path(pin.partition(" @ ")[2]))]
        beginnings = tuple(normal_name(pin.replace("==", "-")) + "-" for pin in pins)
        wheels = (file for folder in self.indexes.folders for file in sorted(folder.glob("*.whl")))
        return [*filter(Path.is_file, named), *(w for w in wheels if normal_name(w.name).startswith(beginnings))]


def _package(installed: Distribution) -> Package:
    files = (file for file in installed.files or () if _CODE.search(file.name))
    return Package(installed.version, {str(file): file.hash.value if file.hash else "" for file in files})


def _names(pins: Sequence[str]) -> set[str]:
    return {normal_name(re.split(r"[^\w.-]", pin)[0]) for pin in pins}


@cache
def _files_of(name: str) -> list[Path]:
    """List the top-level files and folders of a distribution that is installed here."""
    ours = next(iter(distributions(name=name)), None)
    tops = {file.parts[0] for file in (ours and ours.files) or ()} - {"..", "__pycache__"}
    return [Path(str(ours.locate_file(top))) for top in sorted(tops) if ours]


def parse_requirement(option: str, text: str) -> Requirement:
    """Parse a requirement, which may also be the path of a wheel."""
    if text.endswith(".whl") and Path(text).is_file():
        text = f"{Path(text).name.partition('-')[0]} @ {Path(text).absolute().as_uri()}"
    try:
        return Requirement(" ".join(text.split()))
    except InvalidRequirement:
        raise InputError(option, f"{brief(text)} is neither a wheel nor a requirement such as triton==3.2.0") from None


def companions(texts: Sequence[str], under_test: Collection[str] = ()) -> Iterator[str]:
    """Yield the requirements of --with. `opwatch[cuda13]` expands to that extra's, except the packages under test."""
    for wanted in (parse_requirement("--with", text) for text in texts):
        if normal_name(wanted.name) != "opwatch":
            yield str(wanted)
            continue
        for needed in map(Requirement, requires("opwatch") or ()):
            marker, needed.marker = needed.marker, None
            is_wanted = marker and any(marker.evaluate({"extra": extra}) for extra in wanted.extras)
            if is_wanted and normal_name(needed.name) not in map(normal_name, under_test):
                yield str(needed)
