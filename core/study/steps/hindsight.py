"""From a rule and the estimate's fits to the rule's regret."""

import pandas as pd

from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.base.words import quoted
from core.base.work import Work
from core.data.export import to_csv
from core.data.table import Table
from core.estimate.sample import Sample
from core.hindsight.by_row import row_regrets
from core.hindsight.options import HindsightOptions
from core.hindsight.regret import Regret, regret_of
from core.hindsight.rule import arms_given, read_rule
from core.question.variant import Need
from core.segments.cate_data import CateData
from core.segments.decision import Stakes
from core.segments.effects import Segments
from core.segments.lists import identifier_of, named_rows
from core.study.analysis import Analysis
from core.study.asking.steps import DOING
from core.study.assumed_graph import graph_of
from core.study.identified import after_treatment, before_treatment, estimand_of
from core.study.output import Output
from core.study.step import step
from core.study.steps import segments
from core.study.steps.data import table
from core.study.steps.sample import sample
from core.study.study import Study


def options_of(study: Study) -> HindsightOptions:
    return study.hindsight or HindsightOptions()


def obstacle(study: Study) -> Refusal | None:
    """Why no rule can be replayed in this study, if none can."""
    remedy = "Ask about an outcome that adds up over rows, such as an amount or a yes/no."
    if reason := study.asked.obstacle(Need.GRAPH, Need.ROW_OUTCOME, Need.SUMS, who="Replaying a rule"):
        return Refusal(reason, remedy)
    if study.asked.measure.has_total is False or (study.outcome_unit == "%" and study.asked.has(Need.ROW_CASE)):
        return Refusal(f"A total of {quoted(study.asked.outcome)} is no gain or loss.", remedy)
    if (estimand := estimand_of(study)) is None or estimand.strategy != "backdoor":
        cause = "Replaying a rule needs an effect that adjusting for measured columns can find, and the graph has none."
        return Refusal(cause, "See the Graph page.")
    return segments.policy_obstacle(study)


def no_levels(treatment: str) -> Refusal:
    return Refusal(
        f"A rule chooses among the levels of a treatment, and {quoted(treatment)} is a number.",
        "Cut it into bands under Prepare, or read it as a category.",
    )


def stakes_of(study: Study) -> Stakes:
    own = options_of(study).model_dump(include={"cost", "value"}, exclude_none=True)
    return segments.stakes_of(study.changed_in("segments", **own, budget=1, money=None))


def with_stakes(study: Study, **keys: object) -> Study:
    """The pages have one cost and one value, for whom to treat and for a replayed rule alike."""
    study = study.changed_in("segments", **keys)
    return study.changed_in("hindsight", **dict.fromkeys(keys)) if study.hindsight else study


def _read_by_rule(study: Study) -> list[str]:
    if refusal := obstacle(study):
        raise refusal
    return [name for name in read_rule(options_of(study).rule).names if name != study.asked.treatment]


def _timing_reads(study: Study) -> tuple[object, ...]:
    names, asked, earlier = _read_by_rule(study), study.asked, before_treatment(study)
    placed = {*after_treatment(study), asked.outcome, *asked.measure.parts}
    placed |= set(graph.measured) if (graph := graph_of(study)) else set()
    known = options_of(study).known
    later = [name for name in names if name in placed and name not in earlier]
    unplaced = [name for name in names if name not in placed and name not in known]
    return table, sample, later, unplaced, known, asked.later


@step(DOING, _timing_reads)
def about_rule(
    data: Table,
    rows: Sample,
    later: list[str],
    unplaced: list[str],
    known: tuple[str, ...],
    said_later: tuple[str, ...],
    work: Work,
) -> bool:
    """A rule that peeks at what came afterwards would look as good as it likes."""
    treatment = quoted(rows.question.treatment)
    if rows.is_dose:
        raise no_levels(rows.question.treatment)
    if later:
        raise Refusal(
            f"The rule reads {quoted(later[0])}, which was not known when {treatment} was decided.",
            "Let it read only what was known beforehand.",
        )
    for name in data.use(unplaced):
        raise Unsettled(
            f"The rule reads {quoted(name)}, and the study does not say when that was settled.",
            f"Was {quoted(name)} known before {treatment} was decided?",
            [
                Reply("Yes, before", {"hindsight": {"known": [*known, name]}}),
                Reply("No, only later", {"question": {"later": [*said_later, name]}}),
            ],
        )
    return True


def _with_rule_columns(study: Study) -> Study:
    """Rows are compared with those that are alike in what the rule reads. Mostly that changes no model."""
    estimand = estimand_of(study)
    seen = {*segments.columns_of(study).by, *(estimand.adjust if estimand else ())}
    # What came later is refused by `about_rule`.
    later = {*after_treatment(study), study.asked.outcome, *study.asked.measure.parts}
    if not (extra := [name for name in _read_by_rule(study) if name not in seen | later]):
        return study
    wider = study.changed_in("segments", by=extra)
    if biasing := [name for name in extra if name not in segments.columns_of(wider).by]:
        raise Refusal(
            f"By the graph, comparing rows that are alike in {quoted(biasing[0])} would bias the effect.",
            "Write the rule without it.",
        )
    return wider


@step(
    "Replaying the rule",
    lambda study: (table, segments.evidence.on(_with_rule_columns(study)), options_of(study).rule, stakes_of(study)),
    after=lambda study: (about_rule,),
)
def regret(data: Table, rows: CateData, rule: str, stakes: Stakes, work: Work) -> Regret:
    return regret_of(rows, arms_given(read_rule(rule), data, rows.sample), stakes)


def _listing_reads(study: Study) -> tuple[object, ...]:
    return table, regret, segments.evidence, segments.segments, segments.options_of(study).identifier


@step("Finding each row’s regret", _listing_reads)
def listing(
    data: Table, found: Regret, rows: CateData, model: Segments, chosen: str | None, work: Work
) -> pd.DataFrame:
    figures = row_regrets(found, model, rows.sample.weights)
    # A row of totals was split into parts, which share its regret.
    return named_rows(data, identifier_of(data, chosen), figures[~figures.index.duplicated()])


def output(analysis: Analysis) -> Output:
    found = analysis.get(regret)
    total, outcome = found.total, found.outcome
    values = {
        "regret": total.value,
        **{key: getattr(total, key) for key in ("se", "low", "high")},
        "outcome": {"change": outcome.value, "low": outcome.low, "high": outcome.high},
        **{key: getattr(found, key) for key in ("spent", "cases", "moved", "unjudged", "undecided")},
        "moves": [
            {
                "done": found.arms[it.done],
                "rule": found.arms[it.ruled],
                "cases": it.cases,
                "regret": it.regret.value,
                "low": it.regret.low,
                "high": it.regret.high,
            }
            for it in found.moves
        ],
    }
    return Output({"hindsight": values}, found.notices, {"regrets.csv": lambda: to_csv(analysis.get(listing))})
