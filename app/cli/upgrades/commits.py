"""Versions from a git repository. Each commit is built in its own clone, so the user's packages are untouched."""

import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import distributions
from pathlib import Path

from app.cli.upgrades.environments import Environments, Untestable, VirtualEnv, companions
from app.cli.upgrades.indexes import local_path
from app.cli.upgrades.measuring import Loaded, RunnerSetup, Versions, Workload
from app.cli.upgrades.tools import ToolFailed, run_tool, toolchain, uv_program
from opsuite.environment.checkout import CHECKOUT_ROOTS, import_root, is_installed
from opsuite.errors import InputError
from opsuite.spec.schema import brief

_SHORT = 12
_WORKING_TREE = "the checkout"
# A hook or an alias may have set these, and they would point a clone's commands at the user's checkout.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_ANY_REPOSITORY = ("env", *(f"--unset={name}" for name in _REPOSITORY_VARIABLES))
_OUR_PACKAGES = [Path(__file__).resolve().parents[3] / name for name in ("opsuite", "opwatch")]


@dataclass(frozen=True)
class Build:
    command: str | None
    timeout_s: float
    extra: Sequence[str]  # the requirements of --with


class Repository(Versions):
    """Versions that are commits. This is the base of a search's range and of the two sides of a gate."""

    noun = "commit"
    hint = ""  # added to the error for a repository or revision that is not found

    def __init__(self, environments: Environments, repo: Path, build: Build) -> None:
        self._build = replace(build, extra=list(companions(build.extra)))
        try:
            self._root = Path(_git(repo, "rev-parse", "--show-toplevel"))
        except ToolFailed as error:
            raise InputError("--repo", f"{error}{self.hint}") from None
        super().__init__(environments, self._root.name, [])

    def title(self, position: int) -> str:
        return self.names[position][:_SHORT]

    def prepare(self, position: int, workload: Workload) -> RunnerSetup:
        commit, plugins = self.names[position], workload.plugins
        # The import order is: what the build installs, then the clone, then any copy that is installed here.
        sources = [self._root, self._root / "src", *filter(self._is_source, map(import_root, plugins))]
        own = [self.environments.holding(self._build.extra).site_packages] if self._build.extra else []
        layers = [*sources, *own, *(Path(entry) for entry in sys.path[1:] if entry)]
        built_with = [toolchain(self._build.command), _installed_here()] if self._build.command else []
        recipe = [commit, self._build.command, list(map(str, layers)), built_with]
        folder = self.environments.cached(recipe, partial(self._make, commit, layers), afresh=commit == _WORKING_TREE)
        source = self._source(commit, folder)
        environment = VirtualEnv(folder / "venv", self._variables(source))
        # With this, imports keep their order but use no cached bytecode, and no installed copy of the backend.
        fresh = {CHECKOUT_ROOTS: str(environment.site_packages)} if plugins else {}
        return RunnerSetup(
            environment, [self._file_in(source, commit, plugin) for plugin in plugins], source, None, fresh
        )

    def blind_spots(self, first: Loaded, last: Loaded) -> list[str]:
        files = {file for file in first.files if not any(map(file.is_relative_to, _OUR_PACKAGES))}
        assert first.setup.folder
        own = {file for file in files if file.is_relative_to(first.setup.folder.resolve().parent)}
        name = self.title(0)
        if not own:
            return [f"Both sides ran the same code: {name} loaded nothing from the repository."]
        if strays := sorted(filter(self._is_source, files - own)):
            return [f"Both sides ran the same code: {name} loaded {strays[0]} from the checkout, and not its own copy."]
        return [
            f"Both sides loaded the installed {package}, which was built from this repository. Give --build."
            for package in self._installed_from_here(files)
        ]

    def _source(self, commit: str, folder: Path) -> Path:
        return self._root if commit == _WORKING_TREE else folder / "source"

    def _make(self, commit: str, layers: Sequence[Path], folder: Path) -> None:
        source = self._source(commit, folder)
        try:
            if commit != _WORKING_TREE:
                _git(self._root, "clone", "--quiet", "--shared", "--no-checkout", ".", str(source))
                _git(source, "checkout", "--quiet", "--detach", commit)
            environment = replace(self.environments.create(folder / "venv"), variables=self._variables(source))
            lines = "".join(f"{self._moved(path, source)}\n" for path in layers)
            (environment.site_packages / "opwatch-layers.pth").write_text(lines, encoding="utf-8")
            # Or a build's `pip install` would find the user's pip, and install into the user's environment.
            for name in ("pip", "pip3"):
                (environment.python.parent / name).write_text('#!/bin/sh\nexec "${0%/*}/python" -m pip "$@"\n')
                (environment.python.parent / name).chmod(0o755)
            (environment.python.parent / "uv").symlink_to(uv_program())
            if command := self._build.command:
                run_tool([*_ANY_REPOSITORY, "sh", "-c", command], environment.activated, source, self._build.timeout_s)
        except ToolFailed as error:
            raise Untestable(f"cannot be built: {error}") from None

    def _variables(self, source: Path) -> dict[str, str]:
        entries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        return {"PYTHONPATH": os.pathsep.join(str(self._moved(Path(entry), source)) for entry in entries)}

    def _moved(self, path: Path, source: Path) -> Path:
        """Map a path in the user's checkout, such as an editable install's, to the same path in the clone."""
        path = path.resolve()
        return source / path.relative_to(self._root) if self._is_source(path) else path

    def _is_source(self, path: Path) -> bool:
        return path.is_relative_to(self._root) and not (is_installed(path) or path.is_relative_to(sys.base_prefix))

    def _file_in(self, source: Path, commit: str, file: Path) -> Path:
        """Return the commit's own version of a plugin or a suite. If the commit predates the file, copy in today's."""
        moved = self._moved(file, source)
        if moved != file.resolve() and not _git(source, "ls-tree", commit, "--", str(moved)):
            moved.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, moved)
        return moved

    def _installed_from_here(self, files: Set[Path]) -> Iterator[str]:
        """Yield the packages among these files that were built from the checkout, and installed beside opwatch."""
        for each in distributions():
            origin = local_path(json.loads(each.read_text("direct_url.json") or "{}").get("url", "https://"))
            is_ours = origin and origin.resolve().is_relative_to(self._root) and each.name != "opwatch"
            if is_ours and any(Path(str(each.locate_file(file))).resolve() in files for file in each.files or ()):
                yield each.name

    def _commit(self, option: str, revision: str) -> str:
        try:
            return _git(self._root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except ToolFailed:
            raise InputError(option, f"{brief(revision)} is not a commit in {self._root}{self.hint}") from None


class Commits(Repository):
    advice = "Only what is committed is tested, after the command in --build."
    hint = "; for a package's releases, give --package"

    def __init__(self, environments: Environments, repo: Path, build: Build, good: str, bad: str) -> None:
        super().__init__(environments, repo, build)
        first, last = self._commit("--good", good), self._commit("--bad", bad)
        if first == last:
            raise InputError("--good, --bad", "are the same commit")
        forwards = self._line(first, last)
        self.names, self.is_backwards = forwards or self._line(last, first)[::-1], not forwards
        if not self.names:
            raise InputError("--good, --bad", "neither is an ancestor of the other; start from their `git merge-base`")

    def remark(self, older: int, newer: int) -> str:
        commit = self.names[newer]
        parents, _, subject = _git(self._root, "show", "--no-patch", "--format=%P%n%s", commit).partition("\n")
        remark = f'Commit {self.title(newer)} is "{subject}".'
        if merged := [parent for parent in parents.split() if parent != self.names[older]]:
            other = merged[0][:_SHORT]
            remark += (
                f" It is a merge. To look inside, bisect from `git merge-base {self.title(older)} {other}` to {other}."
            )
        return remark

    def _line(self, older: str, newer: str) -> list[str]:
        """List the commits from `older` to `newer`, preferring first parents. Empty if `older` is not an ancestor."""
        rows = _git(self._root, "rev-list", "--ancestry-path", "--parents", f"{older}..{newer}").splitlines()
        parents = {commit: rest for commit, *rest in map(str.split, rows)}
        line = [newer] if parents else []
        while line and line[-1] != older:
            line.append(next(parent for parent in parents[line[-1]] if parent in parents or parent == older))
        return line[::-1]


class Checkout(Repository):
    """A base commit and the current working tree. Each reads its own list of cases, so a dropped case is noticed."""

    end_options = ("--base", "--plugin")
    advice = "The base is a fresh clone, so give --build for anything that git does not hold."
    hint = "; in CI, fetch enough history to have the base"

    def __init__(self, environments: Environments, repo: Path, build: Build, base: str) -> None:
        super().__init__(environments, repo, build)
        commit = self._commit("--base", base)
        # Use the merge base, so that the branch is not blamed for later commits of the base. A shallow clone may lack
        # it.
        with suppress(ToolFailed):
            commit = _git(self._root, "merge-base", commit, "HEAD")
        self.names = [commit, _WORKING_TREE]

    def prepare(self, position: int, workload: Workload) -> RunnerSetup:
        setup = super().prepare(position, workload)
        assert setup.folder
        if workload.file and position == 0:
            workload = workload.listed_in(self._file_in(setup.folder, self.names[0], workload.file))
        return setup._replace(workload=workload)

    def notes(self, first: RunnerSetup, last: RunnerSetup) -> list[str]:
        has_changed = _git(self._root, "diff", "--name-only", self.names[0])
        return [] if has_changed else ["No file that git tracks differs between the base and the checkout."]


def _installed_here() -> list[str]:
    """List the packages installed beside opwatch, since a build can use them, as it does PyTorch's headers."""
    return sorted(path.name for entry in sys.path[1:] for path in Path(entry).glob("*.dist-info"))


def _git(folder: Path, *arguments: str) -> str:
    return run_tool([*_ANY_REPOSITORY, "git", "-C", folder, *arguments]).strip()
