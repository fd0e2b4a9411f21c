"""Known upstream bugs. A matching case still runs, and is shown as known rather than as a pass or a new failure."""

import json
import logging
import operator
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self

from opsuite.backends import BUILT_IN
from opsuite.cases.case import COMMON_KEYS, suggest
from opsuite.environment.facts import normal_name
from opsuite.errors import InputError
from opsuite.files import blaming, read_toml
from opsuite.ops import OPS
from opsuite.results import Fault, IssueLink, Json, Result, Status
from opsuite.spec.layouts import split_layout
from opsuite.spec.schema import brief, parse_choice

_FAULTS = (*map(str, Fault), "error", "crash", "timeout")
_KEYS = ("url", "note", "case", "backend", "device", "variant", "reason", "versions", "faults")
_CLAUSE = re.compile(r"\s*(<=|>=|==|!=|<|>)?\s*(\d+(?:\.\d+)*)\s*")
_BOUND = re.compile(r"(<=|>=|<|>) ?(\d+)")
_VERSION = re.compile(r"\d+(\.\d+)*")
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
# Only some built-in backends record these, so an issue that names one is simply not about the others.
_BUILT_IN_LIBRARIES = ("cuda", "cudnn", "cudnn-frontend", "cupy", "driver", "torch")

SHIPPED = Path(__file__).with_name("known_issues.toml")

_log = logging.getLogger(__name__)

Clause = tuple[str, tuple[int, ...]]


@dataclass(frozen=True)
class KnownIssue:
    link: IssueLink
    case: Json
    where: dict[str, str]  # patterns for backend, device, variant and reason
    versions: dict[str, list[Clause]]
    faults: frozenset[str]

    def covers(self, result: Result) -> bool:
        case = _with_defaults(result.case)
        actual = {"backend": result.backend, "device": result.device, "variant": _plan_name(result)}
        actual["reason"] = result.reason or ""
        return all(_matches(pattern, actual[key]) for key, pattern in self.where.items()) and all(
            key in case and any(_matches(pattern, value) for value in _matchable_values(key, case[key]))
            for key, pattern in self.case.items()
        )

    def affects(self, env: dict[str, str]) -> bool:
        versions = _versions(env)
        return all(_in_range(versions.get(library, ""), clauses) for library, clauses in self.versions.items())

    def misspellings(self, result: Result) -> Iterator[str]:
        """Warnings about likely typos. Only near misses count, since an unknown name may be an unloaded plugin's."""
        op = str(result.case.get("op"))
        yield from _near_misses("backend", self.where.get("backend"), BUILT_IN, result.backend)
        yield from _near_misses("device", self.where.get("device"), (), result.device)
        yield from _near_misses("case.op", self.case.get("op"), OPS, op)
        if _matches(self.case.get("op"), op) and _matches(self.where.get("backend", "*"), result.backend):
            missing = {key: value for key, value in self.case.items() if key not in result.case}
            yield from map(str, _unknown_keys(missing | {"op": self.case["op"]}))
        for key, choices in COMMON_KEYS.items():
            names_a_tensor = key == "layout" and ":" in str(self.case.get(key))
            if key in self.case and not (names_a_tensor or any(_matches(self.case[key], c) for c in choices)):
                yield f"case.{key} = {brief(self.case[key])} matches nothing{suggest(self.case[key], choices)}"

    def unrecorded(self, result: Result) -> Iterator[str]:
        versions = _versions(result.env)
        for library in self.versions:
            if library not in versions and ("backend" in self.where or library not in _BUILT_IN_LIBRARIES):
                yield f"results of {result.backend} record no version of {library}{suggest(library, versions)}"


@dataclass(frozen=True)
class KnownIssues:
    issues: tuple[KnownIssue, ...] = ()
    _seen: set[tuple[str, ...]] = field(default_factory=set, compare=False)  # so that each warning is given once

    @classmethod
    def load(cls, own: Path | None) -> Self:
        """Load the issues that opwatch ships, and then a user's own, which take precedence."""
        return cls((*cls.read(SHIPPED).issues, *(cls.read(own).issues if own else ())))

    @classmethod
    def read(cls, path: Path) -> Self:
        content = read_toml(path)
        with blaming(path):
            entries = content.pop("issue", [])
            if content or not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
                raise InputError(next(iter(content), "issue"), "this file may hold only [[issue]] tables")
            issues = []
            for index, entry in enumerate(entries):
                try:
                    issues.append(_parse(entry))
                except InputError as error:
                    raise error.within(f"issue[{index}]") from None
        return cls(tuple(issues))

    def annotate(self, result: Result) -> None:
        """Set the result's `known_issue` or `fixed_issue`, and warn of an issue that a typo keeps from matching."""
        seen = set(map(str, result.faults)) or {str(result.status)}
        is_new = self._is_new((result.backend, result.device, str(result.case.get("op"))))
        for issue in self.issues:
            if is_new:
                self._warn(issue, issue.misspellings(result))
            if not issue.covers(result):
                continue
            if not issue.affects(result.env):
                if result.status.executed:
                    self._warn(issue, issue.unrecorded(result))
                continue
            if result.status is Status.PASS:
                result.fixed_issue = issue.link
            elif seen <= issue.faults:
                result.known_issue = issue.link

    def _warn(self, issue: KnownIssue, mistakes: Iterator[str]) -> None:
        for mistake in mistakes:
            if self._is_new((issue.link["url"], mistake)):
                _log.warning("warning: the known issue %s cannot match: %s", issue.link["url"], mistake)

    def _is_new(self, key: tuple[str, ...]) -> bool:
        is_new = bool(self.issues) and key not in self._seen
        self._seen.update([key] * is_new)
        return is_new


