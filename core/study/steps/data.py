"""From the study's files to its table, and to what the Data page shows of it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Floats
from core.base.notice import Notice
from core.base.refusal import Refusal, suggestion
from core.base.source import HeldTable, Source
from core.base.words import quoted
from core.base.work import Work
from core.data.account import Layout
from core.data.from_text import texts_in
from core.data.groups import Difference, differences
from core.data.lineage import filtered_on, inputs_of, kinds_before, made_by, phrases_behind
from core.data.new_rows import read_new_rows
from core.data.options import Closeness, Filter, Join, Kind, OneRowEach, Preparation, Reading, Rename, WideToLong
from core.data.prepare import ReadJoined, prepared
from core.data.profile import Profile, profile_of
from core.data.read import read_table
from core.data.repeats import Unit, repeated_units
from core.data.table import Table
from core.data.uses import Uses
from core.estimate.build import build_sample
from core.estimate.sample import Sample
from core.identify.estimand import Estimand
from core.question.question import Question
from core.question.variant import Need
from core.study.analysis import Analysis
from core.study.column_names import names_asked_about
from core.study.identified import after_treatment
from core.study.output import Output
from core.study.step import File, StepInput, step
from core.study.study import Study
from core.text.encoder import Meanings, meanings_of
from core.text.words import without
from core.whatif.written import drawn_table

Sources = Mapping[str, Source]


def data_file(study: Study) -> File:
    if study.data is None:
        raise Refusal("The study has no data.", "Add a file.")
    return File(study.data)


def references(study: Study) -> list[str]:
    """Every file that the study refers to."""
    drawn = study.plan.fixed.assignment if study.plan and study.plan.fixed else None
    return list(dict.fromkeys([*_files_of_the_table(study), *filter(None, [drawn])]))


def _files_of_the_table(study: Study) -> list[str]:
    joins = [step for step in study.prepare if isinstance(step, Join)]
    named = [study.data, study.reading.catalog, *(name for join in joins for name in (join.file, join.reading.catalog))]
    return list(dict.fromkeys(name for name in named if name is not None))


def with_references(study: Study, renamed: Callable[[str], str]) -> Study:
    """The study with another reference to each of its files."""
    new = {reference: renamed(reference) for reference in references(study)}

    def read(reading: Reading) -> Reading:
        return reading.changed(catalog=new.get(reading.catalog or ""))

    steps = [
        it.changed(file=new[it.file], reading=read(it.reading)) if isinstance(it, Join) else it for it in study.prepare
    ]
    if study.plan and (fixed := study.plan.fixed):
        study = study.changed_in("plan", fixed=fixed.changed(assignment=new.get(fixed.assignment or "")))
    return study.changed(data=new.get(study.data or ""), reading=read(study.reading), prepare=steps)


def unprepared(study: Study) -> Study:
    return study.changed(prepare=(), columns=kinds_before(study.prepare, study.columns)) if study.prepare else study


@step(
    "Drawing rows from the model", lambda study: (study.mechanisms, study.rows, study.hidden, study.seed, study.columns)
)
def drawn(
    mechanisms: dict[str, str], rows: int, hidden: tuple[str, ...], seed: int, kinds: dict[str, Kind], work: Work
) -> Table:
    return replace(drawn_table(mechanisms, rows, hidden, seed, kinds), layout=Layout("Simulated data"))


def _uses(study: Study) -> Uses:
    """No more than the steps may ask about, so that other tables outlast a change of question."""
    asked = study.question
    waits = study.drivers.outcome if study.drivers and study.drivers.event else None
    waits = study.plan.outcome if study.plan and study.plan.event else waits
    waits = study.asked.outcome if study.lacks(Need.FULL_OUTCOME) else waits
    uses = Uses(duration=waits if study.prepare else None)
    if not any(isinstance(step, OneRowEach) and step.numbers == "sum" for step in study.prepare):
        return uses
    measured = [asked.outcome, *asked.measure.parts] if asked else []
    measured += study.scorecard.measured if study.scorecard else ()
    measured += study.drivers.measured if study.drivers else ()
    measured += study.plan.measured if study.plan else ()
    return replace(uses, describing=tuple(sorted(names_asked_about(study))), measured=tuple(measured))


def _table_reads(study: Study) -> tuple[object, ...]:
    start: object
    if study.prepare:
        # The step builds on its own result without preparations, so that changing one does not reread the file.
        start = table.on(unprepared(study))
    else:
        start = drawn if study.data is None and study.mechanisms else data_file(study)
    files = {reference: File(reference) for reference in _files_of_the_table(study)}
    encoded = {
        at: encoded_before(study, at, it.column) for at, it in enumerate(study.prepare) if isinstance(it, Closeness)
    }
    reading = study.reading.model_copy(update={"independent_rows": False})
    return start, reading, study.columns, study.prepare, files, encoded, _uses(study)


@step("Reading the data", _table_reads)
def table(
    start: Source | HeldTable | Table,
    reading: Reading,
    kinds: dict[str, Kind],
    steps: tuple[Preparation, ...],
    files: Sources,
    encoded: dict[int, Meanings],
    uses: Uses,
    work: Work,
) -> Table:
    if isinstance(start, Table):
        return prepared(start, steps, kinds, _joined_from(files), encoded, uses, work)
    return read_table(start, reading, kinds, work, files.get(reading.catalog or ""))


def _joined_from(files: Sources) -> ReadJoined:
    return lambda join, kinds: read_table(
        files[join.file], join.reading, kinds, catalog=files.get(join.reading.catalog or "")
    )


def _encoded_reads(study: Study) -> tuple[object, ...]:
    """Leaves out the last steps that only add other columns, so that adding one does not encode again."""
    (name,), steps = study.text.encode, list(study.prepare)
    phrases = phrases_behind(steps, study.question.treatment, name) if study.question else ()
    while steps and made_by(steps[-1]) not in (None, name) and not isinstance(steps[-1], Rename | WideToLong):
        steps.pop()
    needed = {name, *(column for earlier in steps for column in inputs_of(earlier))}
    kinds = {
        column: kind
        for column, kind in kinds_before(study.prepare[len(steps) :], study.columns).items()
        if column in needed
    }
    return table.on(study.changed(prepare=steps, columns=kinds)), name, phrases


@step("Reading the texts for their meaning", _encoded_reads)
def encoded(data: Table, name: str, phrases: tuple[str, ...], work: Work) -> Meanings:
    """Of the one column in `text.encode`. It reads the table, which may in turn read it for a later preparation."""
    texts = texts_in(data, name)
    return meanings_of(without(texts, phrases) if phrases else texts, work)


def encoded_before(study: Study, position: int, name: str) -> StepInput:
    """The meanings of a column as a preparation finds it."""
    kinds = kinds_before(study.prepare[position:], study.columns)
    return encoded.on(
        study.changed(prepare=study.prepare[:position], columns=kinds, question=None, text={"encode": [name]})
    )


@step("Looking over the columns", lambda study: (table,))
def profile(data: Table, work: Work) -> Profile:
    return profile_of(data, work)


@step("Reading the data", lambda study: (profile.on(unprepared(study)),))
def file_profile(as_read: Profile, work: Work) -> Profile:
    """The profile before any preparation."""
    return as_read


@dataclass(frozen=True)
class Groups:
    # Control, then treated. A dose is split at its median, `split`, and has no labels.
    arms: tuple[str, ...]
    split: float | None
    sizes: tuple[int, int]
    # The rows that have what the question needs, and what the sample says about the others.
    usable: int
    notices: tuple[Notice, ...]
    differences: tuple[Difference, ...]
    # How many the rows of the two groups stand for, unless each is one case.
    people: tuple[float, float] | None = None


def _bare_question(study: Study) -> Question:
    keys = ("treatment", "outcome", "treated", "control", "cluster", "weights")
    measure = study.asked.measure
    sized = () if study.asked.has(Need.ROW_CASE) else measure.own_keys()
    return Question.of({key: getattr(study.asked, key) for key in (*keys, *sized)})


def halves(sample: Sample) -> tuple[Floats, float | None]:
    """Each row's arm; or for a dose, 1 above the median, and that median."""
    side = sample.treatment
    if not sample.is_dose:
        return side, None
    split = float(min(np.quantile(side, 0.5, method="lower"), side[side < side.max()].max()))
    return 1.0 * (side > split), split


