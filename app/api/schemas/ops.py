from typing import Self

from pydantic import BaseModel, Field

from opsuite.op import Op
from opsuite.results import Json
from opsuite.schema import Schema


class OpOut(BaseModel):
    id: str = Field(description="The same as `name`.")
    name: str
    summary: str | None = Field(description="Null for a plugin's op.")
    shapes: list[str] = Field(description="The inputs whose shapes a case gives.")
    params: dict[str, Json]
    backends: list[str] = Field(description="Those on which a live worker can run it.")

    @classmethod
    def of(cls, op: Schema, backends: set[str]) -> Self:
        schema = op.to_json()
        return cls(
            id=op.name,
            name=op.name,
            summary=op.summary if isinstance(op, Op) else None,
            shapes=schema["shapes"],
            params=schema["params"],
            backends=sorted(backends),
        )
