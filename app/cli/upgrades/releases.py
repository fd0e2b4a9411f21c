"""Versions that come from a package index: the two sides of an upgrade, or a range of one package's releases."""

from collections.abc import Collection, Sequence

from packaging.version import InvalidVersion, Version

from app.cli.client.progress import say
from app.cli.upgrades.environments import Environments, companions, parse_requirement
from app.cli.upgrades.measuring import Loaded, RunnerSetup, Versions, Workload
from app.cli.upgrades.tools import ToolFailed
from app.compare.rules.wording import spell_difference
from app.rules.environments import stack_difference
from opsuite.environment.facts import normal_name
from opsuite.errors import InputError
from opsuite.spec.schema import brief

PLACEHOLDER = "{version}"


class Packages(Versions):
    under_test: Collection[str]

    def blind_spots(self, first: Loaded, last: Loaded) -> list[str]:
        """List the reasons why the comparison cannot see the change.

        A side must have loaded a package under test or, if those hold no code, another package that differs.
        """
        before, after = (side.setup.environment.packages for side in (first, last))
        differing = {name for name in before | after if before.get(name) != after.get(name)}
        if not differing:
            return ["Both sides installed the very same packages, so there is nothing to compare."]
        with_code = {name for side in (before, after) for name, package in side.items() if package.code}
        wanted = (differing & with_code & set(map(normal_name, self.under_test))) or differing
        if any(side.setup.environment.has_loaded(name, side.files) for side in (first, last) for name in wanted):
            return []
        return [
            f"Both sides loaded the same library: neither used its own {' or '.join(sorted(wanted))}. Check that the "
            "backend needs it, and that no other copy is on PYTHONPATH or LD_LIBRARY_PATH."
        ]

    def notes(self, first: RunnerSetup, last: RunnerSetup) -> list[str]:
        difference = stack_difference(first.environment.installed, last.environment.installed)
        return [f"Installed packages that differ: {spell_difference(difference) or 'none'}."]


class Requirements(Packages):
    end_options = ("--from", "--to")

    def __init__(self, environments: Environments, old: list[str], new: list[str], extra: Sequence[str]) -> None:
        super().__init__(environments, "upgrade", [" ".join(old), " ".join(new)])
        self._sides, self.under_test = [], []
        for option, texts in zip(self.end_options, (old, new), strict=True):
            own = [parse_requirement(option, text) for text in texts]
            self.under_test = [*self.under_test, *(each.name for each in own)]
            self._sides.append([*map(str, own), *companions(extra, [each.name for each in own])])

    def prepare(self, position: int, workload: Workload) -> RunnerSetup:
        return RunnerSetup(self.environments.holding(self._sides[position]), workload.plugins)


class Releases(Packages):
    advice = f"{Versions.advice} Examples are 'numpy<2' for an old release, and 'jaxlib=={PLACEHOLDER}' to match it."

    def __init__(self, environments: Environments, package: str, good: str, bad: str, extra: Sequence[str]) -> None:
        self._package, self._extra = parse_requirement("--package", package), extra
        if self._package.specifier or self._package.url or self._package.marker:
            raise InputError("--package", "takes a name, with extras if need be; --good and --bad give the versions")
        self.under_test = [self._package.name]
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

    def prepare(self, position: int, workload: Workload) -> RunnerSetup:
        return RunnerSetup(self.environments.holding(self._requirements(self.names[position])), workload.plugins)

    def _requirements(self, version: str) -> list[str]:
        extra = [text.replace(PLACEHOLDER, version) for text in self._extra]
        return [f"{self._package}=={version}", *companions(extra, [self._package.name])]


def _parse_version(option: str, text: str) -> Version:
    try:
        return Version(text)
    except InvalidVersion:
        raise InputError(option, f"{brief(text)} is not a version; for commits, leave --package out") from None


def _as_listed(version: Version, listed: list[Version]) -> Version:
    """Match a version to a listed release. A library may report 9.19.0 for 9.19.0.56, or 2.5.0+cu124 for 2.5.0."""
    if version in listed or version.is_prerelease:
        return next((each for each in listed if each == version), version)
    longer = (each for each in listed if each.release[: len(version.release)] == version.release)
    if meant := max((each for each in longer if not each.is_prerelease), default=None):
        say(f"Taking {version} to mean {meant}.")
    return meant or version
