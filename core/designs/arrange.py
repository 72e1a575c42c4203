"""From the table to the layout of a design, with what that left out."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.numbers import exact, number
from core.base.refusal import Refusal
from core.base.words import counted, listed
from core.data.kinds import as_numbers, values_of
from core.data.labels import label_of
from core.data.periods import from_then_on, period_text, time_named, times_of
from core.data.table import Table
from core.designs.averaging import with_subgroups
from core.designs.discontinuity import harmless_gaps
from core.designs.layout import Cutoff, Layout, Members, Panel, Records, Refinements, Rows
from core.designs.level import at_its_level
from core.designs.records import layout_of, with_cooling_off
from core.designs.scale import favours_percentages, proportionality
from core.designs.take_up import ask_about_cutoff
from core.estimate.build import check_roles, kept_rows
from core.estimate.kinds.table import kind_of
from core.estimate.recode import as_amounts, doses_of, recode_outcome, recode_treatment
from core.estimate.sample import Sample
from core.identify.estimand import Estimand
from core.learn.encoding import textbook_columns
from core.question.assignments.designs import AtCutoff, Design, OverTime, at_or_above
from core.question.question import Question
from core.question.variant import Need

MOST_PERIODS = 4000
MOST_CELLS = 10_000_000


def arrange(table: Table, question: Question, seed: int = 0, bandwidth: float | None = None) -> Layout:
    check_roles(question)
    if not question.has(Need.DIFFERENCE):
        cause = "A rollout or a cutoff shows one step in the treatment, and an elasticity is a slope over many prices."
        raise Refusal(cause, "Ask about the average, and read its relative change.")
    remedy = "Under Prepare, derive whether the outcome is above a value that matters, and ask about that."
    question.require(Need.SUMS, who="A rollout or a cutoff", remedy=remedy)
    if question.instruments or question.mediators:
        raise Refusal("A rollout or a cutoff takes no instruments or mediators.", "Remove them.")
    if (at_cutoff := isinstance(question.assignment, AtCutoff)) and question.weights:
        raise Refusal("A cutoff takes no weights.", "Remove them.")
    if question.population not in (("all",) if at_cutoff else ("all", "treated")):
        whom = "A cutoff speaks for the rows at it" if at_cutoff else "A rollout speaks for those who got it"
        raise Refusal(
            f"{whom}, not for the population “{question.population}”.", "Leave that choice out (“population”)."
        )
    if at_cutoff:
        return replace(_cutoff(table, question, seed), bandwidth=bandwidth)
    return with_subgroups(_over_time(table, question), table)


def _treatment(table: Table, question: Question) -> tuple[Floats, tuple[str, ...]]:
    name = question.treatment
    values, arms = recode_treatment(table.use([name])[name], table.kinds[name], question)
    if len(arms) != 2:
        raise Refusal(f"This design needs a treatment that is on or off, and “{name}” is not.", "Cut or merge it.")
    return values, arms


def _about(
    table: Table, question: Question, needed: Mapping[str, Flags], arms: tuple[str, ...], *, rates: bool = False
) -> tuple[Rows, Flags, Floats, Floats]:
    """Also the rows to keep, and every row's outcome and denominator. With `rates`, a denominator cannot be 0.

    `needed` flags the gaps in each column, besides those that are measured, without which a row is of no use.
    """
    name, per, level = question.outcome, question.measure.per, None
    frame = table.use([name, *question.measure.parts, *filter(None, [question.weights])])
    outcome: Floats
    if per and not question.has(Need.ROW_CASE):
        weights = as_amounts(frame[per], "a size")
        outcome, rates = kind_of(question).outcome(table, question)[0] * weights, True
    elif per:
        outcome = as_amounts(frame[name], "the top of a ratio", negative=True)
        weights = as_amounts(frame[per], "a denominator")
    else:
        (outcome, level), weights = recode_outcome(frame[name], table.kinds[name]), np.ones(len(frame))
    needed = {**needed, **{str(part): column.isna().to_numpy() for part, column in frame.items()}}
    reasons = {f"no “{column}”": gaps for column, gaps in needed.items()}
    reasons[f"a “{per}” of 0"] = (weights == 0) & rates
    if question.weights:
        counts = as_amounts(frame[question.weights], "a weight")
        outcome, weights, reasons["a weight of 0"] = outcome * counts, weights * counts, counts == 0
    kept, left_out = kept_rows(reasons)
    if not weights[kept].any():
        above = f", with “{per}” above 0" if per else ""
        raise Refusal(f"No row has all of {listed(needed)}{above}.", "Check those columns.")
    notices = table.notices_about([*needed, *question.assignment.covariates])
    if left_out:
        lost = ", ".join(f"{count:,} with {reason}" for reason, count in left_out.items())
        text = f"Left out, of {counted(len(kept), 'row')}: {lost}. If the treatment decides which rows have gaps"
        notices += (Notice("missing", f"{text}, the answer is biased. Find out why they are missing."),)
    notices += tuple(_admitted(Design.read(question)))
    return Rows(question, table.frame.index.to_numpy()[kept], arms, level, notices, left_out), kept, outcome, weights


def _admitted(design: Design) -> Iterator[Notice]:
    if design.spillover:
        text = "You said that the treatment may reach the untreated too. The answer is then only the gap between the"
        yield Notice("spillover", f"{text} two, not the whole effect. Filter out the untreated who are most exposed.")
    if design.other_changes:
        text = "You said that something else changed at the same point. The answer is the effect of both together"
        yield Notice("other_changes", f"{text}. Only a comparison group that also had the other change can part them.")


def _codes(table: Table, name: str | None) -> tuple[Ints, np.ndarray]:
    if name is None:
        return np.zeros(len(table.frame), np.int64), np.array(["the series"])
    codes, levels = pd.factorize(table.use([name])[name], sort=True)
    return codes, np.array([label_of(level) for level in levels.tolist()])


def _cutoff(table: Table, question: Question, seed: int) -> Cutoff:
    design = AtCutoff.read(question)
    name = str(design.running)
    if (running := as_numbers(values_of(table.use([name])[name]))) is None:
        raise Refusal(f"“{name}” is not a number, so it has no cutoff.", "Choose the score that decided the treatment.")
    distance = running - design.at
    arms: tuple[str, ...]
    if question.treatment == at_or_above(name) and question.treatment not in table.kinds:
        treatment, arms = 1.0 * (distance >= 0), ("no", "yes")
    else:
        treatment, arms = _treatment(table, question)
    clusters = _codes(table, question.cluster)[0]
    needed = {name: np.isnan(distance), question.treatment: np.isnan(treatment)}
    needed |= {question.cluster: clusters < 0} if question.cluster else {}
    needed |= harmless_gaps(table.use(question.assignment.covariates), distance)
    about, kept, outcome, weights = _about(table, question, needed, arms)
    distance, treatment = distance[kept], treatment[kept]
    # A rule of "more than" puts the rows at the cutoff itself on the lower side.
    above = distance > 0 if len(np.unique(treatment == (distance > 0))) == 1 else distance >= 0
    ask_about_cutoff(running[kept], treatment, None if design.cutoff is None else above, (name, question.treatment))
    if design.cutoff is None:
        raise Refusal(f"“{question.treatment}” does not clearly jump along “{name}”.", "Give the value (“cutoff”).")
    if min(len(np.unique(distance[side])) for side in (above, ~above)) < 5:
        cause = f"“{name}” needs at least five different values on each side of {exact(design.at)}."
        low, high = float(np.nanmin(running)), float(np.nanmax(running))
        raise Refusal(cause, f"Check the cutoff: the column runs from {exact(low)} to {exact(high)}.")
    if not weights[kept][above].any() or not weights[kept][~above].any():
        cause = f"“{question.measure.per}” is 0 in every row on one side of the cutoff, so there is no ratio there."
        raise Refusal(cause, "Choose another denominator, or none.")
    size, covariates = weights[kept].mean(), table.use(question.assignment.covariates)[kept]
    within = pd.factorize(clusters[kept])[0] if question.cluster else None
    measured = outcome[kept] / size, weights[kept] / size
    cutoff = Cutoff(about, design.at, distance, above, treatment, *measured, covariates, within)
    return cutoff if question.has(Need.FULL_OUTCOME) else _followed_up(cutoff, table, seed)


def _followed_up(cutoff: Cutoff, table: Table, seed: int) -> Cutoff:
    """Each row's risk had it been followed to the horizon, by hazards that may vary with the score on each side."""
    about, nothing = cutoff.about, cutoff.covariates[[]]
    remedy = "Keep the rows that were followed from the start, and ask about being offered the treatment."
    about.question.require(Need.FROM_THE_START, who="A cutoff", remedy=remedy)
    sides = {"below": cutoff.distance.clip(max=0), "above": cutoff.distance.clip(min=0), "side": 1.0 * cutoff.above}
    rows = about.question, Estimand("design"), about.rows, cutoff.treatment, about.arms, None, cutoff.outcome
    sample = Sample(*rows, "number", None, nothing.assign(**sides), nothing, nothing, cutoff.weights)
    sample = kind_of(about.question).restate(replace(sample, clusters=cutoff.clusters, seed=seed), table)
    about = replace(about, outcome_level=None, notices=(*about.notices, *sample.notices))
    return replace(cutoff, about=about, outcome=sample.outcome, restated=sample)


