import pytest

from tests.suite.kernels.every_family import MUTANTS
from tests.suite.support import problem_of


@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: mutant.name)
def test_a_faulty_kernel_is_reported_for_what_it_is(mutant):
    assert mutant.is_caught([problem_of({"op": mutant.op} | mutant.own_case)] if mutant.own_case else mutant.problems())
