"""Liger-Kernel's public benchmark history, imported night by night: which alerts stand at its end, and are they true?

    python -m benchmarks.liger_history FOLDER [--shuffle SEED]

FOLDER holds a `DATE_COMMIT.csv.gz` for each run. Each provider becomes a backend, and only the times are used.
"""

import argparse
import csv
import gzip
import json
import random
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from fastapi.testclient import TestClient

from app.db.migrate import upgrade
from app.server.application import create_app
from app.service import open_service
from app.settings import Settings
from opsuite.results import Json

BACK_WITHIN = 1.05
LAST_RUNS = 3


def result_lines(path: Path) -> list[Json]:
    with gzip.open(path, "rt") as file:
        return [
            {
                "case": {
                    "benchmark": row["kernel_name"],
                    "params": json.loads(row["extra_benchmark_config_str"])
                    | {"pass": row["kernel_operation_mode"], row["x_name"]: row["x_value"]},
                },
                "backend": row["kernel_provider"],
                "device": row["gpu_name"],
                "status": "pass",
                "median_s": float(row["y_value_50"]) / 1000,
                "measured_at": row["timestamp"].replace(" ", "T") + "Z",
                "env": {"liger": row["liger_version"]},
            }
            for row in csv.DictReader(file)
            if row["metric_name"] == "speed"
        ]


def every(client: TestClient, path: str) -> list[Any]:
    found: list[Any] = []
    query = {"limit": "200"}
    while True:
        page = client.get(f"/api/v1{path}", params=query).raise_for_status().json()
        found += page["items"]
        if page["next"] is None:
            return found
        query["cursor"] = page["next"]


def report(client: TestClient) -> None:
    alerts = every(client, "/alerts")[::-1]
    slow = back_last = back_usually = 0
    for alert in alerts:
        if alert["state"] != "open" and alert["kind"] != "node":
            continue
        print(
            f"{alert['id']} {alert['state']} {alert['symptom']}, from run {alert['first_bad_run_id']}: {alert['title']}"
        )
        print(f"    {alert['series_count']} series; changed: {alert['environment_change'] or 'nothing'}")
        cases = client.get(f"/api/v1/alerts/{alert['id']}?cases=1000").raise_for_status().json()["worst_cases"]
        ongoing = [case for case in cases if case["before_s"] and not case["recovered_at"]]
        for rank, case in enumerate(ongoing):
            timings = [result["median_s"] for result in every(client, f"/series/{case['series_id']}/history")]
            slow += 1
            back_last += timings[-1] <= BACK_WITHIN * case["before_s"]
            back_usually += median(timings[-LAST_RUNS:]) <= BACK_WITHIN * case["before_s"]
            if rank in (0, len(ongoing) - 1):
                print(f"    {case['name'][:90]} on {case['backend']}: {case['summary']}")
                print("      % of its old level:", *(round(100 * each / case["before_s"]) for each in timings))
    print(
        f"{len(alerts)} alerts in all. {sum(a['state'] == 'open' for a in alerts)} are open, with {slow} slow series."
    )
    print(f"Within 5% of their old level: {back_last} by the last run, {back_usually} by the median of the last three.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shuffle", type=int, metavar="SEED", help="import the runs in a random order")
    given = parser.parse_args()
    runs = sorted(map(result_lines, given.folder.glob("*.csv.gz")), key=lambda lines: lines[0]["measured_at"])
    if given.shuffle is not None:
        random.Random(given.shuffle).shuffle(runs)
    with TemporaryDirectory() as folder, open_service(Settings(data=Path(folder))) as service:
        upgrade(service.database)
        client, began = TestClient(create_app(service)), time.process_time()
        for lines in runs:
            content = "".join(json.dumps(line) + "\n" for line in lines)
            client.post("/api/v1/imports?format=opwatch", content=content).raise_for_status()
        print(f"{len(runs)} runs, {sum(map(len, runs)):,} timings, {time.process_time() - began:.0f} s of CPU")
        report(client)


if __name__ == "__main__":
    main()
