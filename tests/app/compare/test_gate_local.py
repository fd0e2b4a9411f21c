"""`opwatch run --local`, with real kernels in a real runner."""

import json
import os
import py_compile
import subprocess

import pytest
from typer.testing import CliRunner

from app.cli.client import gate
from app.cli.main import cli
from app.runs.queries import get_run
from app.runs.tracked import track
from app.storage.results.cases import row_of_case
from opsuite.cases.case import parse_case
from tests.app.calls import SOFTMAX, items
from tests.app.live_server import live_server

PLUGIN = """
from opsuite import Backend
from arithmetic import softmax

mine = Backend("mine", arrays="numpy")
mine.kernel("softmax")(softmax)
"""
ARITHMETIC = """
import pathlib, time
import numpy as np

blip = pathlib.Path("blip")
BLIP = blip.exists() and not blip.unlink()
EDITED = 0

def softmax(x, *, out, axis):
    time.sleep(0.03 * (BLIP or EDITED))
    out[...] = np.exp(x) / np.exp(x).sum(axis, keepdims=True) + EDITED * (len(x) == 1)
"""


def install_a_sound_copy(site):
    (site / "mine-1.0.dist-info").mkdir(parents=True)
    (site / "mine-1.0.dist-info/METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (site / "mine-1.0.dist-info/entry_points.txt").write_text("[opwatch.backends]\nmine = kernels:mine\n")
    (site / "kernels.py").write_text(PLUGIN)
    (site / "arithmetic.py").write_text(ARITHMETIC)


def edit_behind_the_bytecode(path, text):
    py_compile.compile(path, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


@pytest.mark.slow
def test_the_checkouts_own_kernel_is_judged_and_uploaded(service, client, tmp_path, monkeypatch):
    install_a_sound_copy(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    monkeypatch.setattr(gate, "LONGEST_PAUSE_S", 0)
    (checkout := tmp_path / "checkout").mkdir()
    monkeypatch.chdir(checkout)
    monkeypatch.delenv("GITHUB_HEAD_REF", raising=False)
    (checkout / "kernels.py").write_text(PLUGIN)
    (checkout / "arithmetic.py").write_text(ARITHMETIC)
    (checkout / "cases.json").write_text("\ufeff" + json.dumps([SOFTMAX, SOFTMAX, {**SOFTMAX, "x": [1, 3]}]) + "\r\n")

    with live_server(service) as url:

        def run(*options):
            arguments = ["run", "--server", url, "--local", "--plugin", "kernels.py", "--backend", "mine"]
            return CliRunner().invoke(cli, [*arguments, "--cases", "cases.json", *options])

        assert run("--commit", "abc").exit_code == 0
        # So wide that only the kernel's sleep can pass it, however busy this machine is.
        client.put("/api/v1/thresholds", json={"op": "softmax", "min_change": 50}).raise_for_status()

        (checkout / "blip").touch()
        blipped = run("--track", "blip", "--against", "main")
        assert (blipped.exit_code, "2 case(s) look slower" in blipped.stderr) == (0, True), blipped.output
        assert [result["median_s"] < 0.03 for result in items(client, "/runs/2/results")] == [True, True]

        edit_behind_the_bytecode(checkout / "arithmetic.py", ARITHMETIC.replace("EDITED = 0", "EDITED = 1"))
        worse = run("--track", "worse", "--against", "main")
        assert (worse.exit_code, "Blocked: 1 new failure, 1 slower." in worse.stdout) == (1, True), worse.output

        loose = PLUGIN.replace('kernel("softmax")', 'kernel("softmax", rtol=10, atol=10)')
        (checkout / "kernels.py").write_text(loose)
        for _ in ("the first try", "a retry"):
            hidden = run("--track", "loose", "--against", "main")
            assert (hidden.exit_code, "Blocked: 2 slower." in hidden.stdout) == (1, True), hidden.output
            assert hidden.stdout.count("now held to a custom tolerance (rtol=10, atol=10)") == 2
        (checkout / "kernels.py").write_text(PLUGIN)

        subprocess.run(["git", "init", "-q", "-b", "my-idea"], check=True)
        with service.database.write() as session:
            track(session, get_run(session, 1), row_of_case(parse_case({**SOFTMAX, "x": [1, 5]})), {}, all_plans=False)
        for _ in ("the first try", "a retry"):
            again = run("--against", "main")
            assert (again.exit_code, "Blocked: 2 new failures, 1 slower." in again.stdout) == (1, True), again.output
            assert "on the branch my-idea, but its results go to the track main" in again.stderr

    runs = [(run["track"], run["suite"], run["commit"]) for run in reversed(items(client, "/runs"))][:3]
    assert runs == [("main", "cases.json", "abc"), *((name, "cases.json", None) for name in ("blip", "worse"))]
