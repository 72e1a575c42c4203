"""`whyfore.analyse`."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

from core.base.source import HeldTable, Source
from core.base.work import Work, cores
from core.data.frames import held
from core.study.analysis import Analysis
from core.study.file import FilesBeside
from core.study.keywords import study_from
from whyfore.interface.refusals import in_keywords
from whyfore.interface.result import Result, cautioned

FRAME = "data frame"


def analyse(
    frame: pd.DataFrame | None = None,
    *,
    treatment: Hashable | None = None,
    outcome: Hashable | None = None,
    confounders: Iterable[Hashable] | None = None,
    graph: "nx.DiGraph[Any] | str | None" = None,
    method: str | None = None,
    **keys: Any,
) -> Result:
    """Answers a causal question from a frame, with the figures of `whyfore run`. The frame is left as it is.

    Args:
        frame: The data. Named levels of its index count as columns.
        treatment: The column whose effect is wanted.
        outcome: The column that it may change.
        confounders: Columns settled before the treatment. `[]` says that the treatment was randomised.
        graph: What causes what, as a networkx graph or as DAGitty text.
        method: An estimator by name, such as "regression". By default "auto".
        **keys: Any other key of a study. Those of the question stand alone, as in `cluster="store"`, and a section is
            a dict, as in `segments={"cost": 2}`. None leaves a key out.

    Returns:
        The result. Its `estimate` is None where the graph says that these data cannot answer.

    Raises:
        Unsettled: The answer hangs on something that only you know. The message gives the keywords that say it.
        Refusal: The input cannot be used. The message gives the cause and the remedy.
    """
    keys |= {"treatment": treatment, "outcome": outcome, "confounders": confounders, "graph": graph, "method": method}
    return cautioned(Result(analysis_of(frame, keys)))


def analysis_of(frame: pd.DataFrame | None, keys: dict[str, Any]) -> Analysis:
    with in_keywords():
        if frame is None and isinstance(keys.get("data"), pd.DataFrame):
            frame = keys.pop("data")
        table = None if frame is None else held(FRAME, frame)
        study = study_from(keys, None if table is None else FRAME)
    return Analysis(study, _Files(table, FilesBeside(Path.cwd())), work=Work(threads=cores()))


@dataclass(frozen=True)
class _Files:
    """The frame, and any files that the study names beside it."""

    table: HeldTable | None
    others: FilesBeside

    def source(self, reference: str) -> Source | HeldTable:
        return self.table if self.table and reference == self.table.name else self.others.source(reference)

    def digest(self, reference: str) -> str:
        # These results last as long as this one copy of the frame.
        return reference
