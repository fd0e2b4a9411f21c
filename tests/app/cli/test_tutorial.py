"""Follows docs/tutorial.md as a reader would: saves its files, runs its commands, and opens its pages."""

import os
import re
import shlex
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.app.servers import OPWATCH, Up

TUTORIAL = Path(__file__).parents[3] / "docs" / "tutorial.md"


def assert_shows(output, shown):
    """Each line that the page shows is one of the output's. An ellipsis stands for any text."""
    for line in filter(None, shown.splitlines()):
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("…")))
        assert any(re.fullmatch(pattern, " ".join(real.split())) for real in output.splitlines()), f"{line}\n{output}"


@pytest.mark.slow
def test_the_tutorial_works_as_written(tmp_path, monkeypatch):
    folder = tmp_path / "empty"
    folder.mkdir()
    (tmp_path / "gitconfig").write_text("[user]\nname = Reader\nemail = reader@example.com\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("OPWATCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(OPWATCH.parent), prepend=os.pathsep)
    blocks = [token for token in MarkdownIt().parse(TUTORIAL.read_text()) if token.type in ("inline", "fence")]
    pages_opened = 0

    with ExitStack() as second_terminal:
        for before, block, after in zip(blocks, blocks[1:], [*blocks[2:], blocks[0]], strict=False):
            if block.info in ("python", "toml"):
                (folder / re.search(r"as\s`(\S+)`:$", before.content)[1]).write_text(block.content)
            elif block.content.startswith("opwatch up "):
                up = second_terminal.enter_context(Up(folder, *shlex.split(block.content)[2:]))
                monkeypatch.setenv("OPWATCH_SERVER", up.url)  # the one departure from the page: a free port
            elif block.info == "sh":
                done = subprocess.run(["bash", "-ec", block.content], cwd=folder, capture_output=True, text=True)
                shown = after.content if after.info == "text" else ""
                assert done.returncode == (1 if "Blocked" in shown else 0), done.stdout + done.stderr
                assert_shows(done.stdout, shown)
            for path, words in re.findall(r"<http://127.0.0.1:8000(\S+)>.*?“(.+?)”", block.content, re.DOTALL):
                assert words.lower() in re.sub("<[^>]*>", "", up.client.get(path).raise_for_status().text).lower()
                pages_opened += 1

    assert pages_opened == 3
