"""Finding and sharing GPUs, through the real pynvml on a stand-in library. The kernels run on the CPU."""

import ctypes
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

import pytest

from app.node.gpus import find_gpus
from app.node.locks import machine_lock
from app.node.settings import load_node_settings
from app.runs.jobs import sweep
from opsuite.errors import InputError, Missing
from opsuite.ops import OPS
from opsuite.results import Result, Status
from opsuite.runner import BackendInfo, Runner
from tests.app.calls import counts, get, items, softmaxes, start_run
from tests.app.live_fleet import LiveFleet
from workers.worker import Worker

UUID = "GPU-aaaa-0"
OUT_OF_MEMORY = {"status": Status.ERROR, "reason": "OutOfMemoryError: Out of memory allocating 512 bytes"}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    pytest.importorskip("pynvml", reason="needs nvidia-ml-py: install the cuda13 extra")
    gxx = shutil.which("g++") or pytest.skip("needs g++")
    path = tmp_path_factory.mktemp("nvml") / "libnvidia-ml.so.1"
    subprocess.run([gxx, "-shared", "-fPIC", Path(__file__).with_name("nvml.cpp"), "-o", path], check=True)
    return path


@pytest.fixture(autouse=True)
def set_gpus(library, monkeypatch, tmp_path):
    copy = ctypes.CDLL(shutil.copy(library, tmp_path / "nvml.so"))
    monkeypatch.setattr("pynvml._nvmlGetFunctionPointer_cache", {})
    monkeypatch.setattr("pynvml.nvmlLib", copy)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    monkeypatch.delenv("CUDA_DEVICE_ORDER", raising=False)

    def set_gpus(**readings):
        for name, value in readings.items():
            ctypes.c_int.in_dll(copy, name).value = value

    return set_gpus


class ScriptedRunner(Runner):
    """Has a GPU backend and a CPU one. Each call in `script` gives one result's fields; after them, all pass."""

    backends = ("cudnn", "numpy")
    plugin_ops = MappingProxyType({})

    def __init__(self):
        super().__init__()
        self.script, self.is_open, self.missing = [], False, None

    def catalog(self, _backend=None):
        return OPS

    def close(self):
        self.is_open = False

    def require_plugins(self):
        """It has none."""

    def describe(self, backend):
        info = BackendInfo(backend, "Stand-in", "gpu", self.missing, ["softmax"], {"host": "box", "gpu_uuid": UUID})
        return info if backend == "cudnn" else replace(info, device="CPU", device_kind="cpu", missing=None)

    def run(self, case, backend, _options):
        self.is_open = True
        fields = self.script.pop(0)() if self.script else {"status": Status.PASS}
        return [Result(case=case.canonical, backend=backend, device=self.describe(backend).device, **fields)]


@pytest.fixture
def runner():
    return ScriptedRunner()


@pytest.fixture
def worker(service, runner):
    worker = Worker(service, runner, named_runners={"next": runner}, gpu_uuid=UUID)
    worker.announce()
    return worker


def labels():
    return [gpu.label for gpu in find_gpus()]


@pytest.mark.parametrize(
    ("visible", "expected"),
    [
        ("2, 0,2", ["gpu2", "gpu0"]),
        ("GPU-bbc,0", ["gpu2", "gpu0"]),
        ("1,-1,2", ["gpu1"]),
        ("MIG-dddd-3", ["mig-dddd-3"]),
        ("", []),
    ],
)
def test_cuda_visible_devices_is_honoured(monkeypatch, visible, expected):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert labels() == expected


def test_no_gpu_is_guessed_at(monkeypatch, set_gpus):
    set_gpus(mixed_models=1)
    for visible, complaint in {"GPU-bb": "names 2 of", "gpu0": "names 0 of", "1": "several models"}.items():
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
        with pytest.raises(InputError, match=complaint):
            find_gpus()
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    assert labels() == ["gpu1"]


def test_a_lost_gpu_costs_only_itself_and_a_lost_driver_is_explained(set_gpus):
    set_gpus(lost=1)
    assert labels() == ["gpu0", "gpu2"]
    set_gpus(loaded=0)
    with pytest.raises(Missing, match="Driver Not Loaded"):
        find_gpus()


@pytest.mark.parametrize(("use", "sign"), [({"processes": 1}, "another process"), ({"used_mib": 30000}, "memory")])
def test_a_gpu_in_use_is_left_alone_and_the_run_says_so(client, service, worker, runner, set_gpus, use, sign):
    set_gpus(**use)
    worker.pulse()
    on_gpu, on_cpu = start_run(client, "cudnn"), start_run(client, "numpy")
    worker.drain()
    sweep(service)
    assert [get(client, f"/runs/{run}")["state"] for run in (on_gpu, on_cpu)] == ["queued", "done"]
    assert sign in get(client, f"/runs/{on_gpu}")["waiting_reason"]
    assert get(client, f"/runs/{on_gpu}")["waiting_for"] == "gpu"
    assert [listed["state"] for listed in items(client, "/workers")] == ["waiting"]

    set_gpus(processes=0, used_mib=600)
    worker.drain()
    run = get(client, f"/runs/{on_gpu}")
    assert (run["state"], run["waiting_reason"], runner.is_open) == ("done", None, False)


