"""Do some grouped rows only add others up? Margins and running totals count everybody again. The rules are ours."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.unsettled import Inserted, Reply, Unsettled
from core.base.words import counted, listed
from core.data.expression import name_in_formula
from core.data.table import Table
from core.numerics.groups import group_sums
from core.question.hints import likely_period, says
from core.question.measures.grouped import TOTALS, Grouped
from core.question.variant import Need
from core.study.study import Study

_TOTAL = r"\b(sub ?)?totals? *$|^ *(all|overall)\b"
_MARGIN = rf"{_TOTAL}|\btotals?\b|^ *(sum|any|both|combined)\b"
# A margin's people over the others', where subtotals may be on either side.
_MULTIPLES = (1 / 3, 1 / 2, 1, 2, 3)
_MOST_LEVELS, _MOST_LABELS = 200, 5_000
# How far a margin may be off: by rounded totals, by rounded rates, and by people counted once or cells withheld.
_ROUNDED, _ROUNDED_RATES, _ROUGH = 1e-3, 0.02, 0.3
# Running totals never fall over this many periods, and grow this many times.
FEWEST_PERIODS, GROWTH = 6, 3


def margin_reads(study: Study) -> tuple[Grouped, int, bool, bool] | None:
    """What `ask_about_margins` takes after the table."""
    measure = Grouped.read(study.asked)
    if study.asked.has(Need.ROW_CASE) or not measure.size:
        return None
    return measure, len(study.prepare), study.reading.keep_totals, study.asked.has(Need.GRAPH)


def ask_about_margins(data: Table, measure: Grouped, steps: int, keep_totals: bool, pools_periods: bool) -> None:
    holds, rates, sizes = measure.rates(data)
    # A cutoff's treatment need not be a column.
    arm = pd.factorize(data.frame.get(measure.treatment, np.zeros(len(sizes))))[0] + 1
    amounts = np.nan_to_num([sizes, rates * sizes]).T
    for name, column in () if keep_totals else data.frame.items():
        if name in (measure.outcome, measure.size) or data.refusal_of(str(name)):
            continue
        for rows, labels, is_plain in _suspects(column, by_sum_alone=holds in TOTALS and name != measure.treatment):
            multiples = _MULTIPLES if labels and says(labels[0], _MARGIN) else (1,)
            is_margin = _add_up(_sums(amounts, rows, arm), multiples, is_plain, holds in TOTALS)
            if (labels or name != measure.treatment) and is_margin:
                raise _leave_out(str(name), labels, int(rows.sum()), steps)
    if pools_periods and holds != "each" and not measure.separate_periods:
        _ask_if_running(data, measure, amounts, arm, steps)


def _suspects(column: pd.Series, by_sum_alone: bool) -> Iterator[tuple[Flags, list[str], bool]]:
    """Rows, their labels, and whether they look like a margin even if they only roughly add the others up."""
    levels = () if column.dtype.kind in "fM" else column.dropna().unique()
    words = [it for it in levels if isinstance(it, str) and '"' not in it] if len(levels) <= _MOST_LABELS else []
    if named := sorted(word for word in words if says(word, _MARGIN)):
        yield column.isin(named).to_numpy(), named, all(says(word, _TOTAL) for word in named)
    # Among dates or numbers, “Total” is read as a blank.
    if (blank := column.isna().to_numpy()).any():
        yield blank, [], bool(blank.mean() < 0.2)
    if by_sum_alone and 2 < len(words) <= _MOST_LEVELS:
        yield from (((column == word).to_numpy(), [word], False) for word in words)


def _sums(amounts: Floats, rows: Flags, arm: Ints) -> Floats:
    """Of these rows and of the others: the size and the total in each arm that has both, or else over all."""
    sums = np.array([group_sums(amounts * flags[:, None], arm) for flags in (rows, ~rows)])
    shared = sums[:, :, 0].all(axis=0)
    return sums[:, shared] if shared.any() else sums.sum(axis=1, keepdims=True)


def _add_up(sums: Floats, multiples: tuple[float, ...], is_plain: bool, are_totals: bool) -> bool:
    """A margin has a multiple of the others' people, and their rates."""
    own, rest = sums
    if not own[:, 0].all() or not rest[:, 0].all():
        return False
    times = own[:, :1] / rest[:, :1]
    if is_plain and np.allclose(times, 1, rtol=_ROUGH):
        return True
    is_multiple = np.isclose(times, multiples, rtol=_ROUNDED, atol=0).any(axis=1).all()
    close = _ROUNDED if are_totals else _ROUNDED_RATES
    return bool(is_multiple and own[:, 1].any() and np.allclose(own, times * rest, rtol=close, atol=0))


def _leave_out(name: str, labels: list[str], count: int, steps: int) -> Unsettled:
    column, written = name_in_formula(name), ", ".join(f'"{label}"' for label in labels)
    keep = f"{column} == blank or {column} not in [{written}]" if labels else f"{column} != blank"
    return Unsettled(
        f"The {counted(count, 'row')} where “{name}” is {listed(labels, last='or') if labels else 'blank'} seem only "
        "to add up the others, so everybody would be counted again.",
        "Should those rows be left out?",
        [
            Reply("Leave them out", {"prepare": Inserted(steps, {"step": "filter", "keep": keep})}),
            Reply("No, they are other people", {"reading": {"keep_totals": True}}),
        ],
    )


def _ask_if_running(data: Table, measure: Grouped, amounts: Floats, arm: Ints, steps: int) -> None:
    free = {name: kind for name, kind in data.kinds.items() if name not in (*measure.ends, measure.size)}
    name = likely_period({name: kind for name, kind in free.items() if kind in ("date", "number")})
    if name is None or data.refusal_of(name):
        return
    sums = pd.DataFrame(amounts).groupby([arm, data.frame[name].to_numpy()]).sum()
    for _, own in sums.groupby(level=0):
        has_grown = len(own) >= FEWEST_PERIODS and own.iat[-1, 0] >= GROWTH * own.iat[0, 0]
        if not has_grown or (own.diff() < 0).any(axis=None):
            return
    last = data.frame[name].max()
    keep = f"{name_in_formula(name)} >= " + (f'"{last}"' if data.kinds[name] == "date" else repr(float(last)))
    raise Unsettled(
        f"“{measure.size}” and “{measure.outcome}” never fall from one “{name}” to the next. If each row includes the "
        "earlier ones, the same people would be counted many times.",
        "Are they running totals?",
        [
            Reply(f"Yes, keep the last “{name}”", {"prepare": Inserted(steps, {"step": "filter", "keep": keep})}),
            Reply("No, each row counts its own", {"question": {"separate_periods": True}}),
        ],
    )
