"""The bisect command on an alert's page."""

import html
import re
import shlex

import pytest

from tests.app.calls import import_lines, line
from tests.app.histories import night_of

PLUGIN = {"late_imports": "", "plugin_hash": "ab12", "numpy": "1.26.4", "plugin_facts": "libmine"}
HOSTILE = "x'; <b>$(touch /tmp/x)"


def commands(client, backend, good, bad):
    for night, (status, env) in enumerate([("pass", good), ("fail", bad)]):
        import_lines(client, line(status, backend=backend, env=env, measured_at=night_of(night)))
    page = client.get("/alerts/1").raise_for_status().text
    assert "<b>$(" not in page
    blocks = re.findall(r"<pre>(.*?)</pre>", page.partition('id="bisect"')[2], re.DOTALL)
    return [shlex.split(html.unescape(block).split("\n")[1]) for block in blocks]


@pytest.mark.parametrize(
    ("backend", "good", "bad", "expected"),
    [
        (
            "cudnn",
            {"cudnn": "9.19.0", "cuda": "12.9", "driver": "580.1"},
            {"cudnn": "9.20.0", "cuda": "12.9", "driver": "590.1"},
            ["--package nvidia-cudnn-cu12 --good 9.19.0 --bad 9.20.0 --with opwatch[cuda12]"],
        ),
        (
            "mine",
            PLUGIN | {"jax": "0.4.18", "jaxlib": "0.4.18", "libmine": "1.0", "plugin_commit": "abc"},
            PLUGIN | {"jax": "0.4.26", "jaxlib": "0.4.26", "libmine": "2.0", "plugin_commit": "def"},
            [
                "--plugin YOUR_PLUGIN.py --package jax --good 0.4.18 --bad 0.4.26 "
                "--with jaxlib=={version} --with numpy==1.26.4",
                "--plugin YOUR_PLUGIN.py --good abc --bad def",
            ],
        ),
        ("cudnn", {"driver": "580.1"}, {"driver": "590.1"}, []),
        (
            "torch",
            {"torch": "2.1", HOSTILE: "1.0", "commit": "a"},
            {"torch": HOSTILE, HOSTILE: "2.0", "commit": "-x"},
            [],
        ),
        (HOSTILE, {"commit": "v1.4"}, {"commit": "c0ffee"}, ["--plugin YOUR_PLUGIN.py --good v1.4 --bad c0ffee"]),
    ],
)
def test_an_alerts_page_gives_the_command_for_what_changed(client, backend, good, bad, expected):
    start = ["opwatch", "bisect", "--cases", "case.json", "--backend", backend]
    assert commands(client, backend, good, bad) == [[*start, *options.split()] for options in expected]
