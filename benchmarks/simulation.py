"""From a simulated frame to a table, a sample or a study."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from core.base.work import Work
from core.data.options import Kind
from core.data.table import Table
from core.estimate.build import build_sample
from core.estimate.sample import Sample
from core.study.analysis import Analysis
from core.study.file import FilesBeside
from core.study.identified import estimand_of
from core.study.study import Study

_scratch = tempfile.TemporaryDirectory()


def coin(random: np.random.Generator, log_odds: Any) -> np.ndarray:
    return (random.logistic(size=len(log_odds)) < log_odds).astype(int)


def analyse(frame: pd.DataFrame | None = None, threads: int = 1, **study: Any) -> Analysis:
    """As the command would: through a file."""
    folder = Path(tempfile.mkdtemp(dir=_scratch.name))
    if frame is not None:
        frame.to_csv(folder / "data.csv", index=False)
        study["data"] = "data.csv"
    return Analysis(Study.of(study), FilesBeside(folder), work=Work(threads=threads))


def table_of(frame: pd.DataFrame, **kinds: Kind) -> Table:
    """Spares a repeat its file. Columns that are not named in `kinds` are read by their values."""
    kinds = {str(name): kinds.get(str(name)) or _kind(column) for name, column in frame.items()}
    types = {"binary": pd.CategoricalDtype([0, 1], True), "category": "category", "number": float}
    return Table(frame.astype({name: types[kind] for name, kind in kinds.items() if kind in types}), kinds)


def sample_of(table: Table, **keys: Any) -> Sample:
    study = Study.of(keys)
    estimand = estimand_of(study)
    assert estimand
    return build_sample(table, study.asked, estimand)


def _kind(column: pd.Series) -> Kind:
    if pd.api.types.is_datetime64_any_dtype(column):
        return "date"
    if column.dropna().isin((0, 1)).all():
        return "binary"
    return "number" if pd.api.types.is_numeric_dtype(column) else "category"
