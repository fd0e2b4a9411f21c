"""Liger-Kernel's public benchmark history, imported night by night: which alerts stand at its end, and are they true?

    python -m benchmarks.liger_history FOLDER [--shuffle SEED]

FOLDER holds a `DATE_COMMIT.csv.gz` for each run. They are sent as `opwatch import FOLDER` sends them.
"""

import argparse
import random
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from fastapi.testclient import TestClient

from app.http.server.application import create_app
from app.rules.measures import measure_of
from app.rules.symptoms import Symptom
from app.runtime.service import open_service
from app.settings import Settings
from app.storage.db.migrate import upgrade

BACK_WITHIN = 1.05
LAST_RUNS = 3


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
        measure = measure_of(Symptom(alert["symptom"])).value
        ongoing = [case for case in cases if case["before"] and not case["recovered_at"]]
        for rank, case in enumerate(ongoing):
            timings = [result[measure] for result in every(client, f"/series/{case['series_id']}/history")]
            slow += 1
            back_last += timings[-1] <= BACK_WITHIN * case["before"]
            back_usually += median(timings[-LAST_RUNS:]) <= BACK_WITHIN * case["before"]
            if rank in (0, len(ongoing) - 1):
                print(f"    {case['name'][:90]} on {case['backend']}: {case['summary']}")
                print("      % of its old level:", *(round(100 * each / case["before"]) for each in timings))
    print(
        f"{len(alerts)} alerts in all. {sum(a['state'] == 'open' for a in alerts)} are open, with {slow} slow series."
    )
    print(f"Within 5% of their old level: {back_last} by the last run, {back_usually} by the median of the last three.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shuffle", type=int, metavar="SEED", help="import the runs in a random order")
    given = parser.parse_args()
    runs = sorted(given.folder.glob("*.csv.gz"))
    if given.shuffle is not None:
        random.Random(given.shuffle).shuffle(runs)
    with TemporaryDirectory() as folder, open_service(Settings(data=Path(folder))) as service:
        upgrade(service.database)
        client, began = TestClient(create_app(service)), time.process_time()
        results = 0
        for path in runs:
            reply = client.post(
                "/api/v1/imports", params={"format": "csv", "name": path.name}, content=path.read_bytes()
            )
            results += reply.raise_for_status().json()["cases_total"]
        print(f"{len(runs)} runs, {results:,} results, {time.process_time() - began:.0f} s of CPU")
        report(client)


if __name__ == "__main__":
    main()
