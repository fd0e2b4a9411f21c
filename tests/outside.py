"""Real data that others made. It lies in ../shared, beside the checkout, and a clone may lack it."""

from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"
ABSENT = "needs the outside data in ../shared"


def outside(path):
    """Where the folder is there, a missing file is an error, so that a misspelt name cannot hide a test."""
    if not SHARED.is_dir():
        pytest.skip(ABSENT)
    return SHARED / path
