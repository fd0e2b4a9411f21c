"""Peak memory of the server and of `opwatch import`, as a trace grows. Linux only.

    python -m benchmarks.trace_memory TRACE.json.gz [--copies 1 10 100]

A longer trace is made by repeating the given one's events, later in time and with new ids. It is sent unpacked. Last
comes a gzip file that unpacks to twice the limit, to see how soon that is refused.
"""

import argparse
import gzip
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx

from app.rules.limits import MAX_TRACE_BYTES, MIB

OPWATCH = [sys.executable, "-c", "from app.cli.main import main; main()"]


def write_repeated(trace, copies, path):
    header = {key: value for key, value in trace.items() if key != "traceEvents"}
    with path.open("w") as file:
        file.write(json.dumps(header)[:-1] + ', "traceEvents": [{}')
        for copy in range(copies):
            for event in trace["traceEvents"]:
                args = event.get("args", {})
                ids = {key: args[key] + copy * 10**7 for key in ("External id", "correlation") if key in args}
                file.write(",\n" + json.dumps(event | {"ts": event["ts"] + copy * 10**7, "args": args | ids}))
        file.write("]}")


def status(process, key):
    return int(re.search(rf"{key}:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def cpu_seconds(process):
    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def send(path, url, server):
    before, peak = cpu_seconds(server), 0
    client = subprocess.Popen([*OPWATCH, "import", path, "--server", url], stdout=subprocess.DEVNULL)
    while client.poll() is None:
        with suppress(OSError, TypeError):  # it has just ended
            peak = status(client, "VmHWM")
        time.sleep(0.1)
    print(
        f"{path.stat().st_size / MIB:,.0f} MiB: exit {client.returncode}, client {peak:.0f} MiB, "
        f"server {status(server, 'VmHWM'):.0f} MiB and {cpu_seconds(server) - before:.1f} s of CPU",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10, 100])
    options = parser.parse_args()
    trace = json.loads(gzip.decompress(options.trace.read_bytes()))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        url, path, data = f"http://127.0.0.1:{port}", Path(folder, "trace.json"), f"--data={folder}/data"
        subprocess.run([*OPWATCH, "migrate", data], check=True, stdout=subprocess.DEVNULL)
        server = subprocess.Popen([*OPWATCH, "serve", f"--port={port}", data], stderr=subprocess.DEVNULL)
        try:
            httpx.Client(transport=httpx.HTTPTransport(retries=8)).get(f"{url}/healthz")
            for copies in options.copies:
                write_repeated(trace, copies, path)
                send(path, url, server)
            path.write_bytes(gzip.compress(b" " * 64 * MIB) * (2 * MAX_TRACE_BYTES // (64 * MIB)))
            send(path, url, server)
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
