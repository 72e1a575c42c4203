"""Wherever a study names a column."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from core.base.options import Options
from core.base.refusal import Refusal
from core.question.question import NAMING
from core.question.variant import LISTS
from core.study.assumed_graph import graph_of
from core.study.study import Study

# The keys that name columns in the sections that `renamed` leaves alone.
_NAMING = {
    *("by", "subgroups", "identifier", "columns", "required", "forbidden", "tiers", "time", "benchmark"),
    *("negative_outcome", "target", "do", "given", "change", "cause", "column", "variables"),
    *("row", "priors", "hold", "through", "avoiding", "units", "event", "competing", "took", "unit", "intervened"),
    *("denominator", "baseline", "outcome", "background", "cluster", "weights", "encode"),
    *("leave_out", "earlier", "unknown"),
    *("strata", "arrival", "later_times"),
    *("known", "protected", "decision", "mediators", "acceptable"),
}


def names_asked_about(study: Study) -> list[str]:
    """The columns that the question, the graph and the later pages expect of the prepared table."""
    names: list[str] = []

    def note(name: str) -> str:
        names.append(name)
        return name

    if question := study.question:
        respelling([getattr(question, key) or None for key in (*NAMING, *LISTS)], note, True)
    # A graph that cannot be drawn is refused on its own page, and must not keep the data from being read.
    with suppress(Refusal):
        names += graph.measured if (graph := graph_of(study)) else ()
    respelling(list(naming_sections(study).values()), note)
    if question and question.assignment.defines_treatment:
        names = [name for name in names if name != question.treatment]
    return list(dict.fromkeys(filter(None, names)))


def naming_sections(study: Study) -> dict[str, Any]:
    # Beside a written model, what-if questions name its variables rather than columns.
    about_columns = (
        "checks",
        "segments",
        "hindsight",
        "discover",
        "scorecard",
        "drivers",
        "fairness",
        "text",
        # Beside typed figures, the outcome is only a name.
        *(() if study.plan and study.plan.is_typed else ("plan",)),
        *(() if study.mechanisms else ("model", "whatif", "explain")),
    )
    return {section: getattr(study, section) for section in about_columns}


def respelling(value: Any, spell: Callable[[str], str], is_name: bool = False) -> Any:
    """The options, with `spell` applied to every name of a column in them."""
    if isinstance(value, Options):
        return value.model_copy(update={key: respelling(item, spell, key in _NAMING) for key, item in value})
    if isinstance(value, list | tuple):
        return tuple(respelling(item, spell, is_name) for item in value)
    if isinstance(value, dict) and is_name:
        return {
            spell(name): respelling(item, spell) if isinstance(item, Options) else item for name, item in value.items()
        }
    return spell(value) if isinstance(value, str) and is_name else value
