import pytest

from opsuite.explore.search import TIMEOUT_S, Exploration
from opsuite.known_issues import KnownIssues
from opsuite.runner import Options

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("backend", ["cudnn", "cupy"])
@pytest.mark.parametrize("op", ["conv2d", "max_pool2d.backward", "lrn", "softmax"])
def test_a_short_exploration_finds_nothing(runner, op, backend):
    exploration = Exploration(runner, op, backend, Options(TIMEOUT_S), KnownIssues.load(None))
    assert [(found.case, found.reason) for found in filter(None, exploration.run(25)) if not found.known_issue] == []
    assert exploration.outcomes["pass"] > 0
