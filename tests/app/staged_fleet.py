"""Workers whose results the test dictates. Their jobs, leases and results take the real path."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import update

from app.runs import jobs
from app.storage import fleet
from app.storage.db.tables import Job
from opsuite.results import Result, Status
from opsuite.runner import BackendInfo
from tests.app.calls import H100, SOFTMAX, start_run


def taking(seconds):
    return lambda _case: {"status": Status.PASS, "median_s": seconds}


def failing(_case):
    return {"status": Status.FAIL}


def in_turn(*kernels):
    """Each kernel once, and then the last for good."""
    waiting = list(kernels)
    return lambda case: (waiting.pop(0) if len(waiting) > 1 else waiting[0])(case)


@dataclass
class Node:
    env: dict[str, str]
    kernel: Callable


class StagedFleet:
    def __init__(self, service, client, device=H100, device_kind="gpu"):
        self.service, self.client, self.nodes = service, client, {}
        self._device = {"device": device, "device_kind": device_kind}

    def install(self, name, kernel=None, cudnn="9.1", host="box"):
        node = self.nodes[name] = Node({"cudnn": cudnn, "host": host, "gpu_uuid": f"GPU-{name}"}, kernel or taking(1.0))
        info = BackendInfo(name="cudnn", missing=None, ops=["softmax"], env=node.env, **self._device)
        with self.service.database.write() as session:
            fleet.announce(session, name, [info], {}, alive_s=600)

    def run_on(self, names, cases=(SOFTMAX,)):
        """A run on each of these nodes in turn, with its re-measurements. Returns the last one's id."""
        for name in names:
            run_id = start_run(self.client, "cudnn", cases)
            with self.service.database.write() as session:
                session.execute(update(Job).where(Job.run_id == run_id).values(home=name))
            while self.work(name):
                pass
            while any(self.work(other) for other in self.nodes):
                pass
        return run_id

    def work(self, name):
        """Carry out one job, and return its assignment."""
        assignment, node = jobs.claim(self.service, name), self.nodes[name]
        if assignment:
            for case in assignment.cases:
                result = Result(
                    case=case.canonical, backend="cudnn", env=node.env, **self._device, **node.kernel(case.canonical)
                )
                jobs.record_case(self.service, assignment.lease, case, [result])
            jobs.finish(self.service, assignment.lease)
        return assignment
