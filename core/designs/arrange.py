"""From the table to the layout of a design, with what that left out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.base.notice import Notice
from core.base.numbers import exact
from core.base.refusal import Refusal
from core.base.words import counted, listed
from core.data.kinds import as_numbers, values_of
from core.data.labels import label_of
from core.data.periods import from_then_on, period_text, times_of
from core.data.table import Table
from core.designs.layout import Cutoff, Layout, Members, Panel, Rows
from core.estimate.build import check_roles, kept_rows
from core.estimate.kinds.table import kind_of
from core.estimate.recode import as_amounts, recode_outcome, recode_treatment
from core.estimate.sample import Sample
from core.identify.estimand import Estimand
from core.learn.encoding import textbook_columns
from core.question.assignments.designs import AtCutoff, Design, OverTime, at_or_above
from core.question.question import Question
from core.question.variant import Need

MOST_PERIODS = 4000
MOST_CELLS = 10_000_000


def arrange(table: Table, question: Question, seed: int = 0) -> Layout:
    check_roles(question)
    if not question.has(Need.DIFFERENCE):
        cause = "A rollout or a cutoff shows one step in the treatment, and an elasticity is a slope over many prices."
        raise Refusal(cause, "Ask about the average, and read its relative change.")
    if question.weights or question.instruments or question.mediators:
        raise Refusal("A rollout or a cutoff takes no weights, instruments or mediators.", "Remove them.")
    at_cutoff = isinstance(question.assignment, AtCutoff)
    if question.population not in (("all",) if at_cutoff else ("all", "treated")):
        whom = "A cutoff speaks for the rows at it" if at_cutoff else "A rollout speaks for those who got it"
        raise Refusal(
            f"{whom}, not for the population “{question.population}”.", "Leave that choice out (“population”)."
        )
    return _cutoff(table, question, seed) if at_cutoff else _panel(table, question)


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
    frame = table.use([name, *question.measure.parts])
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
    kept, left_out = kept_rows(reasons | {f"a “{per}” of 0": (weights == 0) & rates})
    if not weights[kept].any():
        above = f", with “{per}” above 0" if per else ""
        raise Refusal(f"No row has all of {listed(needed)}{above}.", "Check those columns.")
    notices = table.notices_about([*needed, *question.assignment.covariates])
    if left_out:
        counts = ", ".join(f"{count:,} with {reason}" for reason, count in left_out.items())
        text = f"Left out, of {counted(len(kept), 'row')}: {counts}. If the treatment decides which rows have gaps"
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
    about, kept, outcome, weights = _about(table, question, needed, arms)
    distance, treatment = distance[kept], treatment[kept]
    # A rule of "more than" puts the rows at the cutoff itself on the lower side.
    above = distance > 0 if len(np.unique(treatment == (distance > 0))) == 1 else distance >= 0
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
    sides = {"below": cutoff.distance.clip(max=0), "above": cutoff.distance.clip(min=0), "side": 1.0 * cutoff.above}
    rows = about.question, Estimand("design"), about.rows, cutoff.treatment, about.arms, None, cutoff.outcome
    sample = Sample(*rows, "number", None, nothing.assign(**sides), nothing, nothing, cutoff.weights)
    sample = kind_of(about.question).restate(replace(sample, clusters=cutoff.clusters, seed=seed), table)
    about = replace(about, outcome_level=None, notices=(*about.notices, *sample.notices))
    return replace(cutoff, about=about, outcome=sample.outcome, restated=sample)


def _panel(table: Table, question: Question) -> Panel:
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
    treatment, arms = _treatment(table, question)
    if by_group := design.is_two_groups:
        unit, units = np.nan_to_num(treatment).astype(np.int64), np.array(arms)
    if design.start is not None:
        treatment = treatment * _begun(table, design)
    cluster = _codes(table, question.cluster)[0] if question.cluster else unit
    covariates = table.use(question.assignment.covariates)
    needed = {time: period < 0, question.treatment: np.isnan(treatment)}
    needed |= {name: codes < 0 for name, codes in ((design.unit, unit), (question.cluster, cluster)) if name}
    placed = ~np.any(list(needed.values()), axis=0)
    needed |= {str(name): column.isna().to_numpy() for name, column in covariates.items()}
    repeated = pd.Index(unit[placed] * len(periods) + period[placed]).duplicated()
    has_members = by_group and bool(repeated.any())
    about, kept, totals, weights = _about(table, question, needed, arms, rates=not has_members)

    def grid(values: Floats, flags: Flags) -> Floats:
        cells = np.full((len(units), len(periods)), np.nan)
        cells[unit[flags], period[flags]] = values[flags]
        return cells

    if has_members:
        rows = (unit[kept], period[kept], totals[kept], weights[kept], _numbers(covariates[kept]))
        members = Members(*rows, cluster[kept] if question.cluster else None)
        return _two_groups(about, members, np.asarray(periods), int(period[_begun(table, design)].min()))
    if repeated.any():
        first = table.frame[time].iloc[np.flatnonzero(placed)[repeated][0]]
        raise _repeats(design, units[np.unique(unit[placed][repeated])], period_text(first))
    start, outcome = _starts(grid(treatment, placed), units, question), grid(totals / np.where(kept, weights, 1), kept)
    usable = (~np.isnan(outcome) & (np.arange(len(periods)) < start[:, None])).sum(axis=1) > 0
    about = _without(about, units, usable, start < len(periods), usable[unit[kept]])
    kept &= usable[unit]
    in_order = np.flatnonzero(kept)[np.lexsort((period[kept], unit[kept]))]
    firsts = in_order[np.unique(unit[in_order], return_index=True)[1]]
    if len(firsts) > 1:
        columns = _numbers(covariates.iloc[firsts])
    else:
        known = _numbers(covariates.iloc[in_order])
        columns = np.zeros((len(periods), known.shape[1]))
        columns[period[in_order]] = known
    cells = outcome[usable], np.nan_to_num(grid(weights, kept))[usable]
    return Panel(
        about, units[usable], np.asarray(periods), *cells, start[usable], columns, pd.factorize(cluster[firsts])[0]
    )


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


def _repeats(design: OverTime, units: np.ndarray, first: str) -> Refusal:
    same = f"the same “{design.time}”, such as {first}"
    if design.unit is None:
        return Refusal(
            f"Several rows have {same}.",
            "Name the unit: the column that says who or where. If each period has different rows, and "
            f"“{design.treatment}” marks the group that got it, say when it began instead (“start”).",
        )
    return Refusal(
        f"There are several rows for {listed(units)} with {same}.",
        f"Keep one row for each unit and period. If “{design.unit}” holds smaller units, choose their column. "
        "To compare two groups of different rows, make the group the treatment, name no unit, and say when it began.",
    )


def _starts(treatment: Floats, units: np.ndarray, question: Question) -> Ints:
    begun = np.maximum.accumulate(treatment == 1, axis=1)
    if (stopped := (begun & (treatment == 0)).any(axis=1)).any():
        raise Refusal(
            f"“{question.treatment}” switches off again for {listed(units[stopped])}, and its effect may linger.",
            "Filter out the periods after it ends, or keep it on from its start to ask about ever having had it.",
        )
    return (~begun).sum(axis=1)


def _without(about: Rows, units: np.ndarray, usable: Flags, treated: Flags, rows: Flags) -> Rows:
    early = f"There is no period before the treatment for {listed(units[treated & ~usable])}"
    if not (treated & usable).any():
        marks = f"If “{about.question.treatment}” only marks who got it in the end, say when it began (“start”)."
        raise Refusal(f"{early}, so no change can be measured.", f"Add earlier periods. {marks}")
    if rows.all():
        return about
    notice = Notice("no_before", f"{early}, so the answer leaves them out. Add earlier periods to include them.")
    left_out = {**about.left_out, "no period before the treatment": int((~rows).sum())}
    return replace(about, rows=about.rows[rows], notices=(*about.notices, notice), left_out=left_out)
