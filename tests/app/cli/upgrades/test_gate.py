"""`opwatch gate`, with real git and real runners."""

import json
from xml.etree import ElementTree

import pytest

from tests.app.cli.upgrades.projects import CRASHING, PLUGIN, SOUND, TIMED, WRONG, commit, git, library, opwatch, relu


def cases(*sizes):
    return json.dumps([relu(size) for size in sizes])


@pytest.fixture
def repo(tmp_path):
    git(tmp_path, "init", "--quiet", "--initial-branch", "main", "repo")
    files = {"plugin.py": PLUGIN, "kernlib.py": library(), "cases.json": cases(WRONG, TIMED, SOUND)}
    commit(tmp_path / "repo", "base", files)
    git(tmp_path / "repo", "switch", "--quiet", "--create", "idea")
    return tmp_path / "repo"


def gate(repo, *options, base="main"):
    options = ("--base", base, "--plugin", "plugin.py", "--backend", "mine", "--cases", "cases.json", *options)
    done = opwatch(repo.parent, "gate", *options, cwd=repo)
    return done.returncode, (done.stdout or done.stderr).splitlines()[-1]


@pytest.mark.slow
def test_uncommitted_changes_that_are_wrong_slow_or_drop_a_case_block(repo):
    (repo / "kernlib.py").write_text(library(wrong=True, slow=True))
    (repo / "cases.json").write_text(cases(WRONG, TIMED, CRASHING))
    status = git(repo, "status", "--porcelain")
    ended = gate(repo, "--junit", "../r.xml", "--markdown", "../r.md")
    assert ended == (1, "Blocked: 1 new failure, 1 slower, 1 lost coverage, 1 new.")
    assert ElementTree.parse(repo.parent / "r.xml").getroot().get("failures") == "3"
    assert (repo.parent / "r.md").read_text().startswith("## opwatch: blocked")
    assert git(repo, "status", "--porcelain") == status


def test_what_the_base_has_gained_since_is_not_held_against_a_branch(repo):
    git(repo, "switch", "--quiet", "main")
    commit(repo, "more", {"cases.json": cases(WRONG, TIMED, SOUND, CRASHING)})
    git(repo, "switch", "--quiet", "idea")
    assert gate(repo, "--no-timing") == (0, "Passed: 3 not timed.")


@pytest.mark.slow
def test_a_loosened_bound_blocks_only_the_change_that_loosens_it(repo):
    loose = PLUGIN.replace('"relu")(kernlib.relu)', '"relu", rtol=10, atol=10)(lambda x: 0 * x)')
    commit(repo, "zeros", {"plugin.py": loose})
    assert gate(repo, "--no-timing") == (1, "Blocked: 3 loosened bounds.")
    assert gate(repo, "--no-timing", base="HEAD")[0] == 0


@pytest.mark.slow
def test_a_base_that_cannot_be_had_gives_no_verdict(repo):
    code, words = gate(repo, base="origin/main")
    assert (code, "fetch enough history" in words) == (2, True)
    assert gate(repo, "--build", "false")[0] == 2