@step("Comparing the groups", lambda study: (table, _bare_question(study)))
def groups(data: Table, question: Question, work: Work) -> Groups:
    sample = build_sample(data, question, Estimand("backdoor"))
    side, split = halves(sample)
    rows, treated = sample.rows[side < 2], side[side < 2] == 1
    skip, counts = [question.treatment], np.ones(len(rows)) if sample.sizes is None else sample.sizes[side < 2]
    if sample.sizes is not None:
        # With one row for each arm, every column would seem to give the treatment away.
        skip += data.kinds if len(rows) <= 2 else [question.outcome, *question.measure.parts]
    found = tuple(differences(data, rows, treated, skip, counts))
    people = None if sample.sizes is None else (float(counts @ ~treated), float(counts @ treated))
    sizes = int((~treated).sum()), int(treated.sum())
    return Groups(sample.arms[:2], split, sizes, len(sample), sample.notices, found, people)


def _measured(question: Question) -> tuple[str, ...]:
    return question.outcome, *question.measure.parts


@step("Looking for repeated units", lambda study: (table, study.asked.treatment, _measured(study.asked)))
def units(data: Table, treatment: str, measured: tuple[str, ...], work: Work) -> list[Unit]:
    found = [] if data.refusal_of(treatment) else repeated_units(data, treatment)
    return [unit for unit in found if unit.name not in measured]


