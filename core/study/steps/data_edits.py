"""The Data page's edits to a study. Each keeps the question and the graph in step with the columns."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from core.base.options import Options
from core.base.refusal import Refusal
from core.base.words import quoted
from core.data.account import Doubt
from core.data.formats import reading_for
from core.data.options import Kind
from core.data.profile import ColumnProfile
from core.estimate.contrast import plain_control
from core.identify.assumed import LISTS
from core.identify.question import NAMING, OF_OUTCOME, Question
from core.study.steps.identify import graph_of, renamed, with_valid_choice
from core.study.study import Study

# The keys that name columns in the sections that `renamed` leaves alone.
_NAMING = {
    *("by", "subgroups", "identifier", "columns", "required", "forbidden", "tiers", "time", "benchmark"),
    *("negative_outcome", "target", "do", "given", "change", "cause", "column", "variables"),
    *("hold", "units"),
    *("denominator", "baseline", "outcome", "background", "cluster", "weights", "encode"),
}


def with_question(study: Study, treatment: ColumnProfile, outcome: str) -> Study:
    if treatment.name == outcome:
        raise Refusal(
            f"{quoted(outcome)} cannot be both the treatment and the outcome.", "Choose two different columns."
        )
    old = study.question
    if old is None or old.treatment != treatment.name:
        # What was said to come before or after another treatment, or that it was randomised, does not carry over.
        kept = ("cluster", "weights", "unit", "time", "start", "elasticity", *OF_OUTCOME)
        design = {key: getattr(old, key) for key in kept if old and getattr(old, key) != treatment.name}
        question = {"treatment": treatment.name, **design, **likely_contrast(treatment)}
    else:
        lists = {key: tuple(name for name in names if name != outcome) for key in LISTS if (names := getattr(old, key))}
        # Only the analyst may say “randomised”, which is what an emptied list of confounders would mean.
        question = {
            **dict(old),
            **lists,
            "confounders": lists["confounders"] or None if old.confounders else old.confounders,
        }
    if old and old.outcome != outcome:
        question = {key: value for key, value in question.items() if key not in OF_OUTCOME}
        question |= _kind_kept(old, treatment.name, outcome) if study.scorecard is None else {}
        study = without_section_aims(study)
    unit = study.outcome_unit if old is None or old.outcome == outcome else ""
    return with_valid_choice(study.changed(question={**question, "outcome": outcome}, outcome_unit=unit))


def _kind_kept(old: Question, *taken: str) -> dict[str, Any]:
    """A duration or a ratio stays one, and awaits the analyst's word on its other column."""
    if old.event is not None and old.event not in taken:
        rival = {"competing": old.competing, "competing_level": old.competing_level}
        return {"event": "", **(rival if old.competing not in taken else {})}
    return {"denominator": ""} if old.denominator is not None else {}


def without_section_aims(study: Study) -> Study:
    """What a section says of which way is good was said of the outcome, and does not hold for the next."""
    study = study.changed_in("segments", more_is_better=None) if study.segments else study
    return study.changed_in("scorecard", better=None) if study.scorecard else study


def with_counted(study: Study, column: str, level: Any) -> Study:
    """Counts this one of a column's two values, where the study already counts one."""
    position = study.ordering(column)
    if position is None or level == study.counted(column):
        return study
    order: Any = study.prepare[position]
    study = without_section_aims(study) if study.question and study.question.outcome == column else study
    return with_step_changed(study, position, levels=order.levels[::-1])


def likely_contrast(treatment: ColumnProfile) -> dict[str, Any]:
    """The levels to compare, where their order or their labels say which is the control. Otherwise it is asked."""
    if treatment.kind not in ("binary", "ordinal", "category") or len(treatment.levels) < 2:
        return {}
    if treatment.kind == "binary" and treatment.ordered:
        return {}
    levels = [level for level, _ in treatment.levels]
    if (control := plain_control(levels)) is None:
        if not treatment.ordered:
            return {}
        control = levels[0]
    return {"control": control, "treated": next(level for level in levels if level != control)}


def with_level(study: Study, key: str, level: Any, contrast: Mapping[str, Any]) -> Study:
    """Sets `treated` or `control`. Choosing the level that the other has makes the two change places."""
    other = "control" if key == "treated" else "treated"
    return study.changed_in(
        "question", **{key: level, other: contrast[key] if contrast[other] == level else contrast[other]}
    )


def with_kind(study: Study, name: str, kind: Kind) -> Study:
    if study.question and study.question.treatment == name:
        study = study.changed_in("question", treated=None, control=None)
    return study.changed(columns={**study.columns, name: kind})


def with_answer(study: Study, doubt: Doubt, answer: str) -> Study:
    if doubt.step is None:
        return study.changed_in("reading", **{doubt.key: answer})
    join: Any = study.prepare[doubt.step]
    return with_step_changed(study, doubt.step, reading=join.reading.changed(**{doubt.key: answer}))


def with_step_changed(study: Study, position: int, **changes: Any) -> Study:
    steps = list(study.prepare)
    steps[position] = steps[position].changed(**changes)
    return study.changed(prepare=steps)


def with_file(study: Study, reference: str) -> Study:
    """Another file under the same graph, question and preparations."""
    return study.changed(data=reference, source=None, reading=reading_for(study.reading, study.data or "", reference))


def names_asked_about(study: Study) -> list[str]:
    """The columns that the question, the graph and the later pages expect of the prepared table."""
    names: list[str] = []

    def note(name: str) -> str:
        names.append(name)
        return name

    if question := study.question:
        _respelling([getattr(question, key) or None for key in (*NAMING, *LISTS)], note, True)
    # A graph that cannot be drawn is refused on its own page, and must not keep the data from being read.
    with suppress(Refusal):
        names += graph.measured if (graph := graph_of(study)) else ()
    _respelling(list(_sections(study).values()), note)
    return list(dict.fromkeys(filter(None, names)))


def _sections(study: Study) -> dict[str, Any]:
    # Beside a written model, what-if questions name its variables rather than columns.
    about_columns = (
        "checks",
        "segments",
        "discover",
        "scorecard",
        "drivers",
        "text",
        *(() if study.mechanisms else ("model", "whatif", "explain")),
    )
    return {section: getattr(study, section) for section in about_columns}


def _respelling(value: Any, spell: Callable[[str], str], is_name: bool = False) -> Any:
    """The options, with `spell` applied to every name of a column in them."""
    if isinstance(value, Options):
        return value.model_copy(update={key: _respelling(item, spell, key in _NAMING) for key, item in value})
    if isinstance(value, list | tuple):
        return tuple(_respelling(item, spell, is_name) for item in value)
    if isinstance(value, dict) and is_name:
        return {spell(name): item for name, item in value.items()}
    return spell(value) if isinstance(value, str) and is_name else value


def following(study: Study, old: str, new: str) -> Study:
    def follow(name: str) -> str:
        return new if name == old else name

    sections = {section: _respelling(options, follow) for section, options in _sections(study).items()}
    by_name = {key: _respelling(getattr(study, key), follow, True) for key in ("columns", "real_values", "unconfirmed")}
    # What is measured may be a column's level, as in “status = Churned”.
    better = {
        follow(name.partition(" = ")[0]) + "".join(name.partition(" = ")[1:]): way for name, way in study.better.items()
    }
    return renamed(study, old, new).changed(**by_name, better=better, **sections)
