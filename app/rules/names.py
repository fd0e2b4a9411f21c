"""Validating names and free text, so that both databases can store and index them."""

import math
import re
import unicodedata
from collections.abc import Collection
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from opsuite.cases.suites import suite_names
from opsuite.errors import InputError
from opsuite.spec.schema import brief

# A run of listed cases has no `suite`, so a label says which file they came from, or which run they measure again.
SUITE_LABEL = "suite_file"
FILE_LABEL = "file"  # the name of an imported file
REMEASURES_LABEL = "remeasures_run"

MAIN_TRACK = "main"
TRACE_FORMAT = "torch-profiler"
MAIN_BRANCHES = ("main", "master", "trunk", "default")  # "default" is Mercurial's
DEMO_TRACK = "demo"
DEFAULT_ENVIRONMENT = "default"  # the Python that a worker itself runs in
NAMED = 3

# A suite's name has no spaces, because an upload's filters follow it after one. It does not end in .toml or .json, so
# that it cannot be mistaken for a file.
_SUITE_NAME = re.compile(r"[a-z0-9][\w.+-]{0,63}(?<!\.toml)(?<!\.json)", re.ASCII | re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
# Soft hyphen, zero-width space, marks of direction, word joiner and byte-order mark
_INVISIBLE = re.compile(r"[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def tidy_name(name: str) -> str:
    """Normalise Unicode and spaces, so that an accent or a pasted no-break space does not split a series in two."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", _INVISIBLE.sub("", name))
    return " ".join(name.split())


def _checked(name: str) -> str:
    if _CONTROL.search(name):
        raise ValueError("must not hold control characters")
    return unicodedata.normalize("NFC", name)


def _tidied(name: str) -> str:
    if not (tidy := tidy_name(name)):
        raise ValueError("must hold a visible character")
    return tidy


# Four names make up the key of a series, and a PostgreSQL index entry holds 2,704 bytes.
ExactName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=160),
    AfterValidator(_checked),
]
Name = Annotated[ExactName, AfterValidator(_tidied)]
# A benchmark's name is part of its case id, so its spaces are not normalised.
BenchmarkName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=600),
    AfterValidator(_checked),
]


def storable(text: str) -> str:
    """Replace NULs and lone surrogates in free text that cannot be refused, such as a kernel's error message."""
    return _UNSTORABLE.sub("\ufffd", text)


Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000), AfterValidator(storable)]


def name_some(names: Collection[str], room: float = math.inf) -> str:
    named = sorted(names)[:NAMED]
    while len(named) > 1 and sum(map(len, named)) > room:
        named.pop()
    more = f" and {len(names) - len(named)} more" if len(names) > len(named) else ""
    return ", ".join(named) + more


def check_suite_name(name: str) -> str:
    """Refuse a name that a stored suite cannot have."""
    if name.lower() in suite_names():
        raise InputError("name", f"{name.lower()} is a built-in suite, so no stored suite can have that name")
    if not _SUITE_NAME.fullmatch(name):
        rule = "up to 64 letters, digits and . _ + -, starting with a letter or digit and not ending in .toml or .json"
        raise InputError("name", f"must be {rule}, not {brief(name)}")
    return name


def parse_labels(field: str, texts: Collection[str]) -> dict[str, str]:
    if bare := [text for text in texts if "=" not in text]:
        raise InputError(field, f"must be NAME=TEXT, not {brief(bare[0])}")
    return dict(text.split("=", 1) for text in texts)