def test_an_operator_can_waive_the_wait(client, service, runner, set_gpus, monkeypatch):
    monkeypatch.setenv("OPWATCH_WAIT_FOR_IDLE_GPU", "false")
    set_gpus(processes=1)
    worker = Worker(service, runner, gpu_uuid=UUID)
    worker.announce()
    run_id = start_run(client, "cudnn")
    worker.drain()
    assert get(client, f"/runs/{run_id}")["state"] == "done"


def test_all_workers_and_environments_share_one_lock_for_a_gpu(client, worker, runner):
    def try_the_lock():
        with machine_lock(load_node_settings().lock_dir, UUID) as acquired:
            return {"status": Status.FAIL if acquired else Status.PASS}

    runs = [start_run(client, "cudnn"), start_run(client, "cudnn", environment="next", track="next")]
    with machine_lock(load_node_settings().lock_dir, UUID):
        worker.drain()
    assert [get(client, f"/runs/{run}")["state"] for run in runs] == ["queued", "queued"]
    runner.script = [try_the_lock] * 2
    worker.drain()
    assert [counts(get(client, f"/runs/{run}")) for run in runs] == [{"pass": 1}] * 2


@pytest.mark.parametrize(
    "spoiled",
    [
        OUT_OF_MEMORY,
        {"status": Status.SKIPPED, "reason": "checking this case needs about 9 GiB of GPU memory, and 1 GiB is free"},
        {"status": Status.PASS, "telemetry": {"other_processes": 1}},
    ],
)
def test_a_case_is_requeued_as_often_as_someone_takes_the_gpu(client, worker, runner, set_gpus, spoiled):
    run_id = start_run(client, "cudnn", softmaxes(2))
    runner.script = [lambda: {"status": Status.PASS}] + [lambda: set_gpus(processes=1) or spoiled] * 4
    for _ in range(4):
        worker.drain()
        assert (get(client, f"/runs/{run_id}")["cases_done"], runner.is_open) == (1, False)
        set_gpus(processes=0)
    worker.drain()
    assert (counts(get(client, f"/runs/{run_id}")), items(client, "/alerts")) == ({"pass": 2}, [])


def test_running_out_of_memory_twice_on_an_idle_gpu_is_the_cases_own_error(client, worker, runner):
    run_id = start_run(client, "cudnn", softmaxes(2))
    runner.script = [lambda: OUT_OF_MEMORY] * 3
    worker.drain()
    assert [result["status"] for result in items(client, f"/runs/{run_id}/results")] == ["error", "pass"]


def test_a_backend_that_failed_to_start_in_a_crowd_is_probed_again(client, worker, runner, set_gpus):
    set_gpus(processes=1)
    runner.missing = "it failed to start: out of memory"
    worker.announce()
    set_gpus(processes=0)
    runner.missing = None
    worker.drain()
    assert {offer["missing"] for offer in items(client, "/workers")[0]["backends"]} == {None}


def test_a_driver_lost_under_a_running_worker_is_announced(client, worker, runner):
    runner.missing = "no driver"
    start_run(client, "cudnn")
    worker.drain()
    assert "no driver" in {offer["missing"] for offer in items(client, "/workers")[0]["backends"]}


@pytest.mark.slow
def test_a_node_has_a_worker_for_each_visible_gpu_and_keeps_them_without_its_driver(tmp_path, library):
    def offered():
        return {
            (worker["name"], worker["gpu_uuid"]): {o["environment"] for o in worker["backends"] if not o["missing"]}
            for worker in items(fleet.client, "/workers")
            if worker["state"] != "offline"
        }

    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nOMP_NUM_THREADS=2 exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    with LiveFleet(tmp_path, worker_name="n") as fleet:
        fleet.serve()
        node = fleet.worker(f"--env=next={python}", LD_LIBRARY_PATH=str(library.parent), CUDA_VISIBLE_DEVICES="1,2")
        node.said("is working as n:gpu1, n:gpu2")
        assert offered() == {("n:gpu1", "GPU-bbbb-1"): {"default", "next"}, ("n:gpu2", "GPU-bbcc-2"): set()}
        fleet.order(3, "pause")
        run_id = start_run(fleet.client, "twins", environment="next", track="next", all_plans=True)
        assert fleet.paused()[2] == "GPU-bbbb-1"
        fleet.resume()
        fleet.ended(run_id)
        env = items(fleet.client, f"/runs/{run_id}/results")[0]["env"]
        assert (env["environment"], env["cpu_threads"]) == ("next", "2")
        node.close()
        assert offered() == {}

        (tmp_path / "hidden/pynvml.py").write_text("raise ImportError('hidden')")
        fleet.worker().said("is working as n:gpu1, n:gpu2")
