"""Versions that come from a package index: the two sides of an upgrade, or a range of one package's releases."""

from collections.abc import Sequence
from pathlib import Path

from packaging.version import InvalidVersion, Version

from app.client.progress import say
from app.upgrades.environments import Environments, companions, parse_requirement
from app.upgrades.measuring import Setup, Versions
from app.upgrades.tools import ToolFailed
from opsuite.errors import InputError
from opsuite.schema import brief

PLACEHOLDER = "{version}"


class Requirements(Versions):
    end_options = ("--from", "--to")

    def __init__(self, environments: Environments, old: list[str], new: list[str], extra: Sequence[str]) -> None:
        super().__init__(environments, "upgrade", [" ".join(old), " ".join(new)])
        self._sides = []
        for option, texts in zip(self.end_options, (old, new), strict=True):
            own = [parse_requirement(option, text) for text in texts]
            self._sides.append([*map(str, own), *companions(extra, [each.name for each in own])])

    def prepare(self, position: int, plugins: Sequence[Path]) -> Setup:
        return Setup(self.environments.holding(self._sides[position]), plugins)


class Releases(Versions):
    advice = f"{Versions.advice} Examples are 'numpy<2' for an old release, and 'jaxlib=={PLACEHOLDER}' to match it."

    def __init__(self, environments: Environments, package: str, good: str, bad: str, extra: Sequence[str]) -> None:
        self._package, self._extra = parse_requirement("--package", package), extra
        if self._package.specifier or self._package.url or self._package.marker:
            raise InputError("--package", "takes a name, with extras if need be; --good and --bad give the versions")
        first, last = _parse_version("--good", good), _parse_version("--bad", bad)
        self._requirements(good)  # a mistake in --with need not wait for the index
        say(f"Listing the releases of {self._package.name}.")
        try:
            listed = environments.indexes.releases(self._package.name)
        except ToolFailed as error:
            raise InputError("the settings of pip or uv", str(error)) from None
        first, last = _as_listed(first, listed), _as_listed(last, listed)
        if first == last:
            raise InputError("--good, --bad", "are the same release")
        between = {
            version
            for version in listed
            if min(first, last) < version < max(first, last)
            and (not version.is_prerelease or first.is_prerelease or last.is_prerelease)
            and version.local in (first.local, last.local)  # 2.5.0+cpu is no later than 2.5.0+cu124
        }
        names = [str(version) for version in sorted({first, last, *between}, reverse=first > last)]
        super().__init__(environments, self._package.name, names, is_backwards=first > last)

    def prepare(self, position: int, plugins: Sequence[Path]) -> Setup:
        return Setup(self.environments.holding(self._requirements(self.names[position])), plugins)

    def _requirements(self, version: str) -> list[str]:
        extra = [text.replace(PLACEHOLDER, version) for text in self._extra]
        return [f"{self._package}=={version}", *companions(extra, [self._package.name])]


def _parse_version(option: str, text: str) -> Version:
    try:
        return Version(text)
    except InvalidVersion:
        raise InputError(option, f"{brief(text)} is not a version; for commits, leave --package out") from None


def _as_listed(version: Version, listed: list[Version]) -> Version:
    """A library may report less than its wheel's version, or more: 9.19.0 for 9.19.0.56, and 2.5.0+cu124 for 2.5.0."""
    if version in listed or version.is_prerelease:
        return next((each for each in listed if each == version), version)
    longer = (each for each in listed if each.release[: len(version.release)] == version.release)
    if meant := max((each for each in longer if not each.is_prerelease), default=None):
        say(f"Taking {version} to mean {meant}.")
    return meant or version
