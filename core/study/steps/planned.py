"""From a fixed plan and its results to the study that judges them, and how that study has departed from the plan."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.words import counted, listed
from core.base.work import Work
from core.data.formats import reading_for
from core.data.labels import find_level, label_of, respelt
from core.data.lineage import inputs_of, names_made
from core.data.options import Join, Launch, Preparation
from core.data.periods import from_then_on, periods_of
from core.data.profile import Profile
from core.data.table import Table
from core.graph.edits import free_name
from core.plan.options import Fixed, PlanOptions
from core.question.variant import Keys, Need
from core.study.analysis import Analysis
from core.study.asking.better import aim_of_measure, aim_of_metric
from core.study.column_names import respelling
from core.study.output import Output
from core.study.step import step
from core.study.steps.data import profile, table
from core.study.steps.drivers import same_data
from core.study.steps.plan import options_of
from core.study.steps.plan_edits import filters_of
from core.study.study import Study

# A test that ends this near to its planned size has ended as planned.
_NEARLY = 0.9
# That a scorecard takes.
_FEWEST_PLANNED = 10


@dataclass(frozen=True)
class Arrival:
    """How the results' columns and values answer to the plan's."""

    # By the plan's name, for each column that the results must have.
    columns: Mapping[str, str | None]
    # The column of arms, and its value for each planned arm. Without one, the arms are those that were drawn.
    arm: str | None = None
    levels: Mapping[str, str | None] = field(default_factory=dict)
    # For regions: the treated periods.
    tested: tuple[str, ...] = ()


def record_of(plan: PlanOptions) -> Fixed:
    if plan.fixed is None:
        raise Refusal("The plan was never fixed.", "Fix it on the Plan page before the test begins (“fixed”).")
    return plan.fixed


def as_read(study: Study, results: str) -> Study:
    """The results by themselves, read as the past was."""
    if study.data and results.partition("/")[0] == study.data.partition("/")[0]:
        raise Refusal("This is the file that the plan was made from.", "Give the one with the test’s results.")
    return Study(data=results, reading=reading_for(study.reading, study.data or "", results), seed=study.seed)


def as_prepared(study: Study, results: str, columns: Collection[str]) -> Study:
    """Also prepared as the past was, if the results come in the same form."""
    bare = as_read(study, results)
    like = same_data(study).changed(data=results, reading=bare.reading, mechanisms={}, hidden=(), better={})
    if not _can_follow(like.prepare, columns):
        like = like.changed(prepare=())
    known = {*columns, *(name for it in like.prepare for name in names_made(it))}
    return like.changed(columns={name: kind for name, kind in study.columns.items() if name in known})


def _can_follow(steps: Sequence[Preparation], columns: Collection[str]) -> bool:
    """Not a join, whose second file would bring the past into the results."""
    made = {name for it in steps for name in names_made(it)}
    read = {name for it in steps for name in inputs_of(it)}
    return not any(isinstance(it, Join) for it in steps) and read - made <= set(columns)


def needed(plan: PlanOptions) -> list[str]:
    """The columns that results must have, by the plan's names."""
    # Typed figures can speak of clusters without a column for them.
    cluster = plan.cluster or ("cluster" if plan.cluster_size > 1 else None)
    return list(filter(None, [plan.measure.outcome, *plan.measure.parts, cluster, plan.unit, plan.time]))


def likely_arrival(plan: PlanOptions, found: Profile) -> Arrival:
    """By names and labels, for a form that shows it."""
    spelt = {meant: name for name, meant in respelt(needed(plan), found.columns).items()}
    columns = {name: name if name in found.columns else spelt.get(name) for name in needed(plan)}
    for name in () if plan.by_regions else found.columns:
        if None not in (levels := levels_in(plan, found, name)).values():
            return Arrival(columns, name, levels)
    return Arrival(columns)


def levels_in(plan: PlanOptions, found: Profile, column: str) -> dict[str, str | None]:
    """The column's value that is spelt like each planned arm."""
    levels = [level for level, _ in found.columns[column].levels if found.columns[column].kind != "text"]
    return {arm: None if (level := find_level(levels, arm)) is None else label_of(level) for arm in plan.arms}


def drawn_key(plan: PlanOptions, arrival: Arrival, found: Profile) -> str | None:
    """The results' column by which the drawn assignment can be matched to them."""
    key = record_of(plan).key
    return (arrival.columns.get(key) or (key if key in found.columns else None)) if key else None


