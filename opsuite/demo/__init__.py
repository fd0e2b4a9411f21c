"""The plugin of `opwatch demo`, as the text of each release. It lives here so that a bug report can carry it."""

from pathlib import Path

from opsuite.environment.facts import plugin_hash

BACKEND = "demo"
FILE = "demo_kernels.py"
RELEASES = (1, 2, 3)


def source_of(release: int) -> bytes:
    return Path(__file__).with_name("kernels.py").read_bytes().replace(b"RELEASE = 1", b"RELEASE = %d" % release)


def source_with_hash(wanted: str | None) -> bytes | None:
    return next((source for source in map(source_of, RELEASES) if plugin_hash(source) == wanted), None)
