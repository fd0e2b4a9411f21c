"""The units that tables and other tools write."""

import re
import unicodedata
from typing import NamedTuple

from opsuite.measures import Measure


class Unit(NamedTuple):
    measure: Measure
    size: float  # in seconds or bytes; for a rate, the seconds that it counts the work of
    work: str | None = None  # what a rate counts, such as GB

    def convert(self, number: float) -> float:
        """A rate gives the time for one unit of its work."""
        if self.work:
            return self.size / number if number else 0.0
        return number * self.size if self.size >= 1 else number / round(1 / self.size)  # so 3 ms is exactly 0.003


_SECONDS = {
    1e-12: "ps picosecond",
    1e-9: "ns nsec nanosecond nano",
    1e-6: "us μs usec μsec microsecond micro",
    1e-3: "ms msec millisecond milli",
    1.0: "s sec second",
    60.0: "minute",
}
# Those who measure a GPU's memory nearly always divide by 2**20, whether they write MB or MiB.
_BYTES = {1: "b byte", 2**10: "kb kib kilobyte", 2**20: "mb mib megabyte", 2**30: "gb gib gigabyte"}
_UNITS = {
    spelling: Unit(measure, size)
    for measure, sizes in ((Measure.TIME, _SECONDS), (Measure.MEMORY, _BYTES))
    for size, names in sizes.items()
    for name in names.split()
    for spelling in ((name, f"{name}s") if len(name) > 2 and not name.endswith("b") else (name,))
}
_EACH = re.compile(r"(\s*/\s*|\s+per\s+)(op|it|iter|iteration|call|run|step)$")
_RATE = re.compile(r"([kmgt]i?b)(?:/s|ps|/sec)|([kmgtp]?(?:fl)?op)(?:s|s?/s|s?/sec)|(\w+?)s?/(?:s|sec)")


def parse_unit(text: str) -> Unit | None:
    """A time, a size or a rate. `ns/op` is a time."""
    name = _EACH.sub("", unicodedata.normalize("NFKC", text).strip().lower())
    if name not in _UNITS and (rate := _RATE.fullmatch(name)):
        return Unit(Measure.TIME, 1.0, rate[3] or (rate[1] or rate[2]).upper())
    return _UNITS.get(name)
