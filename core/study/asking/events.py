"""Which of a column's values is the event?"""

from collections.abc import Iterable, Sequence

from core.base.unsettled import Inserted, Reply, Unsettled
from core.base.words import listed
from core.data.labels import answer_of, is_on_a_scale
from core.data.table import Table
from core.study.study import Study


def outcome_reads(study: Study, names: Iterable[str | None]) -> tuple[object, ...]:
    """What `ask_what_counts` takes after the table, for an answer about these outcomes."""
    return tuple(name for name in names if name and study.ordering(name) is None), len(study.prepare)


def ask_what_counts(data: Table, outcomes: Sequence[str], steps: int) -> None:
    """For an outcome of two words that do not say which is “yes”, or which is higher."""
    for name in outcomes:
        if data.kinds.get(name) not in ("binary", "ordinal", "category"):
            continue
        levels = data.frame[name].cat.categories.tolist()
        if len(levels) != 2 or not isinstance(levels[0], str):
            continue
        if list(map(answer_of, levels)) == [False, True] or is_on_a_scale(levels):
            continue
        rarer, commoner = data.frame[name].value_counts(ascending=True).index
        # Read as a category, the column would lose its order again.
        as_found = {"columns": {name: None}} if data.kinds[name] == "category" else {}
        replies = [
            Reply(event, {"prepare": Inserted(steps, {"step": "order", "column": name, "levels": order}), **as_found})
            for event, order in ((rarer, [commoner, rarer]), (commoner, [rarer, commoner]))
        ]
        raise Unsettled(
            f"“{name}” is {listed(levels, last='or')}, and whatever raises the chance of one lowers that of the other.",
            f"Which value of “{name}” should be counted?",
            replies,
        )