def _parse(entry: Json) -> KnownIssue:
    for key, value in entry.items():
        if key not in _KEYS:
            raise InputError(key, f"is not a key of an issue{suggest(key, _KEYS)}")
        kind, wanted = {"case": (dict, "a table"), "versions": (dict, "a table"), "faults": (list, "a list")}.get(
            key, (str, "text")
        )
        if not isinstance(value, kind):
            raise InputError(key, f"must be {wanted}, not {brief(value)}")
    if not re.match(r"https?://\S+\Z", entry.get("url", "")):
        raise InputError("url", "must be the http(s) link to the issue in its tracker")
    if not entry.get("faults"):
        raise InputError("faults", f"must list what the bug does, from {', '.join(_FAULTS)}")
    if set(entry.get("backend", "*").split("|")) <= set(BUILT_IN):  # on any other, the op may be a plugin's own
        for error in _unknown_keys(entry.get("case", {})):
            raise error
    return KnownIssue(
        IssueLink(url=entry["url"], note=entry.get("note", "")),
        entry.get("case", {}),
        {key: entry[key] for key in ("backend", "device", "variant", "reason") if key in entry},
        {normal_name(name): _parse_range(f"versions.{name}", text) for name, text in entry.get("versions", {}).items()},
        frozenset(parse_choice("faults", fault, _FAULTS) for fault in entry["faults"]),
    )


def _unknown_keys(pattern: Json) -> Iterator[InputError]:
    """The keys of a case pattern that none of its built-in ops has. Such a key would silently match nothing."""
    ops = [op for name, op in OPS.items() if _matches(pattern.get("op"), name)]
    keys = dict.fromkeys(["op", *COMMON_KEYS, *(key for op in ops for key in (*op.shapes, *op.params))])
    for key in pattern:
        if ops and key not in keys:
            yield InputError(f"case.{key}", f"is not a key of {pattern['op']}{suggest(key, keys)}")


def _parse_range(key: str, text: object) -> list[Clause]:
    clauses = [_CLAUSE.fullmatch(part) for part in text.split(",")] if isinstance(text, str) else [None]
    if not all(clauses):
        raise InputError(key, f'must be a range such as ">=9.8, <9.13", not {brief(text)}')
    return [(clause[1] or "==", tuple(map(int, clause[2].split(".")))) for clause in clauses if clause]


def _versions(env: dict[str, str]) -> dict[str, str]:
    """The entries of `env` that look like versions, keyed by normalised name."""
    return {normal_name(name): value for name, value in env.items() if _VERSION.match(value)}


def _near_misses(key: str, pattern: object, built_in: Collection[str], actual: str) -> Iterator[str]:
    names = [*built_in, actual]
    for choice in pattern.split("|") if isinstance(pattern, str) else ():
        if not any(_matches(choice, name) for name in names):
            in_other_case = [name for name in names if _matches(choice.lower(), name.lower())]
            for meant in in_other_case[:1] or get_close_matches(choice, built_in, n=1, cutoff=0.85):
                yield f"{key} = {brief(choice)} matches nothing here; did you mean {meant!r}?"


def _in_range(version: str, clauses: list[Clause]) -> bool:
    """Whether the version satisfies every clause, to that clause's precision: 9.10.2 is == 9.10 and <= 9.10."""
    found = _VERSION.match(version)
    if not found:
        return False
    numbers = (*map(int, found[0].split(".")), 0, 0, 0)
    return all(_COMPARISONS[comparison](numbers[: len(limit)], limit) for comparison, limit in clauses)


def _plan_name(result: Result) -> str:
    return result.variant or result.ran or ""


def _with_defaults(case: Json) -> Json:
    op = OPS.get(case.get("op", ""))
    defaults: Json = {key: choices[0] for key, choices in COMMON_KEYS.items()}
    for key, param in op.params.items() if op else ():
        defaults[key] = case.get(param.default_from) if param.default_from else param.default
    return defaults | case


def _matchable_values(key: str, value: Any) -> tuple[Any, ...]:
    """The values that a pattern may match. The layout "padded:x" also matches as plain "padded"."""
    return (value, split_layout(str(value))[0]) if key == "layout" else (value,)


def _matches(pattern: object, value: object) -> bool:
    """Text is a shell pattern, with | between alternatives. A list matches item by item, or one number throughout."""
    if isinstance(pattern, str) and isinstance(value, int | float) and (bound := _BOUND.fullmatch(pattern)):
        return _COMPARISONS[bound[1]](value, int(bound[2]))
    if isinstance(pattern, str):
        text = value if isinstance(value, str) else json.dumps(value)
        return any(text == choice or fnmatchcase(text, choice) for choice in pattern.split("|"))
    if isinstance(pattern, list):
        items = value if isinstance(value, list) else [value] * len(pattern)
        return len(items) == len(pattern) and all(map(_matches, pattern, items))
    return pattern == value
