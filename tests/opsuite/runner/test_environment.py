"""What a result records of the code under test, and what known issues make of it."""

import subprocess
from pathlib import Path

import pytest

from opsuite.cases.case import parse_case
from opsuite.cases.suites import load_suite
from opsuite.environment.sources import MOST_FILES
from opsuite.known_issues import KnownIssues
from opsuite.results import Result, Status
from opsuite.runner import Options, Runner

OLDEST = Path(__file__).parents[3] / ".venv" / "oldest-numpy"
PLUGIN = """
import ctypes, importlib.util
import numpy as np
import early_module
from opsuite import Backend

importlib.util.find_spec("unused")
mine = Backend("mine", facts={"arch": 90, "host": "not this one"})

@mine.kernel("relu")
def relu(x):
    if len(x) == 2:
        import late
    if len(x) == 3:
        import deadly
        ctypes.string_at(0)
    return np.maximum(x, 0)
"""


def install(site, name, module, version):
    info = site / f"{name}-{version}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    (info / "RECORD").write_text(f"{module}.py,,\n")
    (site / f"{module}.py").touch()


def test_a_plugins_result_records_its_distributions_commit_and_facts(tmp_path):
    site, repo = tmp_path / "site-packages", tmp_path / "repo"
    install(site, "Early_Lib", "early_module", "1.5")
    for name in ("late", "deadly", "unused"):
        install(site, name, name, "2.0")
    git = ["git", "-C", repo, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    repo.mkdir()
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "first"], check=True)
    (repo / "plugin.py").write_text(PLUGIN)

    with Runner([repo / "plugin.py"], env={"PYTHONPATH": str(site)}) as runner:
        runs = [("mine", 1), ("mine", 2), ("numpy", 2), ("mine", 3), ("mine", 1)]
        first, second, built_in, crash, fresh = (
            runner.run(parse_case({"op": "relu", "x": [size]}), backend, Options(timing=False))[0]
            for backend, size in runs
        )

    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    added = {name: value for name, value in first.env.items() if name not in (*built_in.env, "plugin_hash")}
    assert added.pop("plugin_facts") == "arch,host"
    assert added == {"early-lib": "1.5", "arch": "90", "plugin_commit": head, "late_imports": ""}
    assert first.env["host"] == built_in.env["host"]
    assert second.env == first.env | {"late": "2.0", "late_imports": "late"}
    assert crash.status is Status.CRASH
    assert crash.env == second.env | {"deadly": "2.0", "late_imports": "deadly late"}
    assert fresh.env == first.env