@step("Arranging the rows", lambda study: (table, options_of(study).time, record_of(options_of(study)).last_period))
def later_periods(data: Table, time: str, last: str, work: Work) -> list[str]:
    """Those after the plan's past."""
    column = data.use([time])[time]
    before, after = from_then_on(column, last)[0], periods_of(column)
    if before.all():
        cause = f"The file begins with {after[0]}, and a test of regions is judged against their past."
        raise Refusal(cause, "Give one file with the earlier periods and those of the test.")
    if not (later := [period for period in periods_of(column[before]) if period != last]):
        raise Refusal(f"The file has no period after {last}, where the plan’s past ended.", "Add those of the test.")
    return later


def is_whole(plan: PlanOptions, arrival: Arrival, found: Profile) -> bool:
    if None in (*arrival.columns.values(), *arrival.levels.values()):
        return False
    return bool(arrival.tested if plan.by_regions else arrival.arm or drawn_key(plan, arrival, found))


def in_their_names(plan: PlanOptions, arrival: Arrival) -> PlanOptions:
    columns = arrival.columns
    named = plan.changed(outcome=plan.measure.outcome, cluster=plan.cluster or columns.get("cluster"))
    spelt: PlanOptions = respelling(named.changed(fixed=None), lambda name: columns.get(name) or name)
    if arrival.arm is None:
        return spelt.changed(fixed=plan.fixed)
    arms = [arrival.levels[arm] for arm in plan.arms]
    if len(set(arms)) < len(arms):
        raise Refusal(f"Two arms are given the same value of “{arrival.arm}”.", "Choose one for each.")
    split = {arrival.levels[arm]: share for arm, share in plan.split.items()}
    return spelt.changed(arms=arms, split=split, fixed=plan.fixed)


def study_of_results(study: Study, results: Study, found: Profile, arrival: Arrival) -> Study:
    """`results` is from `as_prepared`, and has this profile."""
    plan, have = in_their_names(options_of(study), arrival), set(found.columns)
    if plan.by_regions:
        steps, keys = _launched(plan, arrival, have)
    else:
        steps, keys = _assigned(plan, arrival, found)
    question = plan.question(keys["treatment"]).changed(**keys)
    metrics = [it for it in plan.metrics if have >= {*it.parts, *it.baseline}]
    card: Keys = {"better": plan.better, "metrics": metrics}
    if not plan.by_regions:
        rows = record_of(plan).rows or 0
        # Results that come early, or not for the first time, may be one look of several, so the scorecard then asks.
        is_the_one_look = found.rows >= _NEARLY * rows and not plan.results_seen
        looks = True if plan.sequential else False if is_the_one_look else None
        card |= {"split": plan.split, "sequential": looks, "planned_rows": max(rows, _FEWEST_PLANNED)}
        card["time"] = plan.arrival if plan.arrival in have else None
    has_card = question.has(Need.FULL_OUTCOME)
    kinds = {arrival.arm: "category"} if arrival.arm and found.columns[arrival.arm].kind == "number" else {}
    return results.changed(
        title=f"Results: {study.title or 'Untitled study'}",
        outcome_unit=study.outcome_unit,
        columns=results.columns | kinds,
        prepare=[*results.prepare, *steps],
        better={question.measured: plan.better} if plan.better and not has_card else {},
        question=question,
        scorecard=card if has_card else None,
        planned=plan.changed(fixed=record_of(plan).changed(assignment=None, tested=arrival.tested)),
    )


def _assigned(plan: PlanOptions, arrival: Arrival, found: Profile) -> tuple[list[Keys], Keys]:
    record, have, steps = record_of(plan), set(found.columns), []
    name, key = arrival.arm, drawn_key(plan, arrival, found)
    lacking = [it for it in record.carried if it not in have]
    if key and (name is None or lacking):
        steps.append({"step": "join", "file": record.assignment, "key": key, "file_key": record.key})
        name = name or (f"{record.arm} (assignment)" if record.arm in have else record.arm)
        have |= set(lacking)
    earlier = [it for it in dict.fromkeys([*plan.baseline, *record.carried]) if it in have and it not in plan.measured]
    return steps, {"treatment": name, "control": plan.arms[0], "treated": plan.arms[1], "baseline": earlier}


def _launched(plan: PlanOptions, arrival: Arrival, have: Collection[str]) -> tuple[list[Keys], Keys]:
    name, where = free_name("treated", have), {"unit": plan.unit, "time": plan.time}
    launch = {"step": "launch", "name": name, "start": arrival.tested[0], "units": record_of(plan).treated, **where}
    return [launch], {"treatment": name, "confounders": None, "baseline": (), "end": arrival.tested[-1], **where}


def departures(study: Study) -> list[str]:
    """What the analysis now does otherwise than the plan said, each as part of a sentence."""
    return [] if study.planned is None or study.question is None else list(_departures(study, study.planned))


