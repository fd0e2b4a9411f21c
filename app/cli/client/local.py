"""Measuring on this machine, for upload to a track."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from app.cli.client.bench import Executor
from app.cli.client.order import Order
from app.cli.client.progress import ProgressLine, say, so_far
from app.cli.client.server import Server
from app.cli.client.suite_files import git
from app.rules.names import MAIN_BRANCHES, MAIN_TRACK, storable
from opsuite.backends import BUILT_IN
from opsuite.cases.case import Case, Catalog, case_id, parse_case
from opsuite.commands.report import outcome
from opsuite.environment.checkout import CHECKOUT_ROOTS, import_root
from opsuite.errors import InputError
from opsuite.evaluation.baselines import check_baseline
from opsuite.results import Result
from opsuite.runner import Options, Runner


class LocalBench(Executor):
    is_local = True

    def __init__(self, server: Server, order: Order, plugins: Sequence[Path], kernel_timeout_s: float) -> None:
        if plugins and order.backend in BUILT_IN:
            raise InputError("--backend", f"{order.backend} is built in, so none of the --plugin's kernels would run")
        super().__init__(server, order)
        self._runner = Runner(plugins, env=_preferring_checkout(plugins) if plugins else {})
        self._options = Options(timeout_s=kernel_timeout_s, cuda_graph=order.cuda_graph, baseline=order.baseline)
        self._checkout = plugins[0].resolve().parent if plugins else Path.cwd()
        self._cases: dict[str, Case] = {}
        self._with_every_plan: set[str] = set()

    def prepare(self) -> Catalog:
        order, runner = self._order, self._runner
        runner.describe(order.backend)
        check_baseline(order.baseline, runner.backends)
        self._cases = {case.id: case for case in order.read_cases(runner.catalog(order.backend))}
        for case in self._cases.values():
            runner.validate(case, order.backend)
        self._add_tracked_cases()
        if order.all_plans:
            self._with_every_plan.update(self._cases)
        if order.track == MAIN_TRACK and (branch := _side_branch(self._checkout)):
            where = f"This checkout is on the branch {branch}, but its results go to the track {MAIN_TRACK}"
            self.warnings.append(f"Warning: {where}, which others compare with. Give the branch a --track.")
            say(self.warnings[-1])
        return runner.catalog(order.backend)

    def measure(self) -> list[Result]:
        info = self._runner.describe(self._order.backend)
        return self._run(f"Measuring {info.name} here, on {info.device}", self._cases, self._with_every_plan)

    def measure_again(self, suspects: Sequence[Result]) -> list[Result]:
        self._runner.close()
        ids = dict.fromkeys(case_id(suspect.case) for suspect in suspects)
        return self._run("Measuring again", ids, {case_id(suspect.case) for suspect in suspects if suspect.variant})

    def close(self) -> None:
        self._runner.close()

    def _add_tracked_cases(self) -> None:
        """Add the tracked cases, as the server does for a run on its workers."""
        order = self._order
        for track in dict.fromkeys([order.track, MAIN_TRACK]):
            for row in self._server.each("/tracked-cases", {"backend": order.backend, "track": track}):
                with suppress(InputError):  # this checkout has no such op, or its op takes no such case
                    case = parse_case(row["case"], self._runner.catalog(order.backend))
                    if order.case_filter.keeps(case.canonical):
                        self._runner.validate(case, order.backend)
                        self._cases.setdefault(case.id, case)
                        self._with_every_plan.update([case.id] if row["all_plans"] else [])

    def _run(self, stage: str, ids: Collection[str], with_every_plan: Collection[str]) -> list[Result]:
        progress, counts, results = ProgressLine(), Counter[str](), []
        for done, case in enumerate(self._runner.looking_ahead(self._cases[key] for key in ids)):
            progress.show(stage, so_far(done, len(ids), counts))
            options = replace(self._options, all_plans=case.id in with_every_plan)
            for result in self._runner.run(case, self._order.backend, options):
                result.reason = result.reason and storable(result.reason)
                counts[outcome(result)] += 1
                results.append(result)
        return results


def _side_branch(folder: Path) -> str | None:
    """Return the branch that is checked out, or None for the main one. CI checks a pull request out detached."""
    branch = os.environ.get("GITHUB_HEAD_REF") or git(folder, "symbolic-ref", "--short", "HEAD")
    default = git(folder, "symbolic-ref", "--short", "refs/remotes/origin/HEAD").removeprefix("origin/")
    return None if branch in ("", default, *MAIN_BRANCHES) else branch


def _preferring_checkout(plugins: Sequence[Path]) -> dict[str, str]:
    roots = [*map(import_root, plugins), Path.cwd()]
    return {CHECKOUT_ROOTS: os.pathsep.join(map(str, roots))}
