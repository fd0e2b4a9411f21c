"""The text of a search box, as conditions on a query that joins series to their cases."""

import re

from sqlalchemy import ColumnElement, SQLColumnExpression, Text, and_, cast, func, or_

from app.storage.db.tables import CaseRow, Series
from opsuite.cases.case import COMMON_KEYS
from opsuite.ops import OPS

MOST_TERMS = 12

# 512x1000, 512 × 1000, [512, 1000] and torch.Size([512, 1000]) are one shape.
_SIZES = r"\d+(?:\s*[x×*,]\s*\d+)"
_SHAPE = rf"(?:torch\.Size\()?[\[(]\s*{_SIZES}*[,\s]*[\])]\)?|{_SIZES}+"
_TERM = re.compile(rf"(?P<key>\w+=)?(?P<shape>{_SHAPE})(?=[,;]?(?:\s|$))[,;]?|\S+", re.IGNORECASE | re.ASCII)
_WORD_START, _WORD_END, _NUMBER_END = "(?<![a-z0-9])", "(?![a-z0-9])", "(?![.]?[0-9])"
_MODEL_DIGITS = 4  # as in RTX 4090; a shorter number is taken for a size
_DTYPE_ALIASES = {"fp64": "float64", "fp32": "float32", "fp16": "float16", "bf16": "bfloat16"}


def search_conditions(text: str) -> list[ColumnElement[bool]]:
    """Return a condition for each word or shape in the text. A series must meet them all."""
    terms = list(_TERM.finditer(text))[:MOST_TERMS]
    return [_has_shape(term["key"] or "", term["shape"]) if term["shape"] else _has_word(term[0]) for term in terms]


def case_has(key: str, value: str) -> ColumnElement[bool]:
    """Whether an op's case has this dtype, layout or kind of values. A case leaves out the default."""
    # As text: PostgreSQL's JSON operators refuse any document with a NUL in it, and a benchmark's may have one.
    spelled = cast(CaseRow.canonical, Text)
    explicit = spelled.contains(f'"{key}":"{value}"', autoescape=True)
    if key == "dtype":  # as a benchmark spells it, or a traced call lists it
        explicit |= spelled.contains(f'"dtype":"torch.{value}"', autoescape=True)
        explicit |= spelled.contains('"dtypes":') & spelled.regexp_match(rf'"dtypes":\[[^]]*"{re.escape(value)}"')
    if value != COMMON_KEYS[key][0]:  # a layout may be that of one tensor, as in "padded:x"
        return explicit | spelled.contains(f'"{key}":"{value}:', autoescape=True) if key == "layout" else explicit
    return explicit | and_(spelled.contains('"op":'), ~spelled.contains(f'"{key}":'))


def _has_shape(key: str, shape: str) -> ColumnElement[bool]:
    """Whether a case's name or variant has these sizes in a row, in any of the usual spellings."""
    sizes = re.findall(r"\d+", shape)
    start = rf"(?<![a-z0-9_]){re.escape(key)}[\[(]?" if key else "(?<![0-9])"
    pattern = f"(?i){start}{'(?:×|x|[*]|, ?)'.join(sizes)}(?![0-9])"
    # LIKE is much cheaper than the pattern, and rules most names out.
    return or_(
        *(name.like(f"%{'%'.join(sizes)}%") & name.regexp_match(pattern) for name in (CaseRow.label, Series.variant))
    )


def _has_word(word: str) -> ColumnElement[bool]:
    plain = word.lower().removeprefix("torch.")
    value = _DTYPE_ALIASES.get(plain, plain)
    for key, values in COMMON_KEYS.items():
        if value in values:  # whole words only, so that float16 does not find bfloat16
            named = (_has_whole(name, each) for name in (CaseRow.label, Series.variant) for each in {plain, value})
            return or_(case_has(key, value), *named)
    spellings = {word, re.sub(r"(?<=\d)[xX*](?=\d|$)", "×", word)}
    found = [*(_has_part(CaseRow.label, each) for each in spellings), _has_part(Series.variant, word)]
    found += [func.lower(name) == func.lower(word) for name in (Series.backend, Series.track)]
    if not word.isdigit() or len(word) >= _MODEL_DIGITS:
        # Letters may follow a model's number: mi300 finds MI300X, but a10 does not find A100.
        found.append(_has_between(Series.device, _WORD_START, word, _NUMBER_END if word[-1].isdigit() else _WORD_END))
    return or_(*found, *([Series.on_cpu] if plain == "cpu" else []))


def _has_part(name: SQLColumnExpression[str], word: str) -> ColumnElement[bool]:
    """Whether `name` contains the word. Numbers and keys match whole: `a=512` finds neither `a=5120` nor `beta=512`."""
    start = "(?<![a-z0-9_])" if re.match(r"\w+=", word) else "(?<![0-9])" if word[0].isdigit() else ""
    return _has_between(name, start, word, _NUMBER_END if word[-1].isdigit() else "")


def _has_whole(name: SQLColumnExpression[str], word: str) -> ColumnElement[bool]:
    return _has_between(name, _WORD_START, word, _WORD_END)


def _has_between(name: SQLColumnExpression[str], start: str, word: str, end: str) -> ColumnElement[bool]:
    contains = name.icontains(word, autoescape=True)
    return contains & name.regexp_match(f"(?i){start}{re.escape(word)}{end}") if start or end else contains


OTHER = "other"  # plugins' ops, and other tools' benchmarks


def family_of(op: str) -> str:
    return OPS[op].family if op in OPS else OTHER


def built_in_ops(family: str) -> list[str]:
    return [name for name in OPS if family_of(name) == family]
