"""Random histories with upgrades, rollbacks, a sick node and triage. Everything that speaks of them must agree."""

import io
import random
import re
import zipfile
from datetime import UTC, datetime, timedelta
from itertools import count, pairwise
from typing import NamedTuple

import pytest

from tests.app.calls import get, hours_from_now, import_lines, items, line, send, softmaxes

START = datetime(2026, 1, 1, tzinfo=UTC)
CASES = softmaxes(3)
WRONG = None
BEHAVIOURS = (10, 10, 13, 20, WRONG)  # of a case under one version: its time in µs


class Era(NamedTuple):
    """A stretch of nights on one version, imported as one run."""

    version: str
    behaviours: list[int | None]
    run_id: int
    first: str
    last: str


def play(client, rng):
    dates = ((START + timedelta(days=day)).strftime("%Y-%m-%dT%H:%M:%SZ") for day in count())
    versions, eras = {"9.0": [10] * len(CASES)}, []

    def night(version, behaviours, host="good", checked=True):
        shared = {"measured_at": next(dates), "env": {"cudnn": version, "host": host}, "checked": checked}
        return [
            line(case=case, **shared, median_s=micros * 1e-6 * rng.gauss(1, 0.003))
            if micros
            else line("fail" if checked else "pass", case=case, **shared)
            for case, micros in zip(CASES, behaviours, strict=True)
        ]

    for number in range(rng.randint(3, 5)):
        earlier = sorted(set(versions) - {eras[-1].version}) if eras else []
        version = rng.choice(earlier) if earlier and rng.random() < 0.35 else f"9.{number}"
        behaviours = versions.setdefault(version, [rng.choice(BEHAVIOURS) for _ in CASES])
        length = rng.randint(12, 16)
        nights = [night(version, behaviours, checked=n in (0, length - 1) or rng.random() < 0.8) for n in range(length)]
        run = import_lines(client, *(result for results in nights for result in results))
        eras.append(Era(version, behaviours, run["id"], nights[0][0]["measured_at"], nights[-1][0]["measured_at"]))
        triage(client, rng)
        if rng.random() < 0.4:
            faults = [rng.choice([WRONG, 10, 90]) for _ in CASES]
            sick = [result for _ in range(rng.choice([1, 6])) for result in night(version, faults, host="sick")]
            import_lines(client, *sick)
            triage(client, rng)
            send(client, "POST", "/exclusions", node="sick", since=sick[0]["measured_at"], until=next(dates))
    return eras


def triage(client, rng):
    for alert in items(client, "/alerts", state="open"):
        match rng.choice(["leave", "acknowledged", "accepted", "mute"]):
            case "mute":
                send(client, "POST", "/mutes", alert_id=alert["id"], until=hours_from_now(1), note="later")
            case "acknowledged" | "accepted" as state if state == "acknowledged" or alert["kind"] == "performance":
                send(client, "PATCH", f"/alerts/{alert['id']}", state=state)


def truth(eras, index):
    """The kind of trouble that a case is in, with the eras around its onset. None where it is as good as at first."""
    if eras[-1].behaviours[index] is WRONG:
        return next(("correctness", *pair) for pair in reversed(list(pairwise(eras))) if pair[0].behaviours[index])
    timed = [era for era in eras if era.behaviours[index]]
    now = timed[-1].behaviours[index]
    rises = (pair for pair in reversed(list(pairwise(timed))) if pair[0].behaviours[index] < now)
    return next((("performance", *pair) for pair in rises), None)


def verdicts(client, base, today, case):
    """Those of a comparison and of the gate."""
    pairs = items(client, "/compare", base=f"run:{base.run_id}", head="track:main")
    gate = send(client, "POST", "/gate", backend="cudnn", against=f"run:{base.run_id}", results=[today] * 4)
    [compared] = (pair["verdict"] for pair in pairs if pair["case"] == case)
    [gated] = (finding["kind"] for finding in gate["verdict"]["findings"] if finding["case"] == case)
    return compared, gated


@pytest.mark.parametrize("seed", [0, 1, 9, 21])
def test_alert_page_bug_report_comparison_and_gate_agree(client, seed):
    eras = play(client, random.Random(seed))
    alerts = [alert for alert in items(client, "/alerts") if alert["state"] != "resolved"]
    for series in items(client, "/series"):
        index = CASES.index(series["case"])
        today = [r for r in items(client, f"/series/{series['id']}/history") if not r["excluded"]][-1]
        result = line(today["status"], case=series["case"], median_s=today["median_s"], env=today["env"])
        spells = [
            (case["first_bad"]["measured_at"], alert, case)
            for alert in alerts
            for case in get(client, f"/alerts/{alert['id']}")["worst_cases"]
            if case["series_id"] == series["id"] and not case["recovered_at"]
        ]
        page = client.get(f"/results/{today['id']}").text
        if (trouble := truth(eras, index)) is None:
            assert (spells, "When it started" in page) == ([], False)
            assert verdicts(client, eras[0], result, series["case"]) == ("within_noise", "unchanged")
            continue

        kind, good, bad = trouble
        since, alert, case = max(spells, key=lambda spell: spell[0])
        assert (alert["kind"], case["last_good"]["measured_at"], since) == (kind, good.last, bad.first)
        assert alert["environment_change"] == {"cudnn": {"before": good.version, "after": bad.version}}
        if kind == "performance":
            assert case["after_s"] == pytest.approx(today["median_s"], rel=0.02)

        links = re.findall(r'href="/results/(\d+)"', page.split('id="since"')[1].split("</section>")[0])
        assert list(map(int, links)) == [case["first_bad"]["id"], case["last_good"]["id"]]
        bundle = zipfile.ZipFile(io.BytesIO(client.get(f"/results/{today['id']}/repro.zip").content))
        report = "".join(bundle.read(name).decode() for name in bundle.namelist() if name.endswith(".md"))
        assert f"| `cudnn` | `{good.version}` | `{bad.version}` |" in report
        expected = ("slower", "slower") if kind == "performance" else ("newly_failing", "new failure")
        assert verdicts(client, good, result, series["case"]) == expected
