"""The search, on invented histories. A letter stands for what one case does at one version."""

import math
import random
from collections import Counter
from types import SimpleNamespace

import pytest

from app.cli.upgrades.bisecting import search_all
from app.compare.rules.bisection import MOST_SKIPPED, Bisection
from app.compare.rules.pairing import ResultSummary
from app.compare.rules.standards import FOR_BISECT
from opsuite.results import Result, Status

LETTERS = {
    "f": {"status": Status.FAIL},
    "c": {"status": Status.CRASH},
    "e": {"status": Status.ERROR, "reason": "ValueError: bad launch"},
    "i": {"status": Status.ERROR, "reason": "ImportError: within the kernel"},
    "u": {"status": Status.UNSUPPORTED},
    "d": {"status": Status.PASS, "median_s": 9.0, "disturbed": ["a neighbour"]},
}


class History:
    """A digit passes in that many seconds, and x cannot be installed. A longer word gives each try's letter in turn."""

    def __init__(self, words, device="GPU"):
        self.device = device
        self.words = words.split() if " " in words else list(words)
        self.tries, self.untestable, self.visits = {}, {}, Counter()
        self.versions = SimpleNamespace(title=str)

    def measure(self, position, keys=None, purpose=None):
        word = self.words[position]
        letter = word[min(self.visits[position], len(word) - 1)]
        self.visits[position] += 1
        if letter == "x":
            self.untestable[position] = "cannot be installed"
            return
        fields = LETTERS.get(letter) or {"status": Status.PASS, "median_s": float(letter)}
        result = Result(case={"op": "relu", "x": [1]}, backend="mine", device=self.device, **fields)
        self.tries.setdefault(position, []).append(ResultSummary.of(result))

    def search(self, is_backwards=False):
        last = len(self.words) - 1
        self.measure(0)
        self.measure(last)
        search = Bisection(self.tries, last, self.untestable, FOR_BISECT.with_min_change(0.25))
        search_all(self, {"case": search})
        return list(search.changes(is_backwards))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("1111fff", [("broke", 3, 4)]),
        ("ccc1111", [("fixed", 2, 3)]),
        ("11uuuuu", [("unsupported", 1, 2)]),
        ("1111111", []),
        ("fffffff", []),
        ("4441111", []),
        ("111x1ff", [("broke", 4, 5)]),
        ("111i1ee", [("broke", 4, 5)]),
        ("111u1ff", [("broke", 4, 5)]),
        ("11xiuff", [("broke", 1, 5)]),
        ("11ffccc", [("broke", 1, 2), ("broke", 3, 4)]),
        ("11ccfff", [("broke", 1, 2)]),
        ("1122444", [("slower", 1, 2), ("slower", 3, 4)]),
        ("111f144", [("slower", 4, 5)]),
        ("111d444", [("slower", 2, 4)]),
        ("1 1 1 d4 4 4 4", [("slower", 2, 3)]),
        ("1 1 1 41 1 4 4", [("slower", 4, 5)]),  # a blip, which the turns at the boundary undo
        ("1 1 1 1 1 1 41", []),
    ],
)
def test_what_is_found(words, expected):
    assert [(change.kind, *change.step) for change in History(words).search()] == expected


def test_walking_back_in_time_names_what_the_newer_version_did():
    assert [change.kind for words in ("11ff", "1144") for change in History(words).search(True)] == ["fixed", "faster"]


def test_a_failure_that_comes_and_goes_is_followed_back_and_marked():
    [change] = History("1 1 111f 1f f f f").search()
    assert (change.step, change.is_flaky) == ((1, 2), True)


def test_a_slowdown_that_a_neighbour_could_have_made_gets_more_turns_on_a_cpu():
    histories = [History("1 222221 2", device) for device in ("GPU", "CPU")]
    assert [history.search()[0].step for history in histories] == [(0, 1), (1, 2)]


def test_a_creeping_slowdown_is_blamed_on_no_one_version():
    [change] = History("56789").search()
    assert change.is_gradual
    assert change.step.bad - change.step.good > 1


def test_a_long_broken_stretch_is_not_built_to_its_end():
    history = History("1" * 50 + "x" * 400 + "f" * 50)
    assert [change.step for change in history.search()] == [(49, 450)]
    assert len(history.untestable) <= MOST_SKIPPED + 2 * math.log2(500)


def test_any_history_with_one_change_gets_its_tightest_range_in_few_steps():
    draw = random.Random(0)
    for _ in range(300):
        size, bad = draw.randint(2, 60), draw.choice("fce4")
        first_bad = draw.randrange(1, size)
        letters = ["1"] * first_bad + [bad] * (size - first_bad)
        skipped = draw.sample(range(1, size - 1), min(draw.randint(0, 8), size - 2))
        history = History("".join(draw.choice("xi") if at in skipped else c for at, c in enumerate(letters)))
        usable = [at for at in range(size) if at not in skipped]
        expected = (max(at for at in usable if at < first_bad), min(at for at in usable if at >= first_bad))
        assert [change.step for change in history.search()] == [expected], history.words
        assert len(history.visits) <= 2 + math.ceil(math.log2(size)) + 2 * len(skipped), history.words
