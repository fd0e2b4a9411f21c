"""The rest of a run as a control: a slow machine is one alert, and no library's fault."""

import gzip
import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from app.alerts.rules.controls import RunTiming, in_slow_sessions
from tests.app.calls import get, import_lines, items, line, send, stories
from tests.app.servers import on_both_databases
from tests.app.tool_files import post
from tests.outside import outside

START = datetime(2026, 1, 1, tzinfo=UTC)
OPS, BACKENDS = ("relu", "gelu", "tanh", "softmax"), ("liger", "torch", "compile")


def night(day, version="1", slow=1, **own):
    """`slow` applies to all but softmax, a long call. `own` has the factor of a backend, or of `op_backend`."""
    noise = random.Random(day)
    return [
        line(
            case={"op": op, "x": [2, 3]},
            backend=backend,
            median_s=1e-5
            * noise.gauss(1, 0.005)
            * own.get(backend, 1)
            * own.get(f"{op}_{backend}", 1)
            * (1 if op == "softmax" else slow),
            measured_at=(START + timedelta(days=day)).isoformat(),
            env={"liger": version},
        )
        for op in OPS
        for backend in BACKENDS
    ]


def nightly(client, days, **how):
    return [import_lines(client, *night(day, **how))["id"] for day in days]


@pytest.fixture
def baseline(client):
    import_lines(client, *(result for day in range(12) for result in night(day)))


@on_both_databases
@pytest.mark.usefixtures("baseline")
def test_slow_nights_are_one_node_alert_that_lists_the_upgrade_without_blaming_it(client):
    nightly(client, [12, 13, 14], version="2", slow=9)
    [alert] = items(client, "/alerts")
    assert (alert["kind"], alert["symptom"], alert["state"], alert["series_count"]) == ("node", "slow_node", "open", 9)
    assert alert["environment_change"] == {"liger": {"before": "1", "after": "2"}}
    page = client.get("/alerts/1").text
    assert ("the machine or something that they share" in page, "opwatch bisect" in page) == (True, False)
    assert client.get(f"/results/{alert['worst_cases'][0]['first_bad']['id']}/repro.zip").status_code == 422
    nightly(client, [15], version="2")
    assert stories(client) == [("slow_node", "resolved", 9)]


@pytest.mark.usefixtures("baseline")
def test_slow_nights_are_neither_the_onset_nor_the_noise_of_a_real_step(client):
    nightly(client, [12, 13, 14], slow=9)
    normal, first_bad, *_ = nightly(client, [15]) + nightly(client, range(16, 21), relu_liger=1.1)
    [alert] = items(client, "/alerts", state="open")
    assert (alert["symptom"], alert["last_good_run_id"], alert["first_bad_run_id"]) == ("slower", normal, first_bad)
    [change] = items(client, f"/series/{alert['worst_cases'][0]['series_id']}/changes")
    assert change["run_id"] == first_bad
    assert get(client, f"/compare?base=run:{normal}&head=run:{first_bad}")["counts"]["slower"] == 1


@pytest.mark.usefixtures("baseline")
def test_a_step_that_comes_with_a_slow_night_is_found_after_it(client):
    nightly(client, [12], version="2", slow=9, relu_liger=2)
    nightly(client, range(13, 18), version="2", relu_liger=2)
    [alert] = items(client, "/alerts", state="open")
    assert (alert["symptom"], alert["series_count"], list(alert["environment_change"])) == ("slower", 1, ["liger"])
    endings = Counter(case["ending"] for case in get(client, "/alerts/1?cases=20")["worst_cases"])
    assert endings == {"recovered": 8, "node_recovered": 1}


@pytest.mark.usefixtures("baseline")
def test_one_backend_that_slows_in_every_op_is_to_blame_itself(client):
    nightly(client, range(12, 17), version="2", liger=2)
    assert stories(client) == [("slower", "open", 4)]


@pytest.mark.usefixtures("baseline")
def test_a_machine_that_stays_slow_stays_one_alert_and_hides_no_later_step(client):
    nightly(client, range(12, 30), version="2", slow=1.5)
    assert stories(client) == [("slow_node", "open", 9)]
    send(client, "PATCH", "/alerts/1", state="accepted")
    nightly(client, range(30, 35), version="2", slow=1.5, relu_liger=1.2)
    assert stories(client) == [("slow_node", "accepted", 9), ("slower", "open", 1)]
    assert get(client, "/alerts/2")["worst_cases"][0]["before_s"] == pytest.approx(1.5e-5, rel=0.02)
    nightly(client, [35, 36], version="3")
    assert stories(client, state="resolved") == stories(client)


def test_one_op_that_slows_on_every_backend_blames_no_machine():
    def run(slow_ops):
        cells = enumerate((backend, op) for backend in BACKENDS for op in OPS)
        return [RunTiming(key, key, START, "H100", backend, op, op in slow_ops) for key, (backend, op) in cells]

    assert [len(in_slow_sessions(run(OPS[:count]))) for count in (1, 2, 3)] == [0, 0, 12]


def test_ligers_slow_nights_blame_no_release_and_its_lasting_step_stands(client):
    """A few of its kernels. `benchmarks.liger_history` imports them all."""
    kernels = ("distill_jsd_loss", "rms_norm", "layer_norm", "poly_norm", "llama4_rope", "softmax")
    for path in sorted(outside("data/liger-history").glob("*.csv.gz")):
        header, *rows = gzip.decompress(path.read_bytes()).decode().splitlines()
        table = "\n".join([header, *(row for row in rows if row.partition(",")[0] in kernels)])
        post(client, table.encode(), format="csv", name=path.stem).raise_for_status()
    slow = [a["worst_cases"][0]["first_bad"]["measured_at"][:10] for a in items(client, "/alerts", kind="node")]
    assert (slow, stories(client, kind="node", state="open")) == (["2026-02-12", "2026-01-23"], [])
    standing = [get(client, f"/alerts/{alert['id']}?cases=200") for alert in items(client, "/alerts", state="open")]
    assert not any("0.7.0" in str(alert["environment_change"]) for alert in standing)
    cases = [case for alert in standing for case in alert["worst_cases"] if case["backend"] == "torch"]
    assert pytest.approx((0.087, 0.135), rel=0.02) in [(case["before_s"], case["after_s"]) for case in cases]


@pytest.mark.usefixtures("baseline")
def test_the_pages_of_a_slow_night_and_of_its_comparison_say_so(client):
    [normal], [slow] = nightly(client, [12]), nightly(client, [13], slow=9)
    paths = [f"/runs/{slow}", f"/compare?base=run:{normal}&head=run:{slow}", f"/runs/{normal}"]
    assert [f"slowed down together in run {slow}," in client.get(path).text for path in paths] == [True, True, False]
    assert "slow-machine" not in client.get(paths[-1]).text
