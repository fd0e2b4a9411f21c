"""Text that both databases can store and index."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

MAIN_TRACK = "main"
DEMO_TRACK = "demo"
DEFAULT_ENVIRONMENT = "default"  # the Python that a worker itself runs in

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def _tidy(name: str) -> str:
    if _CONTROL.search(name):
        raise ValueError("must not hold control characters")
    return unicodedata.normalize("NFC", name)  # two spellings of an accent must not split a series


# Four names make up the key of a series, and a PostgreSQL index entry holds 2,704 bytes.
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=160),
    AfterValidator(_tidy),
]
BenchmarkName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=600),
    AfterValidator(_tidy),
]


def storable(text: str) -> str:
    """Free text that we cannot refuse, such as a kernel's error, without NULs and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000), AfterValidator(storable)]
