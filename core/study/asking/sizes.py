"""Does each row stand for many, although the study names no size? The rules are ours, and the tests hold them."""

from collections.abc import Collection, Iterator

import numpy as np

from core.base.arrays import Floats
from core.base.unsettled import Inserted, Reply, Unsettled
from core.base.words import listed
from core.data.crossed import MOST_ROWS, crossed_by, tallies
from core.data.expression import name_in_formula
from core.data.kinds import as_numbers, values_of
from core.data.table import Table
from core.estimate.least_squares import least_squares
from core.estimate.sample import Sample
from core.graph.edits import free_name
from core.learn.encoding import is_text, large_categories_in
from core.question.hints import EXPOSURE, SIZE, THE_REST, says
from core.question.measures.grouped import LIKELY_SIZE
from core.question.measures.ratio import Ratio
from core.question.variant import Need
from core.study.study import Study

# In standard errors.
APART = 2
# “Total sleep” and “tumour size” count nobody.
_VAGUE = r"\b(total|size)\b"


def may_lack_a_size(study: Study) -> bool:
    """A design or a scorecard judges chance by the rows whatever they stand for."""
    asked = study.asked
    is_average = asked.has(Need.PLAIN_MEAN) and not asked.measure.marks
    is_plain = (is_average or asked.measure.at_quantile is not None) and not study.reading.independent_rows
    return asked.has(Need.GRAPH) and study.scorecard is None and (is_plain or _is_open(study))


def _is_open(study: Study) -> bool:
    ratio = Ratio.read(study.asked)
    return ratio.denominator is not None and ratio.denominator_moves is None


def size_reads(study: Study) -> tuple[object, ...] | None:
    """What `ask_about_sizes` takes after the table."""
    if not may_lack_a_size(study):
        return None
    asked = study.asked
    taken = tuple(sorted({*asked.assignment.listed, asked.weights or ""}))
    return *asked.ends, asked.measure.per, taken, asked.measure.at_quantile is not None, len(study.prepare)


def ask_about_sizes(
    data: Table, treatment: str, outcome: str, per: str | None, taken: Collection[str], is_quantile: bool, steps: int
) -> None:
    """For a table with one row for each arm in each cell. A denominator is asked about here if it leaves no answer."""
    if len(data.frame) > MOST_ROWS or any(map(data.refusal_of, filter(None, (treatment, outcome, per)))):
        return
    if per:
        if data.kinds[treatment] != "number" and data.frame[treatment].value_counts().max() == 1:
            raise _which_reading(f"Each value of “{treatment}” has one row.", per, can_move=False)
        return
    for name in _possible_sizes(data, outcome, {treatment, outcome, *taken}):
        # In a table of frequencies the outcome is one of the labels.
        besides = (name,) if data.kinds[outcome] != "number" else (name, outcome)
        tallied = tallies(data, treatment, outcome, name) if says(name, SIZE) else None
        if (crossed := tallied if tallied or is_quantile else crossed_by(data, treatment, besides)) is None:
            return
        if crossed and data.frame.groupby(list(crossed), observed=True, dropna=False)[name].nunique().mean() < 1.25:
            continue  # It is then a trait of a subject who had both treatments, such as age.
        replies = [Reply(f"Yes, “{name}” says how many", {"question": {"size": name}})]
        if is_quantile:
            keys = {"size": name, "holds": "each", "quantile": None}
            replies = [Reply(f"Yes, “{name}” says how many: take the average", {"question": keys})]
        elif not tallied and (says(name, THE_REST) or not says(name, SIZE)):
            replies.insert(0 if says(name, THE_REST) else 1, _with_the_rest(data, outcome, name, steps))
        taken_as = "a quantile" if is_quantile else "a plain average"
        raise Unsettled(
            f"The table has one row for each {listed([*crossed, treatment])}, and “{name}” may say how many it stands "
            f"for. If so, {taken_as} of “{outcome}” answers another question.",
            "Does each row stand for many?",
            [*replies, Reply("No, each is one case", {"reading": {"independent_rows": True}})],
        )


