from importlib.util import find_spec

import pytest

collect_ignore_glob = [] if find_spec("torch") else ["test_*.py"]  # they need the torch extra


@pytest.fixture(autouse=True)
def seeded():
    import torch

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield
