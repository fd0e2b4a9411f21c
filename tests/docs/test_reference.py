"""The reference pages say what the code does, and leave nothing out."""

import re

import pytest

from opsuite.checkout import CHECKOUT_ROOTS
from scripts.write_reference import DOCS, PAGES, page

PACKAGES = ("opwatch", "opsuite", "app", "workers")


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_current(name):
    assert (DOCS / name).read_text(encoding="utf-8") == page(name), "run python -m scripts.write_reference"


def test_every_variable_in_the_source_is_documented():
    files = [file for package in PACKAGES for file in (DOCS.parent / package).rglob("*.py")]
    named = {name for file in files for name in re.findall(r"OPWATCH_[A-Z_]+", file.read_text(encoding="utf-8"))}
    documented = set(re.findall(r"OPWATCH_[A-Z_]+", page("settings.md")))
    assert named - documented == {CHECKOUT_ROOTS}  # that one is only how `run --local` talks to its runner