def asks_for_unit(study: Study) -> bool:
    asked = study.question
    if asked is None or asked.cluster or asked.measure.own_cluster:
        return False
    return asked.has(Need.GRAPH) and not study.reading.independent_rows


def read_like(analysis: Analysis, source: Source | HeldTable) -> Table:
    """New rows with the study's own answers, kinds, levels and derived columns. None is filtered out."""
    study = analysis.study
    files = {name: file for name in references(study) if isinstance(file := analysis.files.source(name), Source)}
    as_read, as_prepared = analysis.of(unprepared(study)).get(table), analysis.get(table)
    return read_new_rows(
        source, as_read, as_prepared, study.reading, study.prepare, study.columns, _joined_from(files), analysis.work
    )


def left_out(analysis: Analysis) -> list[str]:
    """Sentences on the rows and values that reading and preparing left out."""
    return [remark.text for remark in analysis.get(table).remarks if remark.left_out]


def later_columns(study: Study) -> set[str]:
    """What the study puts after the treatment, also while its graph is unfinished."""
    try:
        return {study.asked.outcome, *after_treatment(study)} - {study.asked.treatment}
    except Refusal:
        return {study.asked.outcome, *study.asked.later}


def late_filters(study: Study) -> list[tuple[Filter, str]]:
    """Each filter that reads something which the treatment may change, and that column."""
    if study.question is None or not any(isinstance(step, Filter) for step in study.prepare):
        return []
    return filtered_on(study.prepare, later_columns(study))


def filter_notices(study: Study) -> Iterator[Notice]:
    for found, name in late_filters(study):
        role = "the outcome" if name == study.asked.outcome else "which comes after the treatment"
        yield Notice(
            "filtered_after_treatment",
            f"The filter {quoted(found.keep)} chooses rows by {quoted(name)}, {role}. The treatment can then decide "
            "who stays, which biases the effect even in an experiment. Filter only on what was known beforehand.",
        )


@step("Reading the columns", lambda study: (table,))
def outline(data: Table, work: Work) -> tuple[tuple[str, ...], tuple[Notice, ...]]:
    """The columns' names, and what reading did to the rows. With these the server need not load the table."""
    return tuple(data.kinds), data.notices_about(())


def notices(analysis: Analysis) -> tuple[Notice, ...]:
    study, (names, about_rows) = analysis.study, analysis.get(outline)
    known = {*names, *(step.column for step in study.prepare if isinstance(step, Rename))}
    if unknown := [name for name in (*study.columns, *study.reading.exact_labels) if name not in known]:
        cause = f"The study says how to read {quoted(unknown[0])}, and the data have no such column."
        raise Refusal(cause, suggestion(unknown[0], known, "Remove it from the study."))
    found = [*about_rows, *filter_notices(study)]
    if asks_for_unit(study):
        found += [unit.notice(study.asked.treatment) for unit in analysis.get(units)[:1] if unit.shares_treatment]
    return tuple(found)


def output(analysis: Analysis) -> Output:
    data = analysis.get(table)
    values = {"rows": len(data.frame), "kinds": dict(data.kinds), "left_out": left_out(analysis)}
    return Output({"data": values}, notices(analysis))
