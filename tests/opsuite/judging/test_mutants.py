import pytest

from tests.opsuite.kernels.every_family import MUTANTS
from tests.opsuite.repro.bundles import run_in_this_process
from tests.sweeps import thinned


@pytest.mark.parametrize("mutant", thinned(MUTANTS, 40, lambda mutant: mutant.name), ids=lambda mutant: mutant.name)
def test_a_faulty_kernel_is_reported_for_what_it_is(mutant):
    result = mutant.first_catch(mutant.problems())
    assert result
    ran = run_in_this_process(result, mutant.make())  # its bug report's script must find the same
    assert (ran.code, ran.faults) == (1, set(result.faults or [result.status]))
