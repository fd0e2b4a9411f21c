"""Where packages come from. uv installs and pip lists releases, and neither reads the other's settings."""

import ast
import os
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.version import InvalidVersion, Version

from app.cli.upgrades.tools import ToolFailed, run_tool, uv_program
from opsuite.errors import InputError

_PIP = (sys.executable, "-P", "-m", "pip", "--disable-pip-version-check", "--no-input")
_PIP_SECTIONS = ("global", "install", ":env:")  # a later one wins
_YES = ("1", "y", "yes", "t", "true", "on")


class Indexes:
    """Runs uv and pip, each with every index and folder that either is set up with. uv's main index wins."""

    def uv(self, *arguments: str | Path) -> str:
        return _run_uv(arguments, self._for_uv)

    def resolve(self, requirements: Sequence[str]) -> list[str]:
        """Resolve the requirements, and return a pin for each distribution."""
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".in") as file:
            print(*requirements, sep="\n", file=file, flush=True)
            lines = self.uv("pip", "compile", file.name, "--no-header", "--no-annotate", *self.options).splitlines()
        return [line for line in lines if line.strip()]

    @property
    def options(self) -> list[str]:
        """The options that uv cannot take from an environment variable."""
        return ["--no-index"] if self._pip_settings.get("no-index", "").lower() in _YES else []

    def releases(self, package: str) -> list[Version]:
        """List a package's releases, without yanked ones.

        Those for another Python are listed, to be reported as untested.
        """
        try:
            text = run_tool([*_PIP, "index", "versions", "--pre", "--ignore-requires-python", package], self._for_pip)
        except ToolFailed as error:
            cause = str(error).rpartition("ERROR: ")[2]
            raise InputError("--package", f"cannot list the releases of {package}: {cause}") from None
        found = []
        for word in re.findall(r"[^\s,]+", text.partition("Available versions:")[2].partition("\n")[0]):
            with suppress(InvalidVersion):
                found.append(Version(word))
        return found

    @property
    def folders(self) -> list[Path]:
        """The local folders among the find-links."""
        return [folder for link in self._find_links if (folder := local_path(link)) and folder.is_dir()]

    @cached_property
    def _for_uv(self) -> dict[str, str]:
        pip = self._pip_settings
        env = {"UV_FIND_LINKS": ",".join(self._find_links), "UV_PYTHON": sys.executable}
        lists = {"extra-index-url": "UV_EXTRA_INDEX_URL", "trusted-host": "UV_INSECURE_HOST"}
        for setting, name in (lists | {"constraint": "UV_CONSTRAINT"}).items():
            env[name] = f"{os.environ.get(name, '')} {pip.get(setting, '')}".replace("\n", " ").strip()
        defaults = {
            "UV_INDEX_URL": "" if self._uv_index else pip.get("index-url", ""),
            # As pip does. uv would look no further than the first index that has the name.
            "UV_INDEX_STRATEGY": "unsafe-best-match" if pip.get("extra-index-url") else "",
            "SSL_CERT_FILE": pip.get("cert", ""),
        }
        env |= {name: value for name, value in defaults.items() if name not in os.environ}
        return {name: value for name, value in env.items() if value}

    @property
    def _for_pip(self) -> dict[str, str]:
        uv, extra = self._uv_settings, self._pip_settings.get("extra-index-url", "").split()
        is_offline = not uv["--index-url"] or os.environ.get("UV_OFFLINE", "").lower() in _YES
        env = {
            "PIP_INDEX_URL": self._uv_index,
            "PIP_EXTRA_INDEX_URL": " ".join([*uv["--extra-index-url"], *extra]),
            "PIP_FIND_LINKS": " ".join(self._find_links),
            "PIP_NO_INDEX": "1" * is_offline,
        }
        return {name: value for name, value in env.items() if value}

    @property
    def _find_links(self) -> list[str]:
        """The find-links as URLs, which contain no spaces.

        Missing folders are left out, since uv would fail on them.
        """
        links = [*self._uv_settings["--find-links"], *self._pip_settings.get("find-links", "").split()]
        paths = {link: local_path(link) for link in links}
        return [path.as_uri() if path else link for link, path in paths.items() if not path or path.exists()]

    @cached_property
    def _uv_index(self) -> str:
        """uv's main index, or an empty string if it is the default one."""
        unset = {"UV_NO_CONFIG": "1", "UV_INDEX_URL": "", "UV_DEFAULT_INDEX": ""}
        defaults = _read_uv_settings(unset)["--index-url"]
        return next((url for url in self._uv_settings["--index-url"] if url.rstrip("/") not in defaults), "")

    @cached_property
    def _uv_settings(self) -> dict[str, list[str]]:
        return _read_uv_settings({})

    @cached_property
    def _pip_settings(self) -> dict[str, str]:
        lines = re.findall(r"^([\w:]+)\.([\w-]+)=(.+)$", run_tool([*_PIP, "config", "list"]), re.MULTILINE)
        return {name: ast.literal_eval(text) for wanted in _PIP_SECTIONS for at, name, text in lines if at == wanted}


def _read_uv_settings(env: dict[str, str]) -> dict[str, list[str]]:
    """Ask uv for its index settings, whether they come from its variables or its files."""
    arguments = ("pip", "compile", "-", "--no-header", "--emit-index-url", "--emit-find-links")
    settings = defaultdict(list)
    for line in _run_uv(arguments, {"UV_PYTHON": sys.executable} | env).splitlines():
        option, _, value = line.partition(" ")
        settings[option].append(value)
    return settings


def _run_uv(arguments: Sequence[str | Path], env: dict[str, str]) -> str:
    return run_tool([uv_program(), "--color=never", "--no-progress", *arguments], env)


def local_path(link: str) -> Path | None:
    parts = urlsplit(link)
    if parts.scheme not in ("", "file"):
        return None
    return Path(url2pathname(parts.path) if parts.scheme else link).expanduser().absolute()
