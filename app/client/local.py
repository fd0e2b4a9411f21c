"""Measuring on this machine, for upload to a track."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from app.client.order import Order
from app.client.progress import Progress, say, so_far
from app.client.readings import GateResult, Readings, by_key, results_of
from app.client.server import Refused, Server
from app.rules.names import storable
from opsuite.backends import BUILT_IN
from opsuite.cases import Case, Catalog
from opsuite.checkout import CHECKOUT_ROOTS
from opsuite.errors import InputError
from opsuite.report import outcome
from opsuite.results import Json
from opsuite.runner import Options, Runner


class LocalBench:
    is_local = True

    def __init__(self, server: Server, order: Order, plugins: Sequence[Path], kernel_timeout_s: float) -> None:
        if plugins and order.backend in BUILT_IN:
            raise InputError("--backend", f"{order.backend} is built in, so none of the --plugin's kernels would run")
        self._server, self._order = server, order
        self._runner = Runner(plugins, env=_preferring_checkout(plugins) if plugins else {})
        self._options = Options(timeout_s=kernel_timeout_s, all_plans=order.all_plans)
        self._cases: dict[str, Case] = {}
        self.run: Json | None = None

    def prepare(self) -> Catalog:
        # An empty file stores nothing, and shows before the work is done whether the token may write.
        with suppress(Refused):
            self._server.upload(b"", {"format": "opwatch"})
        self._runner.describe(self._order.backend)
        self._cases = {case.id: case for case in self._order.read_cases(self._runner.catalog)}
        for case in self._cases.values():
            self._runner.validate(case)
        return self._runner.catalog

    def measure(self) -> Readings:
        info = self._runner.describe(self._order.backend)
        return self._run(f"Measuring {info.name} here, on {info.device}", list(self._cases.values()), self._options)

    def measure_again(self, suspects: Sequence[GateResult]) -> Readings:
        self._runner.close()
        cases = [self._cases[case_id] for case_id in dict.fromkeys(suspect.key.case_id for suspect in suspects)]
        options = replace(self._options, all_plans=any(suspect.result.variant for suspect in suspects))
        return self._run("Measuring again", cases, options)

    def record(self, readings: Readings) -> Readings:
        """Only now, so that a blip which did not hold never reaches the track."""
        order = self._order
        lines = "".join(json.dumps(reading.result.to_json()) + "\n" for reading in readings.values())
        query = {"format": "opwatch", "track": order.track, "suite": order.filtered_name, "commit": order.commit}
        self.run, _ = self._server.upload(lines.encode(), query)
        say(f"Uploaded run {self.run['id']} to the track {order.track}: {self._server.page_of(self.run)}")
        return by_key(results_of(self._server, self.run["id"]))

    def close(self) -> None:
        self._runner.close()

    def _run(self, stage: str, cases: Sequence[Case], options: Options) -> Readings:
        progress, counts, readings = Progress(), Counter[str](), []
        for done, case in enumerate(cases):
            progress.show(stage, so_far(done, len(cases), counts))
            for result in self._runner.run(case, self._order.backend, options):
                result.reason = result.reason and storable(result.reason)
                counts[outcome(result)] += 1
                readings.append(GateResult(result))
        return by_key(readings)


def _preferring_checkout(plugins: Sequence[Path]) -> dict[str, str]:
    roots = [*map(_import_root, plugins), Path.cwd()]
    return {CHECKOUT_ROOTS: os.pathsep.join(map(str, roots))}


def _import_root(plugin: Path) -> Path:
    """The folder from which the plugin's own package is imported, or else the one that it lies in."""
    return next(folder for folder in plugin.resolve().parents if not (folder / "__init__.py").exists())
