"""Edits that change what kind of thing a study asks about, and the guesses that start them off."""

import re
from collections.abc import Mapping
from typing import Any

from core.data.options import Kind as ColumnKind
from core.data.profile import ColumnProfile
from core.estimate.kinds.average import is_time_word, may_be_time_followed, may_mean_no_event, words_of
from core.estimate.kinds.price_rows import FEWEST_STRETCHES
from core.identify.assumed import LISTS
from core.identify.question import OF_OUTCOME, Kind, Question
from core.study.asking.events import EVENT_WORDS
from core.study.assumed_graph import graph_of, is_drawn
from core.study.steps.data_edits import likely_contrast, with_question, without_section_aims
from core.study.steps.graph_edits import renamed, with_valid_choice
from core.study.steps.sorting import with_special
from core.study.study import Study

Columns = Mapping[str, ColumnProfile]

_PRICE = r"\b(price|fare|fee|tariff)s?\b"
# The likeliest first.
_UNITS = (r"\b(product|sku|item|article|route)s?\b", r"\bbrands?\b", r"\b(store|shop|market|id)s?\b")
_PERIOD = r"\b(week|month|day|date|period|quarter|year)\b"


def is_amount(column: ColumnProfile) -> bool:
    levels = [level for level, _ in column.levels]
    return column.kind == "number" or (bool(levels) and not any(isinstance(level, str) for level in levels))


def is_price(column: ColumnProfile) -> bool:
    """Whether a change in percent makes sense of it."""
    values = column.spread or [level for level, _ in column.levels]
    return is_amount(column) and min(values) >= 0 and sum(value > 0 for value in values) > 1


def time_columns(question: Question, columns: Columns) -> list[str]:
    return [name for name, it in columns.items() if it.kind == "number" and may_be_time_followed(name, question)]


def asks_about_follow_up(question: Question, columns: Columns) -> bool:
    """For a yes/no outcome that takes time to happen, as its name or a column beside it suggests."""
    if question.kind != "average" or columns[question.outcome].kind != "binary":
        return False
    hinted = _says(question.outcome, EVENT_WORDS) or time_columns(question, columns)
    return bool(hinted) or question.equal_follow_up is False


def likely_kind(question: Question, columns: Columns) -> Kind:
    """What the columns' names suggest."""
    if _says(question.treatment, _PRICE) and is_price(columns[question.treatment]):
        return "elasticity"
    is_time = columns[question.outcome].kind == "number" and is_time_word(question.outcome)
    return "duration" if is_time and _likely_event(question, columns) else "average"


def as_kind(study: Study, kind: Kind, columns: Columns) -> Study:
    """Choices that belonged to the former kind are dropped. An empty name awaits the analyst's choice."""
    question = study.asked
    keys: dict[str, Any] = dict.fromkeys((*OF_OUTCOME, "unit", "time", "prices_responded"))
    keys["elasticity"] = kind == "elasticity"
    if kind == "elasticity":
        free = [it for name, it in columns.items() if name not in (question.treatment, question.outcome)]
        keys |= {"treated": None, "control": None, "population": "all", **_likely_panel(free)}
    elif question.elasticity:
        keys |= likely_contrast(columns[question.treatment])
    study = study.changed(estimate={}, compare=None).changed_in("question", **keys)
    if kind == "duration":
        return with_event(study, _likely_event(question, columns))
    return with_part(study, "denominator", "") if kind == "ratio" else with_valid_choice(study)


def with_part(study: Study, key: str, name: str | None) -> Study:
    """Names a column that has its own role in the question, and so leaves the lists."""
    question = study.asked
    lists: dict[str, Any] = {each: tuple(it for it in getattr(question, each) or () if it != name) for each in LISTS}
    # Only the analyst may say “randomised”, which is what an emptied list of confounders would mean.
    lists["confounders"] = (lists["confounders"] or None) if question.confounders else question.confounders
    return with_valid_choice(study.changed_in("question", **lists, **{key: name}))


def with_event(study: Study, name: str) -> Study:
    return with_part(without_section_aims(study).changed_in("question", event_level=None), "event", name)


def with_time_followed(study: Study, time: str, columns: Columns) -> Study:
    """The yes/no outcome becomes the event, and this column takes its place, in the graph too."""
    event, graph = study.asked.outcome, graph_of(study)
    if is_drawn(study) and graph and time not in graph:
        study = renamed(study, event, time)
    return with_event(with_question(study, columns[study.asked.treatment], time), event)


def with_response(study: Study, responded: bool | None) -> Study:
    """Taking back that prices responded to demand takes back the instrument too."""
    if study.asked.prices_responded and not responded:
        study = with_special(study.changed(estimate={}), [], "instruments")
    return study.changed_in("question", prices_responded=responded)


def _likely_event(question: Question, columns: Columns) -> str:
    names = [name for name, it in columns.items() if it.kind == "binary" and name != question.treatment]
    likely = (name for name in names if _says(name, EVENT_WORDS) or _says(name, r"\bcens(or\w*)?\b"))
    return min(likely, key=may_mean_no_event, default="")


def likely_period(kinds: Mapping[str, ColumnKind]) -> str | None:
    return next((name for name, kind in kinds.items() if kind == "date" or _says(name, _PERIOD)), None)


def _likely_panel(free: list[ColumnProfile]) -> dict[str, str | None]:
    names = [it.name for it in free if it.distinct > 1 and not _says(it.name, _PRICE)]
    unit = next((name for words in _UNITS for name in names if _says(name, words)), None)
    time = likely_period({it.name: it.kind for it in free})
    # With one product, a level for each period would leave nothing to compare, and only dates make a series.
    is_date = any(it.name == time and it.kind == "date" and it.distinct >= FEWEST_STRETCHES for it in free)
    return {"unit": unit, "time": time if (unit or is_date) and time != unit else None}


def _says(name: str, pattern: str) -> bool:
    return re.search(pattern, words_of(name)) is not None
