"""Rows that stand for many. The sample's outcome is each row's rate, and its weight includes the row's size.

Where rows are alike in the adjusted columns, `cells` compares them exactly. Otherwise the usual methods
take each row as one independent unit. The choice is ours; `benchmarks.grouped` holds it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.base.methods import MethodTable
from core.base.notice import Notice
from core.base.numbers import number, percent
from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.base.words import listed
from core.data.crossed import crossed_by
from core.data.table import Table
from core.estimate.kinds.cells import Cells, Standardised, spread_within_rows
from core.estimate.kinds.kind import Kind
from core.estimate.kinds.thinning import thinned
from core.estimate.method import Context, Estimator, Finding, contrast_of, first_of, needs_adjustment, needs_arms
from core.estimate.methods import auto, difference, stratification
from core.estimate.methods.table import METHODS
from core.estimate.overlap import TOLERATED
from core.estimate.sample import CONTROL, TREATED, Sample
from core.estimate.traits import Trait
from core.numerics.groups import group_sums
from core.question.measures.grouped import LIKELY_SIZE, Grouped
from core.question.question import Question

# From this many small rows, models do better than strata that lack an arm.
MANY_ROWS = 1_000
# An instrument or a front door takes rows as independent, which a handful of cells are not.
FEWEST_FOR_OTHER_ROUTES = 30
# An interval that is this many times as wide is worth a word, or a question even if chance may explain it.
NOTABLE, LARGE = 1.25, 1.5
# In people. It keeps a small stratum that happens to lack an arm from looking as if it had no chance of it.
_PRIOR = 2


def outcome(table: Table, question: Question) -> tuple[Floats, str | None]:
    return Grouped.read(question).rates(table)[1], None


def restate(sample: Sample, table: Table) -> Sample:
    measure = Grouped.read(sample.question)
    holds = measure.rates(table)[0]
    if not sample.outcome.any():
        raise Refusal(f"“{measure.outcome}” is 0 in every row, so there is nothing to compare.", "Choose another.")
    kind = sample.outcome_kind if holds == "each" else "number"
    return replace(sample, question=sample.question.changed(holds=holds), outcome_kind=kind)


def _strata(sample: Sample) -> stratification.Strata:
    if "_strata" not in vars(sample):
        vars(sample)["_strata"] = stratification.strata_of(sample, None)
    return vars(sample)["_strata"]


def _cells(sample: Sample) -> Cells:
    if "_cells" not in vars(sample):
        vars(sample)["_cells"] = Cells(replace(sample), _strata(sample).of_row)
    return vars(sample)["_cells"]


def _has_cells(sample: Sample) -> bool:
    if sample.is_dose or sample.estimand.strategy != "backdoor" or sample.sizes is None:
        return False
    are_small = len(sample) >= MANY_ROWS and np.median(sample.sizes) < LIKELY_SIZE
    return _strata(sample).stranded <= (stratification.FEW_STRANDED if are_small else stratification.MOST_STRANDED)


def _is_a_pivot(sample: Sample) -> bool:
    return _has_cells(sample) and (_cells(sample).is_thin or Grouped.read(sample.question).holds == "each")


def _finding(cells: Cells, found: Standardised) -> Finding:
    """The effect is a plain interval, since its errors belong to people and not to rows."""
    sample, ratio = cells.sample, found.overdispersion
    figures = {} if ratio is None else {"overdispersion": ratio}
    weights = cells.loadings[sample.in_arm].clip(0)
    notices: tuple[Notice, ...] = ()
    if found.widening > NOTABLE and cells.measure.whole_rows is None:
        text = (
            f"{_why_wider(cells, found)}, so the interval is {number(found.widening, 1)} times as wide as theirs. If "
            "they got the treatment one by one and cannot have swayed each other, say so (“whole_rows”)."
        )
        notices = (Notice("overdispersion", text, False),)
    effect = contrast_of(found.means).interval()
    return Finding(effect, found.means, row_weights=weights, figures=figures, notices=notices)


def _why_wider(cells: Cells, found: Standardised) -> str:
    people = f"independent “{cells.measure.size}” would make them"
    return f"The rows differ more than {people}" if found.by_rows else f"So few rows may differ more than {people}"


def unadjusted(sample: Sample) -> Finding:
    if sample.is_dose:
        return difference.unadjusted(sample)
    everyone = sample.for_population("all")
    cells = Cells(everyone, np.zeros(len(sample), np.intp))
    # The rows of a pivot table differ by their strata, which is no overdispersion.
    return _finding(cells, cells.standardised(_cells(sample) if _is_a_pivot(sample) else None))


def _difference(sample: Sample, context: Context) -> Finding:
    found = unadjusted(sample)
    return replace(found, notices=(*found.notices, *difference.ignoring(sample)))


def _stratification(sample: Sample, context: Context) -> Finding:
    cells, strata = _cells(sample), _strata(sample)
    found = _finding(cells, cells.standardised())
    table = _strata_table(cells)
    prior = _PRIOR * sample.weights.sum() / max(cells.sizes.sum(), 100 * len(sample))
    smoothed = cells.weights + prior * cells.weights.sum(axis=0) / cells.weights.sum()
    return replace(
        found,
        propensity=(smoothed / smoothed.sum(axis=1, keepdims=True))[strata.of_row],
        details=stratification.labelled(sample, strata, table),
        notices=(*found.notices, *stratification.reversal(sample, found.interval.value, table), *_unmatched(cells)),
    )


def _strata_table(cells: Cells) -> pd.DataFrame:
    sample, measure = cells.sample, cells.measure
    sizes = group_sums(cells.sizes[:, None] * sample.in_arm, cells.stratum)
    table = {f"Size: {sample.arms[arm]}": sizes[:, arm] for arm in (CONTROL, TREATED)}
    table |= {f"{measure.name()}: {sample.arms[arm]}": cells.rates[:, arm] for arm in (CONTROL, TREATED)}
    table["Difference"] = cells.rates[:, TREATED] - cells.rates[:, CONTROL]
    return pd.DataFrame(table | {"Share of the answer": group_sums(cells.members, cells.stratum)})


def _unmatched(cells: Cells) -> Iterator[Notice]:
    share = float(cells.members @ (cells.weights[:, :2].min(axis=1) == 0)[cells.stratum])
    if share > 1e-9:
        text = (
            f"{percent(share).capitalize()} of the “{cells.measure.size}” asked about are in strata that lack one of "
            "the two groups. They are given the effect found in the other strata. Merge rare levels to avoid that."
        )
        yield Notice("extrapolation", text, share > TOLERATED)


def _too_fine(sample: Sample) -> str | None:
    return stratification.too_thin(_strata(sample))


def _needs_units(method: Estimator) -> Estimator:
    def obstacle(sample: Sample) -> str | None:
        if method.name != "regression" and _is_a_pivot(sample):
            return "It would take each row for one case, and these rows are the cells of a table."
        return _too_few_rows(sample)

    return replace(method, obstacle=first_of(method.obstacle, obstacle))


def _too_few_rows(sample: Sample) -> str | None:
    if sample.estimand.strategy != "backdoor" and len(sample) < FEWEST_FOR_OTHER_ROUTES:
        return f"It judges chance by how the rows differ, which takes {FEWEST_FOR_OTHER_ROUTES} rows or more."
    return "It judges chance by how the rows differ, and a group has only one." if sample.units.min() < 2 else None


def choose(sample: Sample, method: str) -> tuple[str, str]:
    if method != "auto":
        return method, ""
    if _has_cells(sample):
        if not sample.covariates.shape[1]:
            return auto.choice(sample)
        return "stratification", "Rows that are alike in the adjusted columns are compared directly, with no model."
    if reason := _too_few_rows(sample):
        raise Refusal(f"No method suits these grouped rows. {reason}", "Give one row for each person, or more rows.")
    if sample.is_dose and sample.estimand.strategy == "backdoor" and len(sample) < auto.FEWEST_FOR_FOLDS:
        return "regression", "There are too few rows to learn curves, so the dose acts in a straight line."
    return auto.choice(sample)


def ask(sample: Sample, table: Table, may_be_related: bool) -> None:
    """Rows that differ by a column which the study does not name look overdispersed, and may not be."""
    measure = Grouped.read(sample.question)
    if measure.whole_rows is not None or sample.clusters is not None or not _has_cells(sample):
        return
    if (cells := _cells(sample)).noise is None or cells.is_thin:
        return
    found = cells.standardised()
    if found.widening <= (NOTABLE if found.by_rows else LARGE):
        return
    if unnamed := [name for name in _crossed_by(measure, table) if name not in sample.covariates]:
        raise Unsettled(
            f"Each {listed(unnamed)} has a row for each “{measure.treatment}”. If whole rows got the treatment, the "
            f"interval is {number(found.widening, 1)} times as wide as if their “{measure.size}” got it one by one.",
            f"Who got “{measure.treatment}”?",
            [
                Reply(f"The “{measure.size}”, one by one", {"question": {"whole_rows": False}}),
                Reply("Each row as a whole", {"question": {"whole_rows": True}}),
            ],
        )


def _crossed_by(measure: Grouped, table: Table) -> tuple[str, ...]:
    totals = (measure.size,) if measure.holds == "each" else (measure.size, measure.outcome)
    return crossed_by(table, measure.treatment, totals) or ()


def people_counted_by(sample: Sample, table: Table) -> tuple[str, ...]:
    measure = Grouped.read(sample.question)
    counts_people = measure.is_chance or measure.holds == "each"
    return _crossed_by(measure, table) if counts_people and not (measure.whole_rows or measure.cluster) else ()


def for_segments(sample: Sample) -> Sample:
    """Independent people are dealt into parts. Rows that vary by more than their people do stay whole."""
    return thinned(sample) if _has_cells(sample) and not _cells(sample).standardised().by_rows else sample


_OWN = {
    "auto": auto.METHOD,
    "difference": replace(
        difference.METHOD,
        run=_difference,
        obstacle=first_of(needs_adjustment, needs_arms),
        traits=(Trait.WEIGHTS_ALONE, Trait.CELLS),
    ),
    "stratification": replace(
        stratification.METHOD,
        run=_stratification,
        obstacle=first_of(needs_adjustment, needs_arms, _too_fine),
        traits=(Trait.CELLS,),
    ),
}
KIND = Kind(
    Grouped,
    MethodTable(METHODS.noun, *(_OWN.get(method.name) or _needs_units(method) for method in METHODS)),
    restate,
    naive=unadjusted,
    choose=choose,
    outcome=outcome,
    seen=lambda sample: sample.outcome,
    ask=ask,
    for_segments=for_segments,
    spread=spread_within_rows,
    people_counted_by=people_counted_by,
)
