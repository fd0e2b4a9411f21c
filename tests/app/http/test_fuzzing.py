"""Schemathesis on our OpenAPI spec. PostgreSQL is the stricter database, so it finds more there."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.app.calls import SOFTMAX, import_lines, line, send, start_run
from tests.app.live_server import live_server

SCHEMATHESIS = Path(sys.executable).with_name("schemathesis")
# For a longer search: FUZZ_EXAMPLES=200 FUZZ_SEED=7 pytest tests/app/http/test_fuzzing.py
EXAMPLES, SEED = os.environ.get("FUZZ_EXAMPLES", "10"), os.environ.get("FUZZ_SEED", "1")


@pytest.mark.skipif(not SCHEMATHESIS.exists(), reason="Schemathesis is not installed")
@pytest.mark.parametrize("database", ["postgresql"])
def test_no_request_gets_a_server_error(client, service, tmp_path):
    import_lines(client, line(day=1, median_s=1e-3))
    import_lines(client, line("fail", day=2))
    start_run(client, "numpy")
    send(client, "POST", "/schedules", name="yearly", cron="0 2 1 1 *", run={"backend": "numpy", "cases": [SOFTMAX]})
    operations = sum(map(len, client.app.openapi()["paths"].values()))

    with live_server(service) as url:
        command = [SCHEMATHESIS, "run", f"{url}/openapi.json", "--checks=not_a_server_error", f"--seed={SEED}"]
        command += [f"--max-examples={EXAMPLES}", "--phases=examples,coverage,fuzzing", "--suppress-health-check=all"]
        command += ["--request-timeout=120", "--max-redirects=0", "--no-color"]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"no_proxy": "*"}, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert re.search(rf"Tested: {operations}\b", done.stdout)
