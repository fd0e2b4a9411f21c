"""The commands that search between an alert's last good and first bad results. They are only shown, never run."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from app.http.web.formats import command_for_cases
from app.rules.environments import Facts
from app.rules.measures import measure_of
from app.rules.symptoms import AlertKind, Symptom
from app.storage.db.tables import ProblemRow
from opsuite.environment.facts import LATE_IMPORTS, OWN_FACTS, PLUGIN_COMMIT, normal_name
from opsuite.measures import Measure

MOST_PACKAGES = 3

# A result's facts are whatever its sender says, so only those that look the part go into a command.
_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,80}")
_RELEASE = re.compile(r"\d+\.\d[\w.+]{0,60}", re.ASCII)
_REVISION = re.compile(r"\w[\w./-]{0,200}", re.ASCII)
_NO_PACKAGES = ("commit", "cuda", "driver", "environment", "host", "opwatch", "python")
_GPU_WHEELS = {"cudnn": "nvidia-cudnn-cu{}", "cudnn-frontend": "nvidia-cudnn-frontend", "cupy": "cupy-cuda{}x"}


def bisect_commands(problem: ProblemRow | None, members: Sequence[ProblemRow]) -> dict[str, str]:
    """By what they search. They hold the cases of all members that share the backend of `problem`."""
    if not (problem and problem.last_good and problem.first_bad and "op" in problem.series.case.canonical):
        return {}
    # A search follows only outcomes and time.
    if problem.symptom.kind is AlertKind.OUTPUT or measure_of(problem.symptom) is not Measure.TIME:
        return {}
    if problem.symptom is Symptom.SLOW_NODE:  # no one package or commit is to blame
        return {}
    alike = [
        m.series for m in members if m.series.backend == problem.series.backend and "op" in m.series.case.canonical
    ]
    good, bad = problem.last_good.environment.facts, problem.first_bad.environment.facts
    searches = [
        *islice(_release_searches(good, bad, problem.series.backend), MOST_PACKAGES),
        *_commit_search(good, bad),
    ]
    return {subject: command_for_cases("bisect", problem.first_bad, alike, words) for subject, words in searches}


def _release_searches(good: Facts, bad: Facts, backend: str) -> Iterator[tuple[str, list[str]]]:
    cuda = "12" if bad.get("cuda", "").startswith("12") else "13"
    before, after = _packages(good, cuda), _packages(bad, cuda)
    in_step = defaultdict(list)  # jaxlib moves with jax
    for name in sorted(before.keys() & after.keys(), key=lambda name: (name == "numpy", len(name), name)):
        if before[name] != after[name]:
            in_step[before[name], after[name]].append(name)
    for (old, new), (package, *matching) in in_step.items():
        others = [f"{name}=={{version}}" for name in matching]
        if backend in ("cudnn", "cupy") or "cupy" in bad:
            others.append(f"opwatch[cuda{cuda}]")
        # A plugin gets what it imported, pinned where the ends agree. PyTorch's wheel brings its own GPU libraries.
        imported = after if LATE_IMPORTS in bad else [backend] if backend == "torch" else []
        for name in sorted({*imported} - {package, *matching, *(wheel.format(cuda) for wheel in _GPU_WHEELS.values())}):
            is_steady = name in after and before.get(name) == after[name]
            others.append(f"{name}=={after[name].partition('+')[0]}" if is_steady else name)
        extra = (word for requirement in others for word in ("--with", requirement))
        yield f"the releases of {package}", ["--package", package, "--good", old, "--bad", new, *extra]


def _commit_search(good: Facts, bad: Facts) -> Iterator[tuple[str, list[str]]]:
    for fact in ("commit", PLUGIN_COMMIT):
        old, new = good.get(fact, ""), bad.get(fact, "")
        if old != new and _REVISION.fullmatch(old) and _REVISION.fullmatch(new):
            yield "the commits, in your checkout and with --build if they need building", ["--good", old, "--bad", new]
            return


def _packages(facts: Facts, cuda: str) -> dict[str, str]:
    others = {*_NO_PACKAGES, *map(normal_name, facts.get(OWN_FACTS, "").split(","))}
    named = {normal_name(name): version for name, version in facts.items() if _RELEASE.fullmatch(version)}
    return {
        _GPU_WHEELS.get(name, name).format(cuda): version
        for name, version in named.items()
        if _NAME.fullmatch(name) and name not in others
    }
