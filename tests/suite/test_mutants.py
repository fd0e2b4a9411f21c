import pytest

from tests.suite.kernels.every_family import MUTANTS
from tests.suite.support import backend_of, judge


@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: mutant.name)
def test_a_faulty_kernel_is_reported_for_what_it_is(mutant):
    results = (judge(backend_of(mutant.op, mutant.make()), problem.case) for problem in mutant.problems())
    assert any(mutant.fault in (result.status, *result.faults) for result in results)
