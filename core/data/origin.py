"""Where a study's data came from, if it was a database."""

from datetime import datetime
from typing import Self

from pydantic import Field, model_validator

from core.base.options import Options


class Origin(Options):
    """A record, and the recipe for a refresh. The rows themselves are the study's `data`."""

    # As the operator named the database. Its address stays in the server's settings.
    name: str
    table: str | None = None
    table_schema: str | None = None
    query: str | None = Field(default=None, max_length=100_000)
    taken: datetime | None = None
    # By column, how many dates were left blank because no calendar has them.
    blanked: dict[str, int] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _table_or_query(self) -> Self:
        if (self.table is None) == (self.query is None):
            raise ValueError("Give either “table” or “query”")
        return self

    @property
    def table_title(self) -> str:
        return ".".join(part for part in (self.table_schema, self.table) if part)
