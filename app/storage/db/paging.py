"""Keyset paging: a page costs the same wherever it lies, and rows added meanwhile shift nothing."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AwareDatetime, Field, TypeAdapter
from pydantic_core import from_json, to_json
from sqlalchemy import Select, literal, tuple_
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.storage.db.columns import MAX_ID, UtcDateTime
from opsuite.errors import InputError

T = TypeVar("T")
Keys = Sequence[InstrumentedAttribute[Any]]

_NUMBER: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(strict=True, ge=0, le=MAX_ID)])
_INSTANT: TypeAdapter[AwareDatetime] = TypeAdapter(AwareDatetime)


@dataclass(frozen=True)
class PageRequest:
    limit: int = 100
    cursor: str | None = None


@dataclass(frozen=True)
class Page(Generic[T]):
    items: Sequence[T]
    next: str | None


def paginate(
    session: Session, query: Select[Any], keys: Keys, request: PageRequest, *, descending: bool = False
) -> Page[Any]:
    """Return a page of `query` in the order of `keys`, which are numbers or instants that together are unique."""
    if request.cursor:
        position, last_seen = tuple_(*keys), tuple_(*_read_keys(request.cursor, keys))
        query = query.where(position < last_seen if descending else position > last_seen)
    order = [key.desc() if descending else key.asc() for key in keys]
    rows = session.scalars(query.order_by(*order).limit(request.limit + 1)).all()
    items = rows[: request.limit]
    return Page(items, _encode([getattr(items[-1], key.key) for key in keys]) if len(rows) > len(items) else None)


def paginate_names(names: Sequence[str], request: PageRequest) -> Page[str]:
    """Return a page of names that are held in memory, in alphabetical order."""
    last_seen = _decode(request.cursor) if request.cursor else ""
    if not isinstance(last_seen, str):
        raise _bad_cursor()
    rest = sorted(name for name in names if name > last_seen)
    items = rest[: request.limit]
    return Page(items, _encode(items[-1]) if len(rest) > len(items) else None)


def _read_keys(cursor: str, keys: Keys) -> list[Any]:
    try:
        return [literal(_read_key(key, value), key.type) for key, value in zip(keys, _decode(cursor), strict=True)]
    except (ValueError, TypeError, OverflowError):
        raise _bad_cursor() from None


def _read_key(key: InstrumentedAttribute[Any], value: object) -> object:
    if isinstance(key.type, UtcDateTime):
        return _INSTANT.validate_python(value).astimezone(UTC)
    return _NUMBER.validate_python(value)


def _encode(value: object) -> str:
    return urlsafe_b64encode(to_json(value)).decode().rstrip("=")


def _decode(cursor: str) -> Any:
    try:
        return from_json(urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise _bad_cursor() from None


def _bad_cursor() -> InputError:
    return InputError("cursor", "must be the `next` value from a page of this list")


def start_of(request: PageRequest) -> int:
    """Read the cursor as an offset. That is the only cursor possible for a list that is ranked anew for each page."""
    cursor = request.cursor or "0"
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise _bad_cursor()
    return int(cursor)
