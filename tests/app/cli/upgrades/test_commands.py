"""`bisect` and `upgrade` with real uv, pip and git, on local wheels and a scratch repository."""

import json
import os
import signal
from importlib.util import find_spec
from pathlib import Path

import pytest

from app.cli.upgrades.environments import companions
from tests.app.cli.upgrades.projects import (
    CRASHING,
    PLUGIN,
    SOUND,
    TIMED,
    WRONG,
    changes,
    commit,
    git,
    library,
    opwatch,
    start_opwatch,
    write_wheel,
)
from tests.app.servers import wait_for

RELEASES = ("bisect", "--plugin", "plugin.py", "--package", "kernlib", "--out", "found.jsonl")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "plugin.py").write_text(PLUGIN)
    return tmp_path


@pytest.mark.slow
def test_releases_that_broke_different_cases_are_told_apart_past_those_that_cannot_be_tested(folder):
    for minor in range(8, 14):
        source = "import absent" if minor == 10 else library(wrong=minor >= 9, crashing=minor >= 12)
        write_wheel(
            folder / "wheels",
            "kernlib",
            f"1.{minor}" if minor < 13 else "1.13.0.56",
            source,
            requires="absent" if minor == 11 else None,
        )
    write_wheel(folder / "wheels", "kernlib", "1.9rc1", library(wrong=True))
    done = opwatch(folder, *RELEASES, "--good", "1.8", "--bad", "1.13", "--no-timing", sizes=[WRONG, CRASHING, SOUND])
    assert done.returncode == 0, done.stderr
    assert changes(folder / "found.jsonl") == [("broke", "1.8", "1.9", [WRONG]), ("broke", "1.9", "1.12", [CRASHING])]
    exact, unsure = map(json.loads, (folder / "found.jsonl").read_text().splitlines())
    assert (exact["exact"], unsure["exact"], unsure["in_doubt"]) == (True, False, ["1.10", "1.11"])
    for words in ("Broke in 1.9, after 1.8", "1.10 cannot be loaded", "1.11 cannot be installed", "1 right at both"):
        assert words in done.stdout


@pytest.mark.slow
def test_a_fix_is_found_with_a_companion_of_the_same_version_and_uvs_own_settings(folder):
    wheels = folder / "my wheels"
    for version in ("1", "2", "3"):
        check = f"import kernbin\nassert kernbin.VERSION == {version}\n"
        write_wheel(wheels, "kernlib", version, check + library(wrong=version == "1"))
        write_wheel(wheels, "kernbin", version, f"VERSION = {version}")
    options = ("--good", "3", "--bad", "1", "--with", "kernbin=={version}", "--no-timing")
    done = opwatch(folder, *RELEASES, *options, sizes=[WRONG], UV_FIND_LINKS=str(wheels), UV_OFFLINE="1")
    assert changes(folder / "found.jsonl") == [("fixed", "2", "1", [WRONG])], done.stderr
    assert "Fixed in 2, after 1" in done.stdout
    assert "kernbin 1 → 2" in done.stdout


@pytest.mark.slow
def test_a_slow_commit_is_found_past_a_broken_one_and_the_checkout_is_left_alone(folder):
    repo = folder / "repo"
    git(folder, "init", "--quiet", repo)
    sources = [library(), "def broken(:", library(), library(slow=True)]
    commits = [commit(repo, f"step {step}", {"kernlib.in": source}) for step, source in enumerate(sources)]
    (repo / "plugin.py").write_text(PLUGIN + "assert 'working tree' not in open('kernlib.py').read()")  # in no commit
    (repo / "kernlib.py").write_text("raise SystemExit('this is the working tree')")
    before = {path: path.stat().st_mtime_ns for path in repo.rglob("*")}

    ends = ("--good", "HEAD~3", "--bad", "HEAD", "--out", folder / "found.jsonl")
    build = ("--build", f"cp kernlib.in kernlib.py && echo >> {folder}/builds")
    done = opwatch(folder, "bisect", "--plugin", "plugin.py", *ends, *build, sizes=[TIMED], cwd=repo)

    assert changes(folder / "found.jsonl") == [("slower", commits[2], commits[3], [TIMED])], done.stderr
    assert f"Skipping {commits[1][:12]}, which cannot be loaded" in done.stderr
    assert done.stderr.count(f"Measured {commits[2][:12]} (to confirm)") == 3
    assert '"step 3"' in done.stdout
    assert (folder / "builds").read_text().count("\n") == 4
    assert before == {path: path.stat().st_mtime_ns for path in repo.rglob("*")}


@pytest.mark.slow
def test_a_build_that_installs_does_so_in_an_environment_of_its_own(folder):
    repo = folder / "repo"
    git(folder, "init", "--quiet", repo)
    commits = []
    for step, is_wrong in enumerate([False, None, True]):
        wheel = write_wheel(repo, "kernlib", "1", library(wrong=bool(is_wrong)))
        if is_wrong is None:
            wheel.write_text("no archive")
        commits.append(commit(repo, f"step {step}", {"kernlib.py": "raise SystemExit('not built')"}))
    options = ("--repo", repo, "--good", commits[0], "--bad", commits[2], "--build", "pip install *.whl", "--no-timing")
    done = opwatch(folder, "bisect", "--plugin", "plugin.py", "--out", "found.jsonl", *options, sizes=[WRONG])
    assert changes(folder / "found.jsonl") == [("broke", commits[0], commits[2], [WRONG])], done.stderr
    assert f"In doubt: {commits[1][:12]} cannot be built" in done.stdout
    assert find_spec("kernlib") is None


