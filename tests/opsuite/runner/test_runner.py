import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from app.cli.upgrades.tools import run_tool
from opsuite.cases.case import parse_case
from opsuite.errors import RunnerError
from opsuite.repro.script import SCRIPT
from opsuite.repro.trial import try_script
from opsuite.results import Result, Status
from opsuite.runner import Options, Runner

UNTIMED = Options(timing=False)
MOODS = """
    @mine.kernel("relu")
    def moody(x, *, out):
        print("kernels may print", '{"reply": {}}')
        match len(x):
            case 2: return -x
            case 3: raise ValueError("bad launch")
            case 4: ctypes.string_at(0)
            case 5: time.sleep(600)
            case 6: raise Unsupported("not this size")
            case 7: os._exit(3)
        np.maximum(x, 0, out=out)
"""


def relu(size):
    return {"op": "relu", "x": [size]}


@pytest.mark.slow
def test_whatever_a_kernel_does_costs_one_case(check, write_plugin):
    sizes = [1, 2, 3, 4, 1, 5, 1, 6, 7, 1]
    checked = check(
        "--no-timing", cases=[relu(n) for n in sizes], plugin=write_plugin(MOODS), backend="mine", timeout=3
    )
    statuses = ["pass", "fail", "error", "crash", "pass", "timeout", "pass", "unsupported", "crash", "pass"]
    assert [(r["case"], r["status"]) for r in checked.results] == list(zip(map(relu, sizes), statuses, strict=True))
    reasons = [result["reason"] for result in checked.results]
    assert reasons[2] == "ValueError: bad launch (kernels.py, line 11)"
    assert "while running the kernel, the runner died of SIGSEGV" in reasons[3]
    assert reasons[5] == "no progress for 3 s while running the kernel"
    assert "exited with code 3" in reasons[8]
    assert checked.results[0]["ran"] == "kernels.moody"
    assert checked.code == 1


def test_a_crashing_variant_costs_only_itself(write_plugin):
    plugin = write_plugin("""
        mine.kernel("relu", variant="first")(lambda x: np.maximum(x, 0))
        mine.kernel("relu", variant="crashes")(lambda x: os.abort())
        mine.kernel("relu", variant="last")(lambda x: x * (x > 0))
    """)
    with Runner([plugin]) as runner:
        results = runner.run(parse_case(relu(8)), "mine", Options(all_plans=True))
    assert [(r.variant, r.status) for r in results] == [
        (None, "pass"),
        ("first", "pass"),
        ("crashes", "crash"),
        ("last", "pass"),
    ]
    best = min(results[1], results[3], key=lambda result: result.median_s)
    assert (results[0].best_variant, results[0].slower_than_best) == (best.variant, results[0].median_s / best.median_s)


def test_a_crashing_default_keeps_its_name_and_the_other_variants_run(write_plugin):
    plugin = write_plugin("""
        mine.kernel("relu", variant="crashes")(lambda x: os.abort())
        mine.kernel("relu", variant="sound")(lambda x: np.maximum(x, 0))
    """)
    with Runner([plugin]) as runner:
        results = runner.run(parse_case(relu(8)), "mine", Options(all_plans=True, timing=False))
    assert [(r.variant, r.default_plan, r.status) for r in results] == [
        (None, True, "crash"),
        ("crashes", True, "crash"),
        ("sound", False, "pass"),
    ]
    assert results[0].ran == "kernels.<lambda>"


def test_one_process_serves_many_cases_with_fixed_threads(write_plugin):
    plugin = write_plugin("""
        @mine.kernel("relu")
        def tell(x):
            raise Unsupported(f"{os.getpid()} {os.environ['OPENBLAS_NUM_THREADS']}")
    """)
    with Runner([plugin], env={"OPENBLAS_NUM_THREADS": "8"}) as runner:
        (told,) = {runner.run(parse_case(relu(n)), "mine", UNTIMED)[0].reason for n in (1, 2, 3)}
    pid, threads = told.split()
    assert (int(pid) != os.getpid(), threads) == (True, "1")


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().split()[2] != "Z"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_hung_runner_dies_with_its_parent(tmp_path, write_plugin):
    pid_file = tmp_path / "pid"
    plugin = write_plugin(f"""
        @mine.kernel("relu")
        def hangs_holding_the_interpreter(x):
            open({str(pid_file)!r}, "w").write(str(os.getpid()))
            ctypes.PyDLL(None).sleep(600)
    """)
    command = [sys.executable, "-m", "opsuite", "check", "--suite", "smoke", "--backend", "mine", "--plugin", plugin]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as parent:
        wait_until(lambda: pid_file.exists() and pid_file.read_text())
        assert is_running(pid_file.read_text())
        parent.kill()
    wait_until(lambda: not is_running(pid_file.read_text()))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import no_such_library", "No module named 'no_such_library' (kernels.py, line 5)"),
        ("def broken(:", "SyntaxError"),
        ("del mine", "defines no opwatch.Backend"),
        ("mine.kernel('sofmax')(print)", "did you mean 'softmax'"),
        ("other = Backend('cudnn')", "already is a backend named 'cudnn'"),
        ("Backend('other', arrays='jax')", "arrays must be"),
        ("for _ in 'ab': mine.kernel('relu')(print)", "already has a kernel for relu"),
        ("raise SystemExit(0)", "SystemExit"),
        ("os.abort()", "SIGABRT"),
    ],
)
def test_a_plugin_that_cannot_load_is_named_with_the_cause(write_plugin, source, words):
    with Runner([write_plugin(source)]) as runner, pytest.raises(RunnerError) as raised:
        runner.describe("mine")
    assert "kernels.py" in str(raised.value)
    assert words in str(raised.value)