def checkout(folder, extra_modules=0):
    """A plugin that imports a package from elsewhere, which reads a CUDA source and imports one module late."""
    files = {
        "plugin.py": """
import opsuite
from mylib import relu
mine = opsuite.Backend("mine")
mine.kernel("relu")(relu)
""",
        "src/mylib/__init__.py": "from mylib.kernels import relu\n"
        + "".join(f"import mylib.many.m{n}\n" for n in range(extra_modules)),
        "src/mylib/kernels.py": """
import numpy as np
SOURCE, KEY = "relu.cu", "key.txt"
def relu(x):
    if len(x) == 2:
        import mylib.late
    return np.maximum(x, 0)
""",
        **dict.fromkeys((f"src/mylib/{name}" for name in ("late.py", "unused.py", "relu.cu", "key.txt")), ""),
        **{f"src/mylib/many/m{n}.py": "" for n in range(extra_modules)},
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def envs_of(folder, **variables):
    with Runner([folder / "plugin.py"], env={"PYTHONPATH": str(folder / "src"), **variables}) as runner:
        cases = (parse_case({"op": "relu", "x": [size]}) for size in (1, 2))
        return [runner.run(case, "mine", Options(timing=False))[0].env for case in cases]


def files_in(env):
    return {name.removeprefix("file:") for name in env if name.startswith("file:")}


def test_a_result_records_the_users_files_alike_in_every_checkout(tmp_path):
    early, late = envs_of(checkout(tmp_path / "one"))
    assert files_in(early) == {"mylib/__init__.py", "mylib/kernels.py", "mylib/relu.cu"}
    assert files_in(late) == files_in(early) | {"mylib/late.py"}
    other = checkout(tmp_path / "deeper" / "two")
    (other / "src/mylib/unused.py").write_text("changed = True")
    assert envs_of(other) == [early, late]


def test_what_a_compiler_generated_is_not_the_users(tmp_path):
    assert not files_in(envs_of(checkout(tmp_path), TORCHINDUCTOR_CACHE_DIR=str(tmp_path / "src"))[1])


def test_very_many_files_are_recorded_by_folder(tmp_path):
    early, late = envs_of(checkout(tmp_path, extra_modules=MOST_FILES))
    assert (files_in(early), early) == ({"mylib/*", "mylib/many/*"}, late)
    (tmp_path / "src/mylib/many/m7.py").write_text("changed = True")
    assert dict(envs_of(tmp_path)[0].items() - early.items()).keys() == {"file:mylib/many/*"}


def test_only_variables_that_are_known_to_be_harmless_are_recorded(tmp_path):
    env, _ = envs_of(checkout(tmp_path), TRITON_INTERPRET="1", TRITON_API_TOKEN="secret")
    assert (env["$TRITON_INTERPRET"], "secret" in str(env)) == ("1", False)


@pytest.mark.parametrize(
    ("lines", "is_known", "warning"),
    [
        ('versions = { onnx_Runtime = "<1.27" }', True, None),
        ('versions = { onnx-runtime = ">=1.27" }', False, None),
        ('versions = { onnxruntime = "<1.27" }', False, "no version of onnxruntime; did you mean 'onnx-runtime'?"),
        ('versions = { host = "<1.27" }', False, "no version of host"),
        ('versions = { cudnn = "<9" }', False, None),
        ('versions = { cudnn = "<9" }\nbackend = "mine"', False, "no version of cudnn"),
        ('versions = { absent = "<9" }\nbackend = "theirs"', False, None),
        ('backend = "NUMPY"', False, "did you mean 'numpy'?"),
        ('backend = "cudn|mine"', True, "did you mean 'cudnn'?"),
        ('backend = "Mine"', False, "did you mean 'mine'?"),
        ('device = "nvidia *"', False, "did you mean 'NVIDIA H100'?"),
        ('case = { op = "sofmax" }', False, "did you mean 'softmax'?"),
        ('case = { op = "relu", dtype = "fp16" }', False, "case.dtype"),
    ],
)
def test_an_issue_that_cannot_match_is_warned_of_once(tmp_path, caplog, lines, is_known, warning):
    (tmp_path / "known.toml").write_text(f'[[issue]]\nurl = "https://tracker.example/1"\nfaults = ["crash"]\n{lines}')
    known, env = KnownIssues.read(tmp_path / "known.toml"), {"onnx-runtime": "1.26.0", "host": "box"}
    result = Result(case={"op": "relu", "x": [1]}, backend="mine", device="NVIDIA H100", status=Status.CRASH, env=env)
    known.annotate(result)
    known.annotate(result)
    assert bool(result.known_issue) == is_known
    assert [warning in message for message in caplog.messages] == [True] * bool(warning)


def test_check_prints_the_warning(check, tmp_path):
    known = tmp_path / "known.toml"
    known.write_text('[[issue]]\nurl = "https://tracker.example/1"\nfaults = ["crash"]\nbackend = "NUMPY"')
    done = check("--no-timing", cases=[{"op": "relu", "x": [1]}], backend="numpy", known_issues=known)
    assert "warning: the known issue https://tracker.example/1 cannot match: backend" in done.output


@pytest.mark.skipif(not OLDEST.exists(), reason="needs the oldest NumPy and ml_dtypes, which .ci/run installs")
def test_the_runner_works_with_the_oldest_numpy_that_a_bisection_may_install():
    with Runner(env={"PYTHONPATH": str(OLDEST)}) as runner:
        assert runner.describe("numpy").env["numpy"] == "1.24.0"
        for index, case in enumerate(load_suite("smoke")):
            (result,) = runner.run(case, "numpy", Options(timing=index == 0))
            assert result.status is Status.PASS, (case.label, result.reason)