@pytest.mark.slow
def test_an_upgrade_reports_as_compare_does_and_notices_a_wheel_that_was_built_again(folder):
    write_wheel(folder / "wheels", "kernlib", "1", library(crashing=True))
    write_wheel(folder / "wheels", "kernlib", "2", library(wrong=True, slow=True))
    command = ("upgrade", "--plugin", "plugin.py", "--from", "kernlib==1", "--to", "kernlib")
    done = opwatch(folder, *command, "--out-from", "a.jsonl", "--out-to", "b.jsonl", sizes=[WRONG, CRASHING, TIMED])
    assert done.returncode == 1, done.stderr
    assert "Regression: 1 new failure, 1 slower, 1 fixed." in done.stdout
    assert "Installed packages that differ: kernlib 1 → 2." in done.stdout
    turns = [line.split()[1] for line in done.stderr.splitlines() if line.startswith("Measured")]
    assert turns[:4] == ["kernlib==1", "kernlib", "kernlib", "kernlib==1"]
    compared = opwatch(folder, "compare", "a.jsonl", "b.jsonl")
    assert compared.stdout.splitlines()[-1] == done.stdout.splitlines()[-1]

    write_wheel(folder / "wheels", "kernlib", "2", library())
    assert opwatch(folder, *command, "--no-timing", sizes=[WRONG]).returncode == 0


@pytest.mark.slow
def test_an_upgrade_whose_sides_load_the_same_library_gives_no_verdict(folder):
    write_wheel(folder / "wheels", "kernlib", "1", library())
    write_wheel(folder / "wheels", "kernlib", "2", library(wrong=True))
    (folder / "kernlib.py").write_text(library())
    hiding = {"PYTHONPATH": os.pathsep.join([str(folder), *os.environ.get("PYTHONPATH", "").split()])}
    for new, words in (("kernlib==2", "Both sides loaded the same library"), ("kernlib<2", "the very same packages")):
        sides = ("--from", "kernlib==1", "--to", new)
        done = opwatch(
            folder, "upgrade", "--plugin", "plugin.py", *sides, "--no-timing", sizes=[WRONG], variables=hiding
        )
        assert (done.returncode, words in done.stdout) == (2, True), done.stdout + done.stderr


@pytest.fixture
def two_commits(folder):
    """The options of a search in which the second commit breaks a case."""
    git(folder, "init", "--quiet", "repo")
    for is_wrong in (False, True):
        commit(folder / "repo", "step", {"kernlib.py": library(wrong=is_wrong)})
    return "bisect", "--plugin", "plugin.py", "--repo", "repo", "--good", "HEAD~", "--bad", "HEAD", "--no-timing"


@pytest.mark.slow
def test_a_cached_build_does_not_outlive_its_compiler(folder, two_commits):
    builds, compiler = [], folder / "bin/cc"
    compiler.parent.mkdir()
    for version in ("1", "1", "22"):
        if not compiler.exists() or version not in compiler.read_text():
            compiler.write_text(f"#!/bin/sh\necho {version}")
            compiler.chmod(0o755)
        path = {"PATH": f"{compiler.parent}:{os.environ['PATH']}"}
        opwatch(folder, *two_commits, "--build", f"echo >> {folder}/builds", sizes=[WRONG], variables=path)
        builds.append((folder / "builds").read_text().count("\n"))
    assert builds == [2, 2, 4]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_search_stops_its_build(folder, two_commits, number):
    build = f"sleep 100 & echo $! > {folder}/new && mv {folder}/new {folder}/pid; wait"
    with start_opwatch(folder, *two_commits, "--build", build, sizes=[WRONG]) as process:
        wait_for((folder / "pid").exists, "the build")
        process.send_signal(number)
        process.communicate()
    exe = Path(f"/proc/{(folder / 'pid').read_text().strip()}/exe")
    wait_for(lambda: not exe.exists(), "the build's end")


@pytest.mark.slow
def test_two_searches_at_once_leave_each_others_environments_alone(folder, two_commits):
    # Neither build ends before the other has begun, and a clone that was made again meanwhile would lack the mark.
    both_began = f"[ $(wc -l < {folder}/began) -ge 2 ]"
    build = f"touch mark$$; echo >> {folder}/began; until {both_began}; do sleep 0.1; done; test -e mark$$"
    options = (*two_commits, "--rebuild", "--build", build, "--build-timeout", "60")
    first = start_opwatch(folder, *options, sizes=[WRONG])
    wait_for((folder / "began").exists, "the first build")
    second = opwatch(folder, *options, "--cases", "cases.json", "--backend", "mine")
    assert "Broke in" in first.communicate()[0]
    assert "Broke in" in second.stdout


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--good", "1", "--bad", "9"), "--bad: 9 cannot be installed"),
        (("--good", "1", "--bad", "2", "--with", "-e ."), "--with: '-e .' is neither a wheel nor a requirement"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_earlier_answer(folder, options, words):
    write_wheel(folder / "wheels", "kernlib", "1", library())
    (folder / "found.jsonl").write_text("an earlier answer")
    done = opwatch(folder, *RELEASES, *options, sizes=[WRONG])
    assert (done.returncode, changes(folder / "found.jsonl")) == (2, [])
    assert words in done.stderr


def test_our_own_extra_stands_for_its_requirements_less_the_package_under_test():
    found = " ".join(companions(["opwatch[cuda13]"], ["nvidia_cudnn_cu13"]))
    assert "cupy-cuda13x" in found
    assert not any(name in found for name in ("nvidia-cudnn-cu", "fastapi", "opwatch"))
