import pytest

from tests.suite.kernels.every_family import MUTANTS


@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: mutant.name)
def test_a_faulty_kernel_is_reported_for_what_it_is(mutant):
    assert mutant.is_caught(mutant.problems())