def test_broken_plugins_cost_only_their_own_backends(tmp_path, write_plugin):
    (tmp_path / "raises.py").write_text("import no_such_library")
    (tmp_path / "crashes.py").write_text("import os; os.abort()")
    with Runner([tmp_path / "raises.py", write_plugin(MOODS), tmp_path / "crashes.py"]) as runner:
        for backend in ("numpy", "mine"):
            assert runner.run(parse_case(relu(1), runner.catalog(backend)), backend, UNTIMED)[0].status == "pass"
        with pytest.raises(RunnerError, match=r"raises\.py: .*no_such_library.*crashes\.py.*SIGABRT"):
            runner.catalog("theirs")


UNRULY = """
    hoard = []

    @mine.kernel("relu")
    def unruly(x, *, out):
        match len(x):
            case 2: os.fork()
            case 3: ctypes.PyDLL(None).fork()
            case 4: print("x" * 2**24, "last words"); os._exit(3)
            case 5: assert not os.fstat(1).st_size, "its output is kept"
            case 6:
                hoard.append(np.ones(2**28, np.uint8))
                time.sleep(600)
            case 7: hoard[:] = hoard or [np.ones(2**27, np.uint8)]
            case 8: assert not hoard
            case 9:
                while True: print("x" * 1000)
        print("x" * 2**16)
        np.maximum(x, 0, out=out)
"""


@pytest.mark.slow
def test_a_kernel_that_forks_gives_one_result(write_plugin):
    with Runner([write_plugin(UNRULY)]) as runner:
        for size, options in [(2, Options()), (3, UNTIMED), (1, UNTIMED)]:
            [result] = runner.run(parse_case(relu(size)), "mine", options)
            assert (result.case, result.status) == (relu(size), "pass")


def test_only_the_end_of_what_a_kernel_prints_is_kept(write_plugin):
    with Runner([write_plugin(UNRULY)]) as runner:
        [crashed], [passed] = (runner.run(parse_case(relu(size)), "mine", UNTIMED) for size in (4, 5))
        [endless] = runner.run(parse_case(relu(9)), "mine", Options(timeout_s=0.5))
    assert crashed.reason.endswith("xxx last words")
    assert (passed.status, endless.status) == ("pass", "timeout")


def test_a_kernel_that_leaks_costs_only_its_own_case(write_plugin, monkeypatch):
    monkeypatch.setenv("OPWATCH_RUNNER_MEMORY_MIB", "250")
    with Runner([write_plugin(UNRULY)]) as runner:
        results = [runner.run(parse_case(relu(size)), "mine", UNTIMED)[0] for size in (6, 7, 8)]
    assert [result.status for result in results] == ["crash", "pass", "pass"]
    assert "stopped at its limit of 250 MiB of memory" in results[0].reason


def test_no_code_of_a_users_inherits_our_secrets(write_plugin, monkeypatch, tmp_path):
    for name in ("OPWATCH_DATABASE_URL", "opwatch_broker_url", "OPWATCH_NOTIFY_URLS", "OPWATCH_TOKEN", "PGPASSWORD"):
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("THEIR_OWN", "kept")
    show = "import os; print(os.environ['THEIR_OWN'], 'hunter2' in str(os.environ))"
    with Runner([write_plugin(show + "; os._exit(1)")]) as runner, pytest.raises(RunnerError, match="kept False"):
        runner.require_plugins()
    (tmp_path / SCRIPT).write_text(show)
    assert try_script(tmp_path, Result(case={}, backend="mine", device="", status=Status.FAIL)).output == "kept False\n"
    assert run_tool([sys.executable, "-c", show]) == "kept False\n"


@pytest.mark.parametrize("redirection", ["--out /dev/full", "> /dev/full", "--out results.jsonl > /dev/null"])
def test_a_full_disk_is_not_a_wrong_kernel(tmp_path, redirection):
    (tmp_path / "cases.json").write_text(json.dumps([relu(size) for size in range(1, 9)]))
    command = f"ulimit -f 4; {sys.executable} -B -m opsuite check --backend numpy --no-timing --cases cases.json"
    done = subprocess.run(["bash", "-c", f"{command} {redirection}"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert re.fullmatch(r"error: .*cannot write .*: (No space left on device|File too large)\n", done.stderr)
    for path in tmp_path.glob("results.jsonl"):
        assert 0 < len([json.loads(line) for line in path.read_text().splitlines()]) < 8


def test_a_backend_can_come_from_an_entry_point(tmp_path, write_plugin):
    write_plugin(MOODS)
    (tmp_path / "kernels-1.dist-info").mkdir()
    (tmp_path / "kernels-1.dist-info/METADATA").write_text("Name: kernels\nVersion: 1\n")
    (tmp_path / "kernels-1.dist-info/entry_points.txt").write_text("[opwatch.backends]\nmine = kernels:mine\n")
    with Runner(env={"PYTHONPATH": str(tmp_path)}) as runner:
        assert runner.run(parse_case(relu(1)), "mine", UNTIMED)[0].status == "pass"


def test_an_edited_plugin_has_another_hash(write_plugin):
    hashes = set()
    for source in (MOODS, MOODS.replace("bad", "sad")):
        with Runner([write_plugin(source)]) as runner:
            hashes.add(runner.describe("mine").env["plugin_hash"])
    assert len(hashes) == 2
