"""From the table to units by periods."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.numbers import exact, number
from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.base.words import counted, listed
from core.data.periods import from_then_on, period_text, time_named, times_of
from core.data.table import Table
from core.designs.arranging.rows import about_rows, codes_of, on_or_off
from core.designs.arranging.timestamps import in_periods, last_moments, summed
from core.designs.layout import Members, Panel, Records, Refinements, Rows
from core.designs.level import at_its_level
from core.designs.records import layout_of, with_cooling_off
from core.designs.scale import favours_percentages, proportionality
from core.estimate.recode import doses_of, recode_treatment
from core.learn.encoding import textbook_columns
from core.question.assignments.designs import OverTime
from core.question.question import Question
from core.question.variant import Need


def over_time(table: Table, question: Question) -> Panel | Records:
    if not question.has(Need.FULL_OUTCOME):
        raise Refusal(
            "A wait that began in one period may run on past the start, so it is neither treated nor untreated, and "
            "the latest periods have been followed for the least time.",
            "Count the events and the time at risk in each period, and ask about their ratio (“denominator”).",
        )
    design = OverTime.read(question)
    time = str(design.time)
    unit, units = codes_of(table, design.unit)
    treatment, arms = _on_off_or_dose(table, question)
    if by_group := design.is_two_groups:
        unit, units = np.nan_to_num(treatment).astype(np.int64), np.array(arms)
    if not arms:
        _check_dates_of_dose(design, treatment, unit)
    if design.summed and not question.measure.per:
        table, unit, treatment = summed(table, question, unit, treatment)
    table, period, periods = in_periods(table, question, len(units))
    if design.start is not None or design.end is not None:
        # A period in which it begins or ends is only partly treated.
        edges = [table.frame[time], *([last_moments(table.frame[time], design.period)] if design.period else [])]
        treatment = np.mean([_while_it_ran(column, design, treatment) for column in edges], axis=0)
    cluster, clusters = codes_of(table, question.cluster) if question.cluster else (unit, units)
    covariates = table.use(question.assignment.covariates)
    needed = {time: period < 0, question.treatment: np.isnan(treatment)}
    needed |= {name: codes < 0 for name, codes in ((design.unit, unit), (question.cluster, cluster)) if name}
    placed = ~np.any(list(needed.values()), axis=0)
    needed |= {str(name): column.isna().to_numpy() for name, column in covariates.items()}
    cell, shape = (unit * len(periods) + period)[placed], (len(units), len(periods))
    counts, given = (np.bincount(cell, it, shape[0] * shape[1]).reshape(shape) for it in (None, treatment[placed]))
    schedule, is_many = given / np.where(counts, counts, np.nan), bool(counts.max(initial=0) > 1)
    about, kept, totals, weights = about_rows(table, question, needed, arms, rates=not is_many)
    refinements = Refinements(design.compare_with, design.average, design.by_cohort, design.subgroup)
    about = replace(about, refinements=refinements)
    is_mixed = (schedule > 0) & (schedule < 1) & bool(arms)

    def name_of(at: int) -> str:
        return period_text(table.frame[time][period == at].iloc[0])

    if is_mixed.any():
        _check_mixed(design, is_mixed, schedule, units, name_of, partial(_likely_units, table, design, period))
        about, kept = _less(about, kept, is_mixed[unit, period], "a period that is only partly treated")
        schedule[is_mixed] = np.nan
    if design.cooling_off and arms:
        schedule[:] = with_cooling_off(schedule, design.cooling_off)
    if by_group and is_many:
        start = int(period[_begun(table.frame[time], design)].min())
        over = (period > np.flatnonzero(schedule[1] == 1).max(initial=start)) & (design.end is not None)
        about, kept = _less(about, kept, over, "a period after the treatment ended")
        rows = (unit[kept], period[kept], totals[kept], weights[kept], _numbers(covariates[kept]))
        members = Members(*rows, cluster[kept] if question.cluster else None)
        return _two_groups(about, members, np.asarray(periods), start)
    about = replace(about, notices=(*about.notices, *_many_rows(about.question, counts, units, name_of)))
    cells, first = (unit[kept], period[kept]), np.zeros(len(units), np.int64)
    present, first[cells[0][::-1]] = np.bincount(cells[0], minlength=len(units)) > 0, cluster[kept][::-1]
    within, named = pd.factorize(first[present])
    low, high = (None if arms else doses_of(question)) or (0, 1)
    records = Records(
        about,
        units[present],
        np.asarray(periods),
        (np.cumsum(present) - 1)[cells[0]],
        cells[1],
        schedule[cells] if arms else treatment[kept],
        totals[kept],
        weights[kept],
        _numbers(covariates[kept]),
        schedule[present],
        within,
        clusters[named],
        cooling_off=design.cooling_off,
        contrast=high - low,
    )
    if favours_percentages(proportionality(records.outcome, records.denominators * records.untreated)):
        records = replace(records, is_proportional=True)
    return layout_of(records if question.cluster else at_its_level(records, table, kept))


def _on_off_or_dose(table: Table, question: Question) -> tuple[Floats, tuple[str, ...]]:
    name, design = question.treatment, OverTime.read(question)
    if table.kinds.get(name) != "number" or design.is_two_groups:
        return on_or_off(table, question)
    if design.unit is None:
        cause = f"“{name}” is a dose, which needs units whose doses change at different times."
        raise Refusal(cause, "Name the unit: the column that says who or where. Or cut the dose into on and off.")
    if design.cooling_off:
        raise Refusal(f"“{name}” is a dose, which has no end to cool off from.", "Leave that out (“cooling_off”).")
    doses = table.use([name])[name]
    stray = doses[doses.notna() & ~doses.isin([0, 1])]
    if 0 < len(stray) <= max((doses == 1).sum() / 10, (doses == 1).any()):
        cause = f"“{name}” is 0 or 1 except in {counted(len(stray), 'row')}, such as {exact(float(stray.iloc[0]))}."
        raise Refusal(cause, "Correct those rows, or filter them out. If it is a dose, give it in another unit.")
    return recode_treatment(doses, "number", question)


def _check_dates_of_dose(design: OverTime, dose: Floats, unit: Ints) -> None:
    """Outside `start` and `end` a dose counts as 0, which a price or a tax never was."""
    if design.start is None and design.end is None:
        return
    doses = pd.Series(np.abs(dose)).groupby(unit).agg(["min", "max"])
    if ((doses["min"] > 0) & (doses["max"] > doses["min"])).any():
        cause = f"“{design.treatment}” is a dose that changes and is never 0, so its own values say when it changed."
        raise Refusal(cause, "Leave out when it began and ended (“start” and “end”).")


def _less(about: Rows, kept: Flags, dropped: Flags, reason: str) -> tuple[Rows, Flags]:
    left_out = {**about.left_out, reason: count} if (count := int((kept & dropped).sum())) else about.left_out
    return replace(about, rows=about.rows[~dropped[kept]], left_out=left_out), kept & ~dropped


def _many_rows(question: Question, counts: Ints, units: np.ndarray, name_of: Callable[[int], str]) -> Iterator[Notice]:
    design, repeats = OverTime.read(question), counts > 1
    if 0 < repeats.sum() < np.count_nonzero(counts) / 10 and not design.period:
        where = f" for {listed(units[repeats.any(axis=1)])}" * bool(design.unit)
        text = f"Several rows{where} have the same “{design.time}”, such as {name_of(int(repeats.any(0).argmax()))}."
        yield Notice("many_rows", f"{text} They are averaged. If they are parts of one total, add them up first.")
    elif repeats.any() and not question.measure.per:
        period = design.period or f"“{design.time}”"
        text = (
            f"Each {'unit and ' * bool(design.unit)}{period} has {number(counts[counts > 0].mean())} rows on "
            f"average, and the answer is the effect on the “{design.outcome}” of one row, not on their total."
        )
        yield Notice("many_rows", text, serious=False)


def _while_it_ran(column: pd.Series, design: OverTime, treatment: Floats) -> Floats:
    if design.start is not None:
        treatment = treatment * _begun(column, design)
    if design.end is None:
        return treatment
    times = times_of(column.dt.normalize() if design.period else column)
    treatment = treatment * ~(times > time_named(column, times, str(design.end)))
    if not np.nan_to_num(treatment).any():
        raise Refusal(f"The end, {design.end}, comes before the start of the treatment.", "Choose another end.")
    return treatment


def _begun(column: pd.Series, design: OverTime) -> Flags:
    begun, undated = from_then_on(column, str(design.start))
    if not begun.any() or (begun | undated).all():
        side = "before" if begun.any() else "at or after"
        raise Refusal(f"No row has a “{design.time}” {side} {design.start}.", "Choose another start.")
    return begun


def _two_groups(about: Rows, members: Members, periods: np.ndarray, start: int) -> Panel:
    asked = OverTime.read(about.question)
    cell, count = members.group * len(periods) + members.period, 2 * len(periods)
    weights, totals = (1.0 * np.bincount(cell, it, count).reshape(2, -1) for it in (members.weights, members.outcome))
    outcome = totals / np.where(weights > 0, weights, np.nan)
    shared = np.isnan(outcome).sum(axis=0) == 0
    if not shared[:start].any() or not shared[start:].any():
        side = "from the start on" if shared[:start].any() else "before the start"
        raise Refusal(
            f"No “{asked.time}” {side} has rows with both values of “{asked.treatment}”.",
            "The treatment must mark the group in every period, even before it got anything. Or use longer periods.",
        )
    if lone := int((~(kept := shared[members.period])).sum()):
        text = (
            f"Left out: {counted(lone, 'row')} whose “{asked.time}” has only one group. Longer periods would keep them."
        )
        notices = (*about.notices, Notice("no_comparison", text, lone > 0.1 * len(kept)))
        left_out = {**about.left_out, "only one group in the period": lone}
        about = replace(about, rows=about.rows[kept], notices=notices, left_out=left_out)
    starts, nothing = np.array([len(periods), start]), np.empty((2, 0))
    return Panel(about, np.array(about.arms), periods, outcome, weights, starts, nothing, np.arange(2), members)


def _numbers(frame: pd.DataFrame) -> Floats:
    return np.asarray(textbook_columns(frame).values, float) if frame.shape[1] else np.empty((len(frame), 0))


def _likely_units(table: Table, design: OverTime, period: Ints) -> list[str]:
    """The columns whose values each have several periods, and one row in each."""

    def could_be(column: pd.Series) -> bool:
        codes, levels = pd.factorize(column)
        return 0 < 2 * len(levels) <= len(codes) and pd.Index(codes * (period.max() + 1) + period).is_unique

    usable = (name for name in table.kinds if name not in design.ends and not table.refusal_of(name))
    return [name for name in usable if could_be(table.frame[name])]


def _check_mixed(
    design: OverTime,
    is_mixed: Flags,
    schedule: Floats,
    units: np.ndarray,
    name_of: Callable[[int], str],
    likely_units: Callable[[], list[str]],
) -> None:
    """A treatment may begin or end within a period. Otherwise a unit's rows must all have it, or none."""
    lasts = (is_mixed[:, 1:] & is_mixed[:, :-1]).any(axis=1) | (is_mixed.any(axis=1) & ~(schedule == 1).any(axis=1))
    if not lasts.any():
        return
    if design.period and not (schedule == 1).any():
        cause = f"“{design.treatment}” is never on for a whole {design.period} of the records."
        raise Refusal(cause, "Use shorter periods (“period”).")
    same = f"the same “{design.time}”, such as {name_of(int(is_mixed[lasts].any(axis=0).argmax()))},"
    if design.unit is None and (names := likely_units()):
        replies = [Reply(f"Each “{name}”", {"question": {"unit": name}}) for name in names[:3]]
        raise Unsettled(f"Several rows have {same} and only some are treated.", "Who or where is a row about?", replies)
    if design.unit is None:
        raise Refusal(
            f"Several rows have {same} and only some are treated.",
            "Name the unit: the column that says who or where. If each period has different rows, and "
            f"“{design.treatment}” marks the group that got it, say when it began instead (“start”).",
        )
    raise Refusal(
        f"There are several rows for {listed(units[lasts])} with {same} and only some are treated.",
        f"If “{design.unit}” holds smaller units, choose their column. "
        "To compare two groups of different rows, make the group the treatment, name no unit, and say when it began.",
    )
