"""Does a column stack several things in one outcome, as a long sheet of metrics does?"""

from functools import cache

from core.base.unsettled import Inserted, Reply, Unsettled
from core.base.words import listed
from core.data.expression import label_in_formula, name_in_formula
from core.data.table import Table
from core.question.question import Question

_MOST_LABELS = 12


def ask_about_stacking(data: Table, question: Question, steps: int) -> None:
    """Where a design's every cell has one row for each label of a column that the study does not name."""
    design = question.assignment
    cell = [name for name in (*design.columns, question.treatment) if name in data.kinds and not data.refusal_of(name)]
    named = {*cell, *design.listed, question.outcome, *question.measure.parts, question.cluster, question.weights}
    if not cell or question.measure.per:
        return

    @cache
    def cells() -> int:
        return len(data.frame[cell].drop_duplicates())

    for name, kind in data.kinds.items():
        if kind not in ("binary", "category") or name in named:
            continue
        labels = data.frame[name].cat.categories.tolist()
        is_worded = 1 < len(labels) <= _MOST_LABELS and isinstance(labels[0], str)
        is_full = is_worded and len(data.frame) >= 0.9 * cells() * len(labels)
        if is_full and not data.frame.duplicated([*cell, name]).any():
            keeps = [f"{name_in_formula(name)} == {label_in_formula(label)}" for label in labels]
            filters = [{"prepare": Inserted(steps, {"step": "filter", "keep": keep})} for keep in keeps]
            raise Unsettled(
                f"Each {listed(design.columns)} has one row for each “{name}”, so “{question.outcome}” may hold "
                "different things.",
                f"Which “{name}” is the question about?",
                [Reply("All: take their average", {"columns": {name: "ignore"}}), *map(Reply, labels, filters)],
            )
