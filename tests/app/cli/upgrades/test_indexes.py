import os

import pytest

from app.cli.upgrades.indexes import Indexes
from tests.app.cli.upgrades.projects import write_wheel


@pytest.mark.parametrize(
    ("variables", "version"),
    [
        ({"PIP_INDEX_URL": "1"}, "1"),
        ({"UV_DEFAULT_INDEX": "2"}, "2"),
        ({"PIP_INDEX_URL": "1", "UV_INDEX_URL": "2"}, "2"),
    ],
)
def test_both_tools_use_the_main_index_of_either(tmp_path, monkeypatch, variables, version):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    for name, value in {"PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1", "UV_CACHE_DIR": tmp_path / "uv"}.items():
        monkeypatch.setenv(name, str(value))
    for name, offered in variables.items():
        (index := tmp_path / offered).mkdir()
        wheel = write_wheel(index / "kernels", "kernels", offered, "")
        wheel.with_name("index.html").write_text(f'<!doctype html><a href="{wheel.name}">{wheel.name}</a>')
        monkeypatch.setenv(name, index.as_uri())

    assert [str(release) for release in Indexes().releases("kernels")] == [version]
    assert Indexes().resolve(["kernels"]) == [f"kernels=={version}"]