def _over_time(table: Table, question: Question) -> Panel | Records:
    if not question.has(Need.FULL_OUTCOME):
        raise Refusal(
            "A wait that began in one period may run on past the start, so it is neither treated nor untreated, and "
            "the latest periods have been followed for the least time.",
            "Count the events and the time at risk in each period, and ask about their ratio (“denominator”).",
        )
    design = OverTime.read(question)
    time = str(design.time)
    period, periods = pd.factorize(times_of(table.use([time])[time]), sort=True)
    unit, units = _codes(table, design.unit)
    if len(periods) > MOST_PERIODS or len(periods) * len(units) > MOST_CELLS:
        cause = f"{counted(len(units), 'unit')} by {len(periods):,} periods is more than a panel can hold"
        raise Refusal(f"{cause} ({MOST_PERIODS:,} periods, {MOST_CELLS:,} cells).", "Use longer periods.")
    treatment, arms = _on_off_or_dose(table, question)
    if by_group := design.is_two_groups:
        unit, units = np.nan_to_num(treatment).astype(np.int64), np.array(arms)
    if not arms:
        _check_dates_of_dose(design, treatment, unit)
    if design.start is not None:
        treatment = treatment * _begun(table, design)
    if design.end is not None:
        treatment = _until_the_end(table, design, treatment)
    cluster, clusters = _codes(table, question.cluster) if question.cluster else (unit, units)
    covariates = table.use(question.assignment.covariates)
    needed = {time: period < 0, question.treatment: np.isnan(treatment)}
    needed |= {name: codes < 0 for name, codes in ((design.unit, unit), (question.cluster, cluster)) if name}
    placed = ~np.any(list(needed.values()), axis=0)
    needed |= {str(name): column.isna().to_numpy() for name, column in covariates.items()}
    cell, shape = (unit * len(periods) + period)[placed], (len(units), len(periods))
    counts, given = (np.bincount(cell, it, shape[0] * shape[1]).reshape(shape) for it in (None, treatment[placed]))
    schedule, is_many = given / np.where(counts, counts, np.nan), bool(counts.max(initial=0) > 1)
    about, kept, totals, weights = _about(table, question, needed, arms, rates=not is_many)
    refinements = Refinements(design.compare_with, design.average, design.by_cohort, design.subgroup)
    about = replace(about, refinements=refinements)
    is_mixed = (schedule > 0) & (schedule < 1) & bool(arms)

    def name_of(at: int) -> str:
        return period_text(table.frame[time][period == at].iloc[0])

    if is_mixed.any():
        _check_mixed(design, is_mixed, schedule, units, name_of)
        about, kept = _less(about, kept, is_mixed[unit, period], "a period that is only partly treated")
        schedule[is_mixed] = np.nan
    if design.cooling_off and arms:
        schedule[:] = with_cooling_off(schedule, design.cooling_off)
    if by_group and is_many:
        start = int(period[_begun(table, design)].min())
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
        return _treatment(table, question)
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
    if 0 < repeats.sum() < np.count_nonzero(counts) / 10:
        where = f" for {listed(units[repeats.any(axis=1)])}" * bool(design.unit)
        text = f"Several rows{where} have the same “{design.time}”, such as {name_of(int(repeats.any(0).argmax()))}."
        yield Notice("many_rows", f"{text} They are averaged. If they are parts of one total, add them up first.")
    elif repeats.any() and not question.measure.per:
        text = (
            f"Each {'unit and ' * bool(design.unit)}“{design.time}” has {number(counts[counts > 0].mean())} rows on "
            f"average, and the answer is the effect on the “{design.outcome}” of one row, not on their total."
        )
        yield Notice("many_rows", text, serious=False)


def _until_the_end(table: Table, design: OverTime, treatment: Floats) -> Floats:
    column = table.frame[design.time]
    treatment = treatment * ~((times := times_of(column)) > time_named(column, times, str(design.end)))
    if not np.nan_to_num(treatment).any():
        raise Refusal(f"The end, {design.end}, comes before the start of the treatment.", "Choose another end.")
    return treatment


def _begun(table: Table, design: OverTime) -> Flags:
    begun, undated = from_then_on(table.frame[design.time], str(design.start))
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


def _check_mixed(
    design: OverTime, is_mixed: Flags, schedule: Floats, units: np.ndarray, name_of: Callable[[int], str]
) -> None:
    """A treatment may begin or end within a period. Otherwise a unit's rows must all have it, or none."""
    lasts = (is_mixed[:, 1:] & is_mixed[:, :-1]).any(axis=1) | (is_mixed.any(axis=1) & ~(schedule == 1).any(axis=1))
    if not lasts.any():
        return
    same = f"the same “{design.time}”, such as {name_of(int(is_mixed[lasts].any(axis=0).argmax()))},"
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
