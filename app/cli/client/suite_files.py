"""Telling apart suite files that have the same name, by their paths. The server records which file has each name."""

import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from app.cli.client.server import Server
from app.rules.names import storable, tidy_name
from opsuite.results import Json

_LONGEST_NAME, _LONGEST_PATH = 160, 2000


@dataclass(frozen=True)
class LocalSuite:
    file: Path
    root: Path  # the root of its checkout or, outside Git, the working directory
    repository: str | None
    first_commit: str | None

    @classmethod
    def at(cls, file: Path) -> Self:
        folder = file.parent.resolve()
        root = Path(git(folder, "rev-parse", "--show-toplevel") or Path.cwd())
        url = git(folder, "remote", "get-url", "origin").rstrip("/").removesuffix(".git")
        # Use only the URL's last part, since a fork has another owner. The path of a local clone is not a stable name.
        repository = _as_name(url.replace(":", "/").rpartition("/")[2]) if ":" in url else None
        is_whole = git(folder, "rev-parse", "--is-shallow-repository") == "false"
        first_commit = is_whole and git(folder, "rev-list", "--first-parent", "--max-parents=0", "HEAD")
        return cls(folder / file.name, root, repository or None, first_commit or None)

    @property
    def path(self) -> str:
        path = self.file.relative_to(self.root) if self.file.is_relative_to(self.root) else self.file
        return storable(path.as_posix())[-_LONGEST_PATH:]

    def settle_name(self, server: Server) -> str:
        """Choose and register the suite's name: the first free one of file name, path, and repository:path."""
        in_folder = self.path if "/" in self.path else f"./{self.path}"
        repository = self.repository or (self.first_commit or "")[:8]
        names = [_as_name(name) for name in (self.file.name, in_folder, f"{repository}:{self.path}")]
        holders = {row["name"]: row for row in server.each("/suite-files", {"name": names})}
        own = [name for name in names if name in holders and self._is_at(holders[name])]
        free = [name for name in names if name not in holders or not self._is_another(holders[name])]
        name = [*own, *free, names[-1]][0]
        self.take_name(server, name)
        return name

    def other_holder(self, server: Server, name: str) -> str | None:
        """Describe the other file that has this name on the server, if there is one."""
        for row in filter(self._is_another, server.each("/suite-files", {"name": name})):
            where = f" in {row['repository'] or 'another repository'}" * (not self._shares_repository(row))
            return f"{row['path']}{where}"
        return None

    def take_name(self, server: Server, name: str) -> None:
        place = {"path": self.path, "repository": self.repository, "first_commit": self.first_commit}
        server.post("/suite-files", {"name": name} | place)

    def _is_at(self, holder: Json) -> bool:
        return self._shares_repository(holder) and holder["path"] == self.path

    def _is_another(self, holder: Json) -> bool:
        """Whether `holder` is a different file. If this checkout lacks its path, assume that it is this file, moved."""
        there = self.root / holder["path"]
        return not self._shares_repository(holder) or (is_plain_file(there) and not there.samefile(self.file))

    def _shares_repository(self, holder: Json) -> bool:
        """Whether `holder` is in this repository, which is assumed if nothing shows otherwise.

        CI's shallow clones lack the first commit, so the repository's name is the fallback.
        """
        marks = ((self.first_commit, holder["first_commit"]), (self.repository, holder["repository"]))
        known = [ours == theirs for ours, theirs in marks if ours and theirs]
        return known[0] if known else True


def is_plain_file(path: Path) -> bool:
    with suppress(OSError):  # its name is too long, or its folder is closed to us
        return path.is_file()
    return False


def git(folder: Path, *arguments: str) -> str:
    """Return what Git prints, or an empty string if it fails or is not installed."""
    try:
        asked = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=False)
    except OSError:
        return ""
    return "" if asked.returncode else asked.stdout.decode(errors="replace").strip()


def _as_name(text: str) -> str:
    return tidy_name(storable(text))[-_LONGEST_NAME:].strip()