def _departures(study: Study, plan: PlanOptions) -> Iterator[str]:
    asked, record, card = study.asked, record_of(plan), study.scorecard
    if record.after_results:
        yield "the plan itself was changed after results had been seen"
    if asked.measure.target != plan.measure.target:
        yield f"the primary metric was “{plan.measure.name()}”"
    elif card and (card.cap is not None or card.cap_quantile):
        yield "the primary metric had no cap"
    elif plan.better and aim_of_measure(study, asked.measure, card.better if card else None).said != plan.better:
        yield f"{plan.better} was said to be better"
    if added := [name for name in asked.assignment.covariates if name not in (*plan.baseline, *record.carried)]:
        yield f"{listed(added)} came in as earlier values"
    if dropped := [name for name in plan.baseline if name not in asked.assignment.covariates]:
        yield f"the earlier values lack {listed(dropped)}"
    if asked.cluster != plan.cluster:
        yield f"each {f'“{plan.cluster}”' if plan.cluster else 'row'} was to be assigned on its own"
    if study.estimate.method != "auto":
        yield "the method was to be the automatic one"
    if filters := [keep for keep in filters_of(study) if keep not in record.filters]:
        yield f"rows are now chosen by {listed(filters)}"
    yield from (_of_regions if plan.by_regions else _of_arms)(study, plan)
    planned, now = ({it.name: it for it in metrics} for metrics in (plan.metrics, card.metrics if card else ()))
    if added := [name for name in now if name not in planned]:
        yield f"{listed(added)} came onto the scorecard later"
    if dropped := [name for name in planned if name not in now]:
        yield f"the scorecard lacks {listed(dropped)}"
    kept = [(it, planned[name]) for name, it in now.items() if name in planned]
    if altered := [
        it.name for it, was in kept if it.changed(better=was.better and aim_of_metric(study, it).said) != was
    ]:
        yield f"the settings of {listed(altered)} have changed"


def _of_arms(study: Study, plan: PlanOptions) -> Iterator[str]:
    if study.asked.control is None or find_level([plan.arms[0]], study.asked.control) is None:
        yield f"the control was “{plan.arms[0]}”"
    if (card := study.scorecard) is None:
        return
    shares = [card.split.get(arm, 0 if card.split else 1) for arm in plan.arms]
    if card.split_unknown or any(
        abs(it - due * sum(shares)) > 1e-3 * it for it, due in zip(shares, plan.shares, strict=True)
    ):
        yield "the split was another"
    if plan.sequential and not card.sequential:
        yield "the intervals were to hold at every look"
    elif card.sequential and card.planned_rows != max(rows := record_of(plan).rows or 0, _FEWEST_PLANNED):
        yield f"the intervals were tuned to {counted(rows, 'row')}"


def _of_regions(study: Study, plan: PlanOptions) -> Iterator[str]:
    launches = [it for it in study.prepare if isinstance(it, Launch) and it.name == study.asked.treatment]
    record, end = record_of(plan), dict(study.asked.assignment).get("end")
    if not launches or set(map(label_of, launches[-1].units)) != set(record.treated):
        yield f"the treated regions were {listed(record.treated)}"
    elif record.tested and (label_of(launches[-1].start), label_of(end)) != (record.tested[0], record.tested[-1]):
        yield f"the test was first said to run from {record.tested[0]} to {record.tested[-1]}"
    if record.tested and len(record.tested) != plan.periods:
        yield f"the test was to run for {counted(plan.periods or 0, 'period')}, not {len(record.tested):,}"


def shortfalls(plan: PlanOptions, found: Profile) -> list[Notice]:
    """Results with fewer rows than the plan asked for, or without some who were assigned."""
    record, notices = record_of(plan), []
    if record.rows and found.rows < _NEARLY * record.rows:
        text = f"The results have {counted(found.rows, 'row')} of the {record.rows:,} planned."
        notices.append(Notice("short_of_plan", text, False))
    if record.key and record.drawn:
        key = found.columns.get(plan.cluster or record.key)
        if (present := key.distinct if key else found.rows) < record.drawn:
            text = (
                f"Of the {record.drawn:,} that were assigned, the results have {present:,}. If the others took part "
                "and are absent for having nothing to record, add them with a 0, or the answer is biased."
            )
            notices.append(Notice("absent", text))
    return notices


def output(analysis: Analysis) -> Output:
    plan, found = analysis.study.planned or PlanOptions(), departures(analysis.study)
    text = f"The analysis departs from its plan: {'; '.join(found)}. Choices made after the results can favour them."
    values = {"fixed_on": record_of(plan).on, "rows": record_of(plan).rows, "departures": found}
    notices = *[Notice("departures", text)] * bool(found), *shortfalls(plan, analysis.get(profile))
    return Output({"planned": values}, notices)
