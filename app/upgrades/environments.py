"""Python environments for the runner, built with uv and kept in a cache."""

import fcntl
import hashlib
import json
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import distributions, requires
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from app.upgrades.indexes import Indexes, local_path
from app.upgrades.tools import ToolFailed
from opsuite.environment import normal_name
from opsuite.errors import InputError
from opsuite.schema import brief

# All that the runner needs, and a test holds it to these oldest versions. An environment with no use of its own for
# them gets links to ours, which takes no index and gives the inputs that `opwatch check` gives.
RUNNER_NEEDS = {"numpy": ">=1.24", "ml-dtypes": ">=0.2,!=0.7.0"}
_TELEMETRY = "nvidia-ml-py"  # it tells of a disturbed GPU, and is linked too if we have it
_READY = "opwatch-ready"


class Untestable(Exception):
    """A release or commit says nothing about the cases. The message ends the sentence "It ..."."""


@dataclass(frozen=True)
class Environment:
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
    def activated(self) -> dict[str, str]:
        path = os.pathsep.join([str(self.python.parent), os.environ.get("PATH", os.defpath)])
        return {"VIRTUAL_ENV": str(self.folder), "PATH": path, **self.variables}


class Environments:
    def __init__(self, cache: Path | None, rebuild: bool) -> None:
        default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "opwatch"
        self.indexes = Indexes()
        self._cache, self._rebuild = (cache or default).absolute(), rebuild
        self._made: set[Path] = set()
        try:
            (self._cache / "environments").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError("--cache", f"cannot write to {self._cache}: {error.strerror}") from None

    @property
    def bytecode_settings(self) -> dict[str, str]:
        """Imports are compiled once, and leave nothing beside the user's files."""
        return {"PYTHONPYCACHEPREFIX": str(self._cache / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}

    def holding(self, requirements: Sequence[str]) -> Environment:
        """It is known by what the requirements resolve to, so one without a pin never gets a stale answer."""
        try:
            pins = self.indexes.resolve(requirements)
            if not _names(pins).isdisjoint(RUNNER_NEEDS):  # they must suit each other, so both are installed
                pins = self.indexes.resolve([*requirements, *map("".join, RUNNER_NEEDS.items())])
            lent = [path for name in sorted({*RUNNER_NEEDS, _TELEMETRY} - _names(pins)) for path in _files_of(name)]
            stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in self._local_wheels(pins)]
            recipe = [pins, stamps, list(map(str, lent))]
            return Environment(self.cached(recipe, partial(self._install, pins, lent)))
        except ToolFailed as error:
            raise Untestable(f"cannot be installed: {error}") from None

    def create(self, folder: Path) -> Environment:
        self.indexes.uv("venv", "--no-project", folder)
        return Environment(folder)

    def cached(self, recipe: object, make: Callable[[Path], None]) -> Path:
        """The folder that `make` fills for this recipe. A failure is not kept, since its cause may pass."""
        key = json.dumps([os.path.realpath(sys.executable), sys.version, recipe])
        folder = self._cache / "environments" / hashlib.sha256(key.encode()).hexdigest()[:16]
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # another command may be making it
            if not (folder / _READY).exists() or (self._rebuild and folder not in self._made):
                shutil.rmtree(folder, ignore_errors=True)
                try:
                    make(folder)
                except BaseException:
                    shutil.rmtree(folder, ignore_errors=True)
                    raise
                (folder / _READY).touch()
                self._made.add(folder)
        return folder

    def _install(self, pins: Sequence[str], lent: Sequence[Path], folder: Path) -> None:
        environment, listed = self.create(folder), folder / "requirements.txt"
        listed.write_text("\n".join(pins), encoding="utf-8")
        options = ("--no-deps", f"--python={environment.python}", *self.indexes.options)
        # uv trusts its own cache for as long as the version is the same.
        fresh = (f"--reinstall-package={file.name.partition('-')[0]}" for file in self._local_wheels(pins))
        self.indexes.uv("pip", "install", "-r", listed, *options, *fresh)
        for path in lent:
            if not (link := environment.site_packages / path.name).exists():
                link.symlink_to(path)

    def _local_wheels(self, pins: Sequence[str]) -> list[Path]:
        """A wheel on this machine may have been built again under the same version."""
        named = [path for pin in pins if " @ " in pin and (path := local_path(pin.partition(" @ ")[2]))]
        beginnings = tuple(normal_name(pin.replace("==", "-")) + "-" for pin in pins)
        wheels = (file for folder in self.indexes.folders for file in sorted(folder.glob("*.whl")))
        return [*filter(Path.is_file, named), *(w for w in wheels if normal_name(w.name).startswith(beginnings))]


def _names(pins: Sequence[str]) -> set[str]:
    return {normal_name(re.split(r"[^\w.-]", pin)[0]) for pin in pins}


@cache
def _files_of(name: str) -> list[Path]:
    """What a distribution that is installed here has at the top of site-packages."""
    ours = next(iter(distributions(name=name)), None)
    tops = {file.parts[0] for file in (ours and ours.files) or ()} - {"..", "__pycache__"}
    return [Path(str(ours.locate_file(top))) for top in sorted(tops) if ours]


def parse_requirement(option: str, text: str) -> Requirement:
    """A wheel's path counts as one."""
    if text.endswith(".whl") and Path(text).is_file():
        text = f"{Path(text).name.partition('-')[0]} @ {Path(text).absolute().as_uri()}"
    try:
        return Requirement(" ".join(text.split()))
    except InvalidRequirement:
        raise InputError(option, f"{brief(text)} is neither a wheel nor a requirement such as triton==3.2.0") from None


def companions(texts: Sequence[str], under_test: Collection[str] = ()) -> Iterator[str]:
    """The requirements of --with. `opwatch[cuda13]` stands for what that extra brings, less what is under test."""
    for wanted in (parse_requirement("--with", text) for text in texts):
        if normal_name(wanted.name) != "opwatch":
            yield str(wanted)
            continue
        for needed in map(Requirement, requires("opwatch") or ()):
            marker, needed.marker = needed.marker, None
            is_wanted = marker and any(marker.evaluate({"extra": extra}) for extra in wanted.extras)
            if is_wanted and normal_name(needed.name) not in map(normal_name, under_test):
                yield str(needed)
