"""Which of a column's values is the event?"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from core.base.unsettled import Inserted, Reply, Unsettled
from core.base.words import listed
from core.data.labels import answer_of, is_on_a_scale
from core.data.table import Table
from core.estimate.kinds.average import may_mean_no_event, words_of
from core.estimate.recode import label_of, says_yes_or_no
from core.identify.assumed import LISTS
from core.identify.question import OF_OUTCOME, Question
from core.study.study import Study

EVENT_WORDS = (
    r"churn|cancel|attrit|readmi|relaps|recur|died|death|dead|default|unsubscr|retain|surviv|\b(event|left|status)\b"
)
MOST_ENDINGS = 6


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


def ask_about_endings(data: Table, question: Question) -> None:
    """For a duration: the column that says whether the wait ended in the event, and the values that say so."""
    if question.event == "":
        raise _which_column(data, question)
    for key, what in (("event", "it happened"), ("competing", "it was ruled out")):
        name = getattr(question, key)
        if not name or getattr(question, f"{key}_level") is not None or data.refusal_of(name):
            continue
        levels: list[Any] = data.frame[name].dropna().drop_duplicates().sort_values().tolist()
        is_reversed = key == "event" and may_mean_no_event(name)
        if len(levels) > MOST_ENDINGS or (says_yes_or_no(levels) and not is_reversed):
            continue
        hint = " By its name, a yes may mean that the event had not happened." * says_yes_or_no(levels)
        raise Unsettled(
            f"“{name}” has the values {listed(map(label_of, levels))}.{hint}",
            f"Which value of “{name}” means that {what}?",
            [Reply(label_of(level), {"question": {f"{key}_level": level}}) for level in levels],
        )


def _which_column(data: Table, question: Question) -> Unsettled:
    taken = {question.treatment, question.outcome, question.competing}
    taken.update(name for key in LISTS for name in getattr(question, key) or ())
    is_time = data.kinds.get(question.outcome) == "number"
    names = [name for name, kind in data.kinds.items() if is_time and kind == "binary" and name not in taken]
    names.sort(key=lambda name: not re.search(EVENT_WORDS, words_of(name)))
    average = dict.fromkeys(key for key in OF_OUTCOME if getattr(question, key) is not None)
    return Unsettled(
        f"The study asks how long something takes, and names no event for “{question.outcome}”.",
        f"Is “{question.outcome}” the time until something happened?",
        [
            *(Reply(f"Yes, until “{name}”", {"question": {"event": name}}) for name in names[:4]),
            Reply("No, take its average", {"question": average}),
        ],
    )
