from collections.abc import Callable
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from app.storage.db.columns import MAX_ID
from app.storage.db.paging import Page

RowId = Annotated[int, Field(strict=True, ge=0, le=MAX_ID)]
T = TypeVar("T")


class ErrorReply(BaseModel):
    detail: str = Field(examples=["cases[0].op: unknown op 'sofmax'; did you mean 'softmax'?"])
    field: str | None = Field(None, examples=["cases[0].op"])


class Listing(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(description="Pass it as `cursor` for the next page. Null on the last one.")

    @classmethod
    def of(cls, page: Page[Any], convert: Callable[[Any], T]) -> Self:
        return cls(items=[convert(item) for item in page.items], next=page.next)


class Body(BaseModel):
    """The base of request bodies, which refuse unknown fields."""

    model_config = ConfigDict(extra="forbid")


class Record(BaseModel):
    """The base of replies that are built from a row's attributes."""

    model_config = ConfigDict(from_attributes=True)


class BeforeAndAfter(BaseModel):
    before: str | None
    after: str | None
