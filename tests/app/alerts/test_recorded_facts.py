"""The facts that plugins' results record must tell real changes of software, and only those."""

import pytest

from app.rules.environments import merged, stack_difference, stack_of
from opsuite.cases.case import parse_case
from opsuite.runner import Options, Runner
from tests.app.calls import get, import_lines, items, line
from tests.app.histories import night_of

RELEASED = {"host": "box", "numpy": "2.0", "plugin_hash": "ab12"}
RECORDED = RELEASED | {"jax": "0.4.21", "arch": "90", "plugin_commit": "c1", "late_imports": ""}
LATE = RECORDED | {"triton": "3.0", "late_imports": "triton"}


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        (RELEASED, RECORDED, []),
        (RELEASED, RECORDED | {"numpy": "2.1"}, ["numpy"]),
        (RELEASED, RELEASED | {"commit": "c1"}, ["commit"]),
        (RECORDED, RECORDED | {"plugin_commit": "c2"}, []),
        (RECORDED, RECORDED | {"jax": "0.4.22", "plugin_commit": "c2"}, ["jax"]),
        (RECORDED, RECORDED | {"flash-attn": "2.0"}, ["flash-attn"]),
        (RECORDED, LATE, []),
        (RECORDED, RECORDED | {"file:late.py": "a1"}, []),
        (RECORDED | {"file:helper.py": "a1"}, RECORDED | {"file:helper.py": "b2"}, ["file:helper.py"]),
        (LATE, LATE | {"triton": "3.1"}, ["triton"]),
        (RECORDED, merged([RECORDED, LATE, RECORDED | {"scipy": "1", "late_imports": "scipy"}]), []),
    ],
)
def test_what_counts_as_a_change(before, after, changed):
    assert list(stack_difference(before, after)) == list(stack_difference(after, before)) == changed


def test_a_stack_follows_the_libraries_and_not_the_commit_or_the_order_of_cases():
    assert stack_of(RECORDED) == stack_of(LATE | {"plugin_commit": "c2"}) != stack_of(RECORDED | {"jax": "0.4.22"})
    assert stack_of(RECORDED | {"file:helper.py": "a1"}) == stack_of(RECORDED | {"file:helper.py": "b2"})


@pytest.mark.parametrize(("upgrade", "changed"), [({}, []), ({"jax": "0.4.22"}, ["jax"])])
def test_a_history_from_before_the_facts_goes_on_unbroken(client, upgrade, changed):
    def night(number, status, env):
        import_lines(client, line(status, median_s=1.0, measured_at=night_of(number), env=env))

    for number in range(8):
        night(number, "pass", RELEASED if number < 6 else RECORDED | {"plugin_commit": f"c{number}"})
    assert items(client, "/alerts") == []
    assert get(client, "/compare?base=run:1&head=run:8")["environment_change"] == {}
    night(8, "fail", LATE | upgrade)
    [alert] = items(client, "/alerts")
    assert list(alert["environment_change"]) == changed


def test_a_slowdown_names_the_imported_module_that_was_edited_but_not_committed(client, tmp_path):
    plugin = "import helper, opsuite, other\nmine = opsuite.Backend('mine')\nmine.kernel('relu')(helper.relu)\n"
    (tmp_path / "plugin.py").write_text(plugin)
    (tmp_path / "other.py").touch()

    def env_with(helper):
        (tmp_path / "helper.py").write_text(helper)
        with Runner([tmp_path / "plugin.py"]) as runner:
            return runner.run(parse_case({"op": "relu", "x": [4]}), "mine", Options(timing=False))[0].env

    before, after = env_with("relu = lambda x: x.clip(0)"), env_with("relu = lambda x: x.copy().clip(0)")
    for number in range(17):
        seconds, env = (1.0, before) if number < 12 else (5.9, after)
        import_lines(client, line("pass", median_s=seconds, measured_at=night_of(number), env=env))
    [alert] = items(client, "/alerts")
    compared = get(client, "/compare?base=run:12&head=run:13")
    assert list(alert["environment_change"]) == list(compared["environment_change"]) == ["file:helper.py"]
