"""What one measure does in its own way. All else, from choosing rows to intervals, is shared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from core.base.arrays import Floats
from core.base.methods import MethodTable
from core.base.notice import Notice
from core.data.options import Kind as ColumnKind
from core.data.table import Table
from core.estimate.inference import Interval, Quantity
from core.estimate.method import Context, Estimator, Finding, first_of
from core.estimate.methods import auto, difference
from core.estimate.methods.table import METHODS
from core.estimate.recode import recode_outcome, recode_treatment
from core.estimate.sample import Sample
from core.question.measures.measure import Measure
from core.question.question import Question

Methods = MethodTable[Sample, Callable[[Sample, Context], Finding]]
Figures = dict[str, float | Quantity | Interval]


@dataclass(frozen=True)
class Views:
    """What stands beside the answer. Only a full estimate pays for it."""

    figures: Figures = field(default_factory=dict)
    survival: pd.DataFrame | None = None
    notices: tuple[Notice, ...] = ()


def _auto_chooses(sample: Sample, method: str) -> tuple[str, str]:
    return auto.choice(sample) if method == "auto" else (method, "")


def _as_recorded(table: Table, question: Question) -> tuple[Floats, str | None]:
    return recode_outcome(table.frame[question.outcome], table.kinds[question.outcome])


@dataclass(frozen=True)
class Kind:
    measure: type[Measure]
    methods: Methods
    # Turns the chosen rows into the sample that the methods take.
    restate: Callable[[Sample, Table], Sample]
    # From the sample, the finding, the name of its method and the context.
    views: Callable[[Sample, Finding, str, Context], Views] = lambda *_: Views()
    # Figures of the sample itself, whatever the method.
    described: Callable[[Sample], dict[str, float]] = lambda sample: {}
    naive: Callable[[Sample], Finding] = difference.unadjusted
    # From the method that the study names to the one that runs, with the reason if it is another.
    choose: Callable[[Sample, str], tuple[str, str]] = _auto_chooses
    treatment: Callable[[pd.Series, ColumnKind, Question], tuple[Floats, tuple[str, ...]]] = recode_treatment
    # Every row's outcome, and the level that counts as 1 if it has two.
    outcome: Callable[[Table, Question], tuple[Floats, str | None]] = _as_recorded
    # What each row showed, by which to tell a group with few events. None if the answer compares no groups.
    seen: Callable[[Sample], Floats | None] = lambda sample: None
    # Raises `Unsettled` for what the chosen rows leave open. The flag says that they may not be independent.
    ask: Callable[[Sample, Table, bool], None] | None = None
    # Restates the sample again once it has more covariates, if that depends on them.
    widened: Callable[[Sample, Table], Sample] = lambda sample, table: sample
    # For rows that stand for many: the outcome's standard deviation within each, and the columns by which the table
    # counts people who were assigned one by one.
    spread: Callable[[Sample], Floats | None] = lambda sample: None
    people_counted_by: Callable[[Sample, Table], tuple[str, ...]] = lambda sample, table: ()
    # The rows among which models of the effect are fitted and judged, if not the sample's own.
    for_segments: Callable[[Sample], Sample] = lambda sample: sample


def adapted(change: Callable[[Estimator], Estimator], ruled_out: Mapping[str, str]) -> Methods:
    """The usual methods, changed. Those named in `ruled_out` stay listed, with that reason."""

    def adapt(method: Estimator) -> Estimator:
        obstacle = first_of(lambda sample: ruled_out.get(method.name), method.obstacle)
        return replace(change(method), obstacle=obstacle)

    return MethodTable(METHODS.noun, *map(adapt, METHODS))
