import json
import textwrap
from dataclasses import dataclass

import pytest
import typer
from typer.testing import CliRunner

from opsuite.cases.case import parse_case
from opsuite.commands.repro import repro as repro_command
from opsuite.runner import Options, Runner


@dataclass
class Written:
    code: int
    output: str
    folders: list

    @property
    def reports(self):
        return [(folder / "report.md").read_text() for folder in self.folders]


@pytest.fixture(autouse=True)
def _in_an_empty_folder_without_a_gpu(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture
def write_plugin(tmp_path):
    """Writes a plugin whose backend is `mine`, given its kernels."""

    def write(kernels, arrays="numpy"):
        head = (
            f"import ctypes, os, time\nimport numpy as np\nfrom opsuite import *\nmine = Backend('mine', {arrays!r})\n"
        )
        (tmp_path / "kernels.py").write_text(head + textwrap.dedent(kernels))
        return tmp_path / "kernels.py"

    return write


@pytest.fixture
def check():
    def run(cases, backend, *plugins, **options):
        with Runner(plugins) as runner:
            chosen = Options(**{"timing": False} | options)
            return [
                result
                for case in cases
                for result in runner.run(parse_case(case, runner.catalog(backend)), backend, chosen)
            ]

    return run


@pytest.fixture
def repro(tmp_path):
    """Runs the command on results, or on a file's bytes."""
    cli = typer.Typer()
    cli.command()(repro_command)

    def run(results, *arguments):
        if not isinstance(results, bytes):
            results = "".join(f"{json.dumps(result.to_json())}\n" for result in results).encode()
        (tmp_path / "found.jsonl").write_bytes(results)
        done = CliRunner().invoke(cli, ["found.jsonl", *map(str, arguments)], catch_exceptions=False)
        return Written(done.exit_code, done.output, sorted(tmp_path.glob("repro/*")))

    return run
