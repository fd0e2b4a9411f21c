"""The script for a result of `pytest --opwatch-out`. The test is its own reproduction, so the script runs that."""

from pathlib import Path

from opsuite.environment.facts import variables_in
from opsuite.results import Result

_SCRIPT = '''\
"""Runs the test that report.md describes. Exits with 1 if it fails, 0 if not, and 2 if it cannot run.

Usage: python repro.py [FOLDER], where FOLDER is pytest's root. By default it is the nearest above that has the test.
"""

import os
import subprocess
import sys
from pathlib import Path

TEST = {test!r}
SYMPTOMS = {symptoms!r}
os.environ.update({variables!r} | dict(os.environ))

folders = [*map(Path, sys.argv[1:2]), *Path(__file__).resolve().parents]
root = next((folder for folder in folders if (folder / TEST.partition("::")[0]).is_file()), None)
if root is None:
    print("CANNOT RUN: name the folder that holds", TEST.partition("::")[0])
    sys.exit(2)
ended = subprocess.run([sys.executable, "-m", "pytest", "-q", "--tb=short", "--", TEST], cwd=root, capture_output=True)
output = ended.stdout.decode(errors="replace")
print(output)
finished = " passed" in output or " failed" in output
if ended.returncode not in (0, 1) and (finished or 1 < ended.returncode < 6):
    print("CANNOT RUN: pytest exited with", ended.returncode)
    sys.exit(2)
if not finished:
    print("FAULT crash: the test's process died")
elif ended.returncode:
    raised = [line[1:].strip() for line in output.splitlines() if line.startswith("E ")]
    named = [symptom for symptom in SYMPTOMS if any(symptom in line for line in raised)]
    for symptom in named or ["error"]:
        print(f"FAULT {{symptom}}: {{raised[0] if raised else 'the test failed'}}")
sys.exit(int(ended.returncode != 0 or not finished))
'''


def pytest_node(result: Result) -> str | None:
    """The id of the test that a result of `assert_correct` came from."""
    test, params = result.case.get("benchmark"), result.case.get("params")
    if not (isinstance(test, str) and "::" in test and isinstance(params, dict) and "opwatch" in result.env):
        return None
    path = Path(test.partition("::")[0])
    if path.is_absolute() or ".." in path.parts or test.startswith(("-", "@")):  # a results file may not aim elsewhere
        return None
    return f"{test}[{params['id']}]" if "id" in params else test


def write_pytest_script(result: Result) -> bytes:
    symptoms, variables = list(map(str, result.faults)), variables_in(result.env)
    return _SCRIPT.format(test=pytest_node(result), symptoms=symptoms, variables=variables).encode()
