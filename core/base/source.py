"""Data as they came: a file, wherever it is kept, or a table in memory."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


@dataclass(frozen=True)
class Source:
    # The name that the user knows it by. Its ending tells the format; the path's does not.
    name: str
    path: Path

    def digest(self) -> str:
        with self.path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()


@dataclass(frozen=True, eq=False)
class HeldTable:
    name: str
    columns: "pa.Table"
    # The user's own labels for the rows.
    index: "pd.Index"

    def digest(self) -> str:
        import pyarrow as pa

        with pa.ipc.new_stream(content := pa.BufferOutputStream(), self.columns.schema) as stream:
            stream.write_table(self.columns)
        return hashlib.sha256(content.getvalue()).hexdigest()
