"""Edits that change a variant of the question, or answer its form."""

from core.data.profile import ColumnProfile
from core.question.assignments.assignment import Assignment, Kinds
from core.question.form import Columns
from core.question.measures.measure import Measure
from core.question.question import ASSIGNMENTS, MEASURES, NAMING
from core.question.variant import Keys, Need
from core.study.assumed_graph import graph_of, is_drawn
from core.study.steps.data_edits import likely_contrast, with_question, without_section_aims
from core.study.steps.graph_edits import renamed, with_valid_choice
from core.study.steps.sorting import sorted_as, with_special
from core.study.study import Study


def measure_in_view(study: Study) -> type[Measure]:
    """Before there is a question, the one that its entrance on the Start page leads to."""
    if study.question:
        return type(study.question.measure)
    return next((it for it in MEASURES if study.app and it.entrance == study.app.entrance), MEASURES[0])


def measures_offered(study: Study, columns: Columns) -> list[Measure]:
    question, taken = study.asked, study.asked.assignment.own_keys()
    each = [it.narrowed(vars(question)).read(question) for it in MEASURES]
    each = [it for it in each if it == question.measure or question.has(Need.GRAPH) or Need.SUMS not in it.lacks]
    return [it for it in each if it == question.measure or (it.suits(columns) and not taken.keys() & it.own_keys())]


def with_ends(study: Study, treatment: ColumnProfile, outcome: str, columns: Columns) -> Study:
    old, wanted = study.question, measure_in_view(study)
    study = with_question(study, treatment, outcome)
    if wanted is not MEASURES[0]:
        is_new = old is None or (Need.DIFFERENCE in wanted.lacks and old.treatment != treatment.name)
        return with_measure(study, wanted, columns) if is_new else study
    likely = [it for it in ASSIGNMENTS if old is None and it.read(study.asked).is_likely(study.prepare)]
    return with_assignment(study, likely[0], {name: it.kind for name, it in columns.items()}) if likely else study


def with_measure(study: Study, measure: type[Measure], columns: Columns) -> Study:
    """Choices that belonged to another measure are dropped."""
    question = study.asked
    keys = {key: unset for it in MEASURES for key, unset in it.own_keys().items()}
    keys = {key: unset for key, unset in keys.items() if key not in question.assignment.own_keys()}
    keys |= {} if question.has(Need.DIFFERENCE) else likely_contrast(columns[question.treatment])
    return answered(study.changed(estimate={}, compare=None), keys | measure.read(question).begun(columns))


def with_assignment(study: Study, assignment: type[Assignment], kinds: Kinds) -> Study:
    """Starts a design from what the study already shows of it, or ends one. Outdated choices are dropped."""
    is_design = Need.GRAPH in assignment.lacks
    if is_design or not study.asked.has(Need.GRAPH):
        clashes = study.asked.measure.own_keys().keys() & {key for it in ASSIGNMENTS for key in it.own_keys()}
        question = study.asked.plain() if clashes else study.asked
        keys = {key: unset for it in ASSIGNMENTS for key, unset in it.own_keys().items()}
        keys |= question.lists_without(*question.assignment.listed) | {"population": "all", "confounders": None}
        keys |= {"second_treatment": None, "second_treated": None}
        question = question.changed(**keys | assignment.read(question).begun(kinds, study.prepare))
        study = study.changed(graph=None, identify={}, estimate={}, compare=None, segments=None, question=question)
        study = study.changed(checks=study.checks and {})
        study = study.changed_in("scorecard", sequential=None, took=None) if study.scorecard else study
    return study if is_design else sorted_as(study, {}, randomised=assignment.is_randomised)


def answered(study: Study, keys: Keys) -> Study:
    """Sets keys of the question. A column that gets a role of its own leaves the lists."""
    before = study.asked
    if (outcome := keys.get("outcome")) is not None:
        if is_drawn(study) and outcome not in (graph_of(study) or ()):
            study = renamed(study, before.outcome, outcome)
        study = study.changed(outcome_unit="")
    if (instruments := keys.get("instruments")) is not None:
        study = with_special(study if instruments else study.changed(estimate={}), instruments, "instruments")
    named = [keys[key] for key in NAMING if keys.get(key)]
    study = study.changed_in("question", **study.asked.lists_without(*named) | keys)
    return with_valid_choice(study if study.asked.measured == before.measured else without_section_aims(study))
