"""Versions that are commits. Each is built in its own clone, so the user's checkout and packages are untouched."""

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from app.upgrades.environments import Environment, Environments, Untestable, companions
from app.upgrades.measuring import Setup, Versions
from app.upgrades.tools import ToolFailed, run_tool, uv_program
from opsuite.checkout import import_root, is_installed
from opsuite.errors import InputError
from opsuite.schema import brief

_SHORT = 12
# A hook or an alias may have set these, and they would point a clone's commands at the user's checkout.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_ANY_REPOSITORY = ("env", *(f"--unset={name}" for name in _REPOSITORY_VARIABLES))


class Commits(Versions):
    noun = "commit"
    advice = "Only what is committed is tested, after the command in --build."

    def __init__(
        self,
        environments: Environments,
        repo: Path,
        good: str,
        bad: str,
        extra: Sequence[str],
        build: str | None,
        build_timeout_s: float,
    ) -> None:
        self._extra, self._build, self._build_timeout_s = list(companions(extra)), build, build_timeout_s
        try:
            self._root = Path(_git(repo, "rev-parse", "--show-toplevel"))
        except ToolFailed as error:
            raise InputError("--repo", f"{error}; for a package's releases, give --package") from None
        first, last = self._commit("--good", good), self._commit("--bad", bad)
        if first == last:
            raise InputError("--good, --bad", "are the same commit")
        forwards = self._line(first, last)
        if not (names := forwards or self._line(last, first)[::-1]):
            raise InputError("--good, --bad", "neither is an ancestor of the other; start from their `git merge-base`")
        super().__init__(environments, self._root.name, names, is_backwards=not forwards)

    def title(self, position: int) -> str:
        return self.names[position][:_SHORT]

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

    def prepare(self, position: int, plugins: Sequence[Path]) -> Setup:
        commit = self.names[position]
        # What the build installs comes before all of these, and the clone before any copy that is installed here.
        sources = [self._root, self._root / "src", *filter(self._is_source, map(import_root, plugins))]
        own = [self.environments.holding(self._extra).site_packages] if self._extra else []
        layers = [*sources, *own, *(Path(entry) for entry in sys.path[1:] if entry)]
        recipe = [commit, self._build, list(map(str, layers))]
        folder = self.environments.cached(recipe, partial(self._make, commit, layers))
        source = folder / "source"
        files = [self._plugin_in(source, commit, plugin) for plugin in plugins]
        return Setup(Environment(folder / "venv", self._variables(source)), files, source)

    def _make(self, commit: str, layers: Sequence[Path], folder: Path) -> None:
        source = folder / "source"
        try:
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
            if self._build:
                run_tool(
                    [*_ANY_REPOSITORY, "sh", "-c", self._build], environment.activated, source, self._build_timeout_s
                )
        except ToolFailed as error:
            raise Untestable(f"cannot be built: {error}") from None

    def _variables(self, source: Path) -> dict[str, str]:
        entries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        return {"PYTHONPATH": os.pathsep.join(str(self._moved(Path(entry), source)) for entry in entries)}

    def _moved(self, path: Path, source: Path) -> Path:
        """A place in the user's checkout, such as an editable install names, becomes the same place in the clone."""
        path = path.resolve()
        return source / path.relative_to(self._root) if self._is_source(path) else path

    def _is_source(self, path: Path) -> bool:
        return path.is_relative_to(self._root) and not is_installed(path)

    def _plugin_in(self, source: Path, commit: str, plugin: Path) -> Path:
        """The commit's own version, since kernels may be in it. A commit from before the file gets today's."""
        moved = self._moved(plugin, source)
        if moved.is_relative_to(source) and not _git(source, "ls-tree", commit, "--", str(moved)):
            moved.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(plugin, moved)
        return moved

    def _commit(self, option: str, revision: str) -> str:
        try:
            return _git(self._root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except ToolFailed:
            hint = "for a package's releases, give --package"
            raise InputError(option, f"{brief(revision)} is not a commit in {self._root}; {hint}") from None

    def _line(self, older: str, newer: str) -> list[str]:
        """From one to the other, along first parents where those lead there. Empty if nothing does."""
        rows = _git(self._root, "rev-list", "--ancestry-path", "--parents", f"{older}..{newer}").splitlines()
        parents = {commit: rest for commit, *rest in map(str.split, rows)}
        line = [newer] if parents else []
        while line and line[-1] != older:
            line.append(next(parent for parent in parents[line[-1]] if parent in parents or parent == older))
        return line[::-1]


def _git(folder: Path, *arguments: str) -> str:
    return run_tool([*_ANY_REPOSITORY, "git", "-C", folder, *arguments]).strip()