def _with_the_rest(data: Table, outcome: str, rest: str, steps: int) -> Reply:
    """As with the admitted and the rejected."""
    size = free_name(f"{outcome} or {rest}", data.kinds)
    step = {"step": "derive", "name": size, "formula": f"{name_in_formula(outcome)} + {name_in_formula(rest)}"}
    keys = {"prepare": Inserted(steps, step), "question": {"size": size}}
    return Reply(f"Yes, for “{outcome}” plus “{rest}”", keys)


def _possible_sizes(data: Table, outcome: str, taken: Collection[str]) -> Iterator[str]:
    """Columns that are named like a size, then those of which the outcome could be a part, or the rest."""
    totals = as_numbers(values_of(data.frame[outcome]))
    are_counts = totals is not None and np.nanmax(totals, initial=0) > 1 and _are_counts(totals)
    for name in sorted(data.kinds.keys() - taken, key=lambda name: (not says(name, SIZE), says(name, THE_REST), name)):
        if not (says(name, SIZE) or are_counts) or data.kinds[name] not in ("number", "binary"):
            continue
        sizes = as_numbers(values_of(data.frame[name]))
        if sizes is None or not np.nan_to_num(sizes).mean() >= LIKELY_SIZE or (sizes < 0).any():
            continue
        if says(name, _VAGUE) and not (_are_counts(sizes) or says(name, EXPOSURE)):
            continue
        is_named = says(name, SIZE) or (says(name, THE_REST) and _are_counts(sizes))
        if is_named or (totals is not None and not (totals > sizes).any() and _go_together(totals, sizes)):
            yield name


def _are_counts(values: Floats) -> bool:
    return not (values < 0).any() and not (values % 1 > 0).any()


def _go_together(totals: Floats, sizes: Floats) -> bool:
    both = np.log1p([totals, sizes])[:, np.isfinite(totals + sizes)]
    return bool(both.shape[1] < 5 or (np.ptp(both, axis=1).all() and np.corrcoef(both)[0, 1] > 0.3))


def ask_if_denominator_is_a_size(rows: Sample, data: Table) -> None:
    """A ratio lets the treatment move its denominator, so in a table of cells adjusting takes nothing away."""
    name = str(rows.question.measure.per)
    is_adjusted = rows.covariates.shape[1] and rows.estimand.strategy == "backdoor" and not rows.estimand.randomised
    sizes = as_numbers(values_of(data.frame[name].loc[rows.rows]))
    if not is_adjusted or sizes is None:
        return
    if (crossed := crossed_by(data, rows.question.treatment, (name, rows.question.outcome))) is not None:
        seen = f"The table has one row for each {listed([*crossed, rows.question.treatment])}."
        raise _which_reading(seen, name)
    if np.median(sizes) >= LIKELY_SIZE and _readings_differ(rows, sizes):
        raise _which_reading(f"The answer depends on whether “{rows.question.treatment}” can change “{name}”.", name)


def _readings_differ(rows: Sample, sizes: Floats) -> bool:
    """By straight lines: the effect on the rate in rows weighted by size, and on what the ratio's own outcome holds."""
    covariates = rows.covariates.drop(columns=large_categories_in(rows.covariates))
    plain = rows.with_covariates(covariates[[name for name, it in covariates.items() if not is_text(it)]])
    given = rows.treatment[:, None] if rows.is_dose else rows.in_arm[:, 1:]
    design = np.column_stack([given.astype(float), plain.design()])
    as_size = least_squares(design, rows.parts["rate"].to_numpy(), rows.weights * sizes, rows.clusters).coefficient(0)
    as_ratio = least_squares(design, rows.outcome, rows.weights, rows.clusters).coefficient(0)
    return abs(as_size.value - as_ratio.value) > max(APART * as_size.se, 0.25 * abs(as_size.value))


def _which_reading(seen: str, name: str, *, can_move: bool = True) -> Unsettled:
    replies = [Reply("How many the row stands for", {"question": {"denominator": None, "size": name}})]
    replies += [Reply("A total that the treatment may move", {"question": {"denominator_moves": True}})] * can_move
    return Unsettled(seen, f"What is “{name}”?", replies)
