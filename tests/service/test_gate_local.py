"""`opwatch run --local`, with real kernels in a real runner."""

import json
import os
import py_compile

from typer.testing import CliRunner

from app.cli import cli
from app.client import retrial
from tests.service.calls import SOFTMAX, items
from tests.service.live_server import live_server

PLUGIN = """
from opsuite import Backend
from arithmetic import softmax

mine = Backend("mine", arrays="numpy")
mine.kernel("softmax")(softmax)
"""
ARITHMETIC = """
import os, pathlib, time
import numpy as np

blip = pathlib.Path("blip")
SLOW = blip.exists() and not blip.unlink()

def softmax(x, *, out, axis):
    time.sleep(0.03 * (SLOW or "SLOW" in os.environ))
    out[...] = np.exp(x) / np.exp(x).sum(axis, keepdims=True) + 0.0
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


def test_the_checkouts_own_kernel_is_judged_and_uploaded(service, client, tmp_path, monkeypatch):
    install_a_sound_copy(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    monkeypatch.setattr(retrial, "CPU_PAUSES_S", (0, 0))
    monkeypatch.setattr(retrial, "SETTLING_ROUNDS", 0)
    (checkout := tmp_path / "checkout").mkdir()
    monkeypatch.chdir(checkout)
    (checkout / "kernels.py").write_text(PLUGIN)
    (checkout / "arithmetic.py").write_text(ARITHMETIC)
    (checkout / "cases.json").write_text("\ufeff" + json.dumps([SOFTMAX, SOFTMAX]) + "\r\n")

    with live_server(service) as url:

        def run(*options, **env):
            arguments = ["run", "--server", url, "--local", "--plugin", "kernels.py", "--backend", "mine"]
            return CliRunner().invoke(cli, [*arguments, "--cases", "cases.json", *options], env=env)

        assert run("--commit", "abc").exit_code == 0
        # The right limit for a real timing on a shared machine is another test's concern.
        client.put("/api/v1/thresholds", json={"op": "softmax", "min_change": 50}).raise_for_status()

        (checkout / "blip").touch()
        blipped = run("--track", "blip", "--against", "main")
        assert (blipped.exit_code, "1 case(s) look slower" in blipped.stderr) == (0, True), blipped.output
        (series,) = items(client, "/series", track="blip")
        (point,) = items(client, f"/series/{series['id']}/history")
        assert point["median_s"] < 0.03

        slow = run("--track", "slow", "--against", "main", SLOW="1")
        assert (slow.exit_code, "Blocked: 1 slower." in slow.stdout) == (1, True), slow.output

        edit_behind_the_bytecode(checkout / "arithmetic.py", ARITHMETIC.replace("+ 0.0", "+ 0.5"))
        wrong = run("--track", "wrong", "--against", "main")
        assert (wrong.exit_code, "Blocked: 1 new failure." in wrong.stdout) == (1, True), wrong.output

    runs = [(run["track"], run["suite"], run["commit"]) for run in reversed(items(client, "/runs"))]
    assert runs == [("main", "cases.json", "abc"), *((name, "cases.json", None) for name in ("blip", "slow", "wrong"))]
