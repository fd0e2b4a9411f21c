"""Speed-up, memory, launch time and the first call: their histories, alerts and comparisons, and why they changed."""

import csv
import json
import random

import pytest

from tests.app.calls import get, import_lines, items, line, send
from tests.app.servers import on_both_databases

MIB = 2**20
FUSED = {"launches": {"norm": 1, "aten::empty": 2}, "allocations": 2, "tuned": {"norm": {"BLOCK_M": "128"}}}
COPYING = {
    "launches": {"norm": 1, "aten::empty": 2, "aten::copy_": 2},
    "allocations": 2,
    "tuned": {"norm": {"BLOCK_M": "64"}},
}
WHY = "3 → 5 launches, adds aten::copy_ twice; BLOCK_M 128 → 64"


def nightly(client, *nights, first_day=1):
    for day, fields in enumerate(nights, first_day):
        import_lines(client, line(day=day, **{"median_s": 1e-3} | fields))


def alerts(client):
    return [(a["symptom"], a["state"], a["worst_cases"][0]["summary"]) for a in reversed(items(client, "/alerts"))]


def chart_of(client, path):
    page = client.get(path).raise_for_status().text
    return json.loads(page.partition('id="chart-data">')[2].partition("</script>")[0])


@on_both_databases
def test_every_measure_has_a_history_in_the_api_the_exports_and_the_pages(client):
    measures = {"baseline_s": 3e-3, "peak_bytes": 5 * 2**30, "launch_s": 7e-5, "first_call_s": 2.0}
    nightly(client, measures | {"baseline": "reference", "activity": FUSED}, measures | {"status": "fail"})
    passed, failed = items(client, "/series/1/history")
    assert ({name: passed[name] for name in measures}, {failed[name] for name in measures}) == (measures, {None})
    assert get(client, "/results/2")["peak_bytes"] == 5 * 2**30
    row = next(csv.DictReader(client.get("/api/v1/exports/series/1").text.splitlines()))
    assert (row["speedup"], row["peak_bytes"], row["baseline"]) == ("3.0", "5368709120", "reference")
    for measure, axis, value in [
        ("speedup", "speed-up (×)", 3),
        ("peak_bytes", "peak memory (GiB)", 5),
        ("launch_s", "launch time (µs)", 70),
        ("first_call_s", "first call (s)", 2),
    ]:
        chart = chart_of(client, f"/series/1?measure={measure}")
        assert (chart["axis"], [point["time"] for point in chart["points"]]) == (axis, [pytest.approx(value), None])
    assert all(words in client.get("/results/1").text for words in ("3.00×", "5 GiB", "BLOCK_M=128", "aten::empty"))


@on_both_databases
def test_one_result_with_more_memory_alerts_and_says_why(client):
    lean, fat = {"peak_bytes": 100 * MIB, "activity": FUSED}, {"peak_bytes": 150 * MIB, "activity": COPYING}
    nightly(client, lean, fat | {"disturbed": ["hot"]})
    assert alerts(client) == [("more_memory", "open", "100 MiB → 150 MiB (50% more)")]
    [alert] = items(client, "/alerts")
    [case] = alert["worst_cases"]
    assert alert["title"] == "softmax began to use 50% more memory on cudnn"
    assert (case["measure"], case["after"], case["after_s"], case["causes"]) == ("peak_bytes", 150 * MIB, None, [WHY])
    assert chart_of(client, "/alerts/1")["axis"] == "peak memory (MiB)"
    nightly(client, lean, lean, first_day=3)
    assert [state for _, state, _ in alerts(client)] == ["resolved"]


def test_accepted_memory_is_the_new_level_and_a_rise_from_nothing_counts(client):
    nightly(client, {"peak_bytes": 0}, {"peak_bytes": 512}, {"peak_bytes": MIB})
    send(client, "PATCH", "/alerts/1", state="accepted")
    nightly(client, {"peak_bytes": MIB}, {"peak_bytes": 2 * MIB}, first_day=4)
    assert alerts(client) == [
        ("more_memory", "accepted", "at most 4 KiB → 1 MiB (256.0× more)"),
        ("more_memory", "open", "1 MiB → 2 MiB (2.0× more)"),
    ]


def test_a_slower_launch_alerts_while_the_first_call_and_the_baseline_are_only_shown(client):
    noise = random.Random(0)
    nights = [
        {"launch_s": launch_s * noise.uniform(0.9, 1.1), "first_call_s": first_s, "baseline_s": baseline_s}
        for launch_s, first_s, baseline_s in [(70e-6, 1.0, 4e-3)] * 12 + [(350e-6, 9.0, 2e-3)] * 6
    ]
    nightly(client, *nights)
    [(symptom, _, summary)] = alerts(client)
    assert (symptom, "× slower" in summary) == ("slower_launch", True)
    changes = [items(client, "/series/1/changes", measure=name) for name in ("median_s", "first_call_s", "speedup")]
    assert [[(round(c["before"], 9), round(c["after"], 9)) for c in some] for some in changes] == [
        [],
        [(1, 9)],
        [(4, 2)],
    ]
    assert "50% lower: 4.00× → 2.00×" in client.get("/series/1?measure=speedup").text


@pytest.mark.parametrize(
    ("baseline_s", "words"),
    [
        (3.1e-3, "did not slow down with it (3 ms → 3.1 ms)"),
        (4e-3, "slowed down much less (3 ms → 4 ms)"),
        (6e-3, "slowed down too (3 ms → 6 ms)"),
    ],
)
def test_a_slowdown_says_what_the_call_and_its_baseline_did(client, baseline_s, words):
    before = {"baseline": "reference", "baseline_s": 3e-3, "activity": FUSED, "peak_bytes": MIB}
    after = before | {"median_s": 2e-3, "baseline_s": baseline_s, "activity": COPYING, "peak_bytes": 2 * MIB}
    nightly(client, *[before] * 6, *[after] * 5)
    causes = [WHY, f"its baseline, reference, {words}"]
    found = {alert["symptom"]: alert["worst_cases"][0]["causes"] for alert in items(client, "/alerts")}
    assert found == {"slower": causes, "more_memory": [WHY]}
    [pair] = items(client, "/compare", base="run:6", head="run:7")
    assert (pair["verdict"], pair["causes"]) == ("slower", causes)
    assert {"measure": "peak_bytes", "before": MIB, "after": 2 * MIB, "ratio": 2} in pair["shifts"]
    for path in ("/alerts/2", "/compare?base=run:6&head=run:7"):
        assert all(part in client.get(path).text for part in (WHY, words))


@pytest.mark.slow
def test_alerts_on_memory_follow_the_history_in_whatever_order_it_arrives(client):
    levels = [1] * 35 + [2] * 3 + [1] * 2 + [3] * 4
    lines = [
        line(median_s=1.0, peak_bytes=n * MIB, measured_at=f"2026-01-{1 + i // 2:02}T{i % 2:02}:00:00Z")
        for i, n in enumerate(levels)
    ]
    for track, order in (("forwards", lines), ("shuffled", random.Random(0).sample(lines, len(lines)))):
        for each in order:
            import_lines(client, each, track=track)
    stories = {
        track: sorted((a["state"], a["worst_cases"][0]["summary"]) for a in items(client, "/alerts", track=track))
        for track in ("forwards", "shuffled")
    }
    expected = [("open", "1 MiB → 3 MiB (3.0× more)"), ("resolved", "1 MiB → 2 MiB (2.0× more)")]
    assert stories == {"forwards": expected, "shuffled": expected}
