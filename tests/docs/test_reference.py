"""The reference pages say what the code does, and leave nothing out."""

import dataclasses
import inspect
import re

import pytest

import opsuite
import opwatch
from opsuite.environment.checkout import CHECKOUT_ROOTS
from scripts.write_reference import DOCS, PAGES, each_command, page

PACKAGES = ("opwatch", "opsuite", "app", "workers")


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_current(name):
    assert (DOCS / name).read_text(encoding="utf-8") == page(name), "run python -m scripts.write_reference"


def test_every_variable_in_the_source_is_documented():
    files = [file for package in PACKAGES for file in (DOCS.parent / package).rglob("*.py")]
    named = {name for file in files for name in re.findall(r"OPWATCH_[A-Z_]+", file.read_text(encoding="utf-8"))}
    documented = set(re.findall(r"OPWATCH_[A-Z_]+", page("settings.md")))
    assert named - documented == {CHECKOUT_ROOTS}  # that one is only how `run --local` talks to its runner


def python_names():
    """The words in python.md's inline code."""
    prose = re.sub(r"(?s)```.*?```", "", (DOCS / "python.md").read_text(encoding="utf-8"))
    return {word for code in re.findall(r"`([^`]+)`", prose) for word in re.findall(r"\w+", code)}


def test_every_public_name_is_documented():
    assert {*opwatch.__all__, *opsuite.__all__, "find_slowdowns"} - python_names() == set()


@pytest.mark.parametrize("function", [opwatch.assert_correct, opwatch.capture, opwatch.run_suite, opwatch.torch_op])
def test_every_option_of_a_public_function_is_documented(function):
    parameters = inspect.signature(function).parameters.values()
    by_name = {p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    assert by_name - python_names() == set()


@pytest.mark.parametrize("record", [opwatch.Op, opwatch.Param, opwatch.Signature, opwatch.Tensor])
def test_every_field_of_a_public_record_is_documented(record):
    internal = {"convention", "gradient", "purpose"}  # how torch_op calls a kernel
    assert {field.name for field in dataclasses.fields(record)} - internal - python_names() == set()


def test_commands_in_the_docs_have_the_options_that_they_are_given():
    flags = {name: {f for p in command.params for f in p.opts + p.secondary_opts} for name, command in each_command()}
    text = "\n".join(file.read_text(encoding="utf-8") for file in [DOCS.parent / "README.md", *DOCS.rglob("*.md")])
    uses = re.findall(rf"({'|'.join(flags)})\b([^`#&|)\n]*)", text.replace("\\\n", " "))
    given = {(name, flag) for name, rest in uses for flag in re.findall(r" (--[\w-]+)", re.sub("'.*?'", "", rest))}
    assert given
    assert {(name, flag) for name, flag in given if flag not in flags[name]} == set()
