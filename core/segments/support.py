"""Which new rows lie outside the study's support. The rule is ours; `tests/segments/test_lists.py` holds it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats
from core.segments.training import some_rows

_MOST_COLUMNS = 500


@dataclass(frozen=True)
class Support:
    # The least and greatest of each number or date, and the levels seen of each other column.
    ranges: Mapping[str, tuple[Any, Any]]
    levels: Mapping[str, tuple[Any, ...]]
    complete: tuple[str, ...]
    # Turns encoded rows into uncorrelated ones; and the farthest that one of the study's then lies from the centre.
    whitening: Floats
    farthest: float

    @classmethod
    def of(cls, frame: pd.DataFrame, encoded: Floats) -> "Support":
        labelled = frame.select_dtypes("category")
        ranges = {name: (frame[name].min(), frame[name].max()) for name in frame if name not in labelled}
        levels = {name: tuple(frame[name].dropna().unique()) for name in labelled}
        some = encoded[some_rows(len(encoded), 20_000, 0), :_MOST_COLUMNS].astype(float)
        spread = some.T @ some / len(some) + 0.01 * np.eye(some.shape[1])
        whitening = np.linalg.inv(np.linalg.cholesky(spread)).T.astype(np.float32)
        complete = tuple(name for name in frame if not frame[name].hasnans)
        return cls(ranges, levels, complete, whitening, float(_distances(encoded, whitening).max()))

    def oddities(self, frame: pd.DataFrame, encoded: Floats) -> np.ndarray:
        """For each row, the first way in which it is unlike the study's rows; empty if there is none."""
        found = np.full(len(frame), "", object)
        found[_distances(encoded, self.whitening) > 1.05 * self.farthest] = "an unusual combination of values"
        for reason, rows in reversed(list(self._by_column(frame))):
            found[rows] = reason
        return found

    def _by_column(self, frame: pd.DataFrame) -> Iterator[tuple[str, Flags]]:
        for name, (least, most) in self.ranges.items():
            yield f"{name} is outside the study's range", ((frame[name] < least) | (frame[name] > most)).to_numpy()
        for name, levels in self.levels.items():
            yield f"{name} has a new value", (frame[name].notna() & ~frame[name].isin(levels)).to_numpy()
        for name in self.complete:
            yield f"{name} is blank or has a new value", frame[name].isna().to_numpy()


def _distances(encoded: Floats, whitening: Floats) -> Floats:
    return np.linalg.norm(encoded[:, :_MOST_COLUMNS] @ whitening, axis=1)
