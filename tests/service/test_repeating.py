"""What is left of a run that ended early. The journeys in test_operating.py cover the forms."""

import pytest

from app.runs import jobs
from app.runs.exploring import Report, record_report
from app.runs.queries import get_run
from app.runs.repeating import the_rest
from opsuite.errors import InputError
from tests.service.calls import send, softmaxes, start_run
from tests.service.staged_fleet import StagedFleet


def rest_of(service, run_id):
    with service.database.read() as session:
        return the_rest(session, get_run(session, run_id))


def test_the_rest_is_what_some_device_has_not_run(client, service, gpus):
    run_id = start_run(client, "cudnn", softmaxes(2), labels={"suite_file": "ours"})  # before any device is known
    gpus.install("a")
    StagedFleet(service, client, device="NVIDIA L4").install("b")
    gpus.work("a")
    with pytest.raises(InputError, match="has not ended"):
        rest_of(service, run_id)
    send(client, "POST", f"/runs/{run_id}/cancel")
    rest = rest_of(service, run_id)
    assert (rest.cases, rest.device, rest.labels) == (softmaxes(2), "NVIDIA L4", {})


def test_the_rest_of_an_exploration_keeps_its_seed_and_leaves_out_finished_ops(client, service, gpus):
    gpus.install("a")
    run_id = start_run(client, "cudnn", None, explore={"ops": ["relu", "tanh"], "tries": 3, "seed": 0})
    record_report(service, jobs.claim(service, "a").lease, Report(is_last=True))
    send(client, "POST", f"/runs/{run_id}/cancel")
    assert rest_of(service, run_id).explore == {"ops": ["tanh"], "tries": 3, "seed": 0}
