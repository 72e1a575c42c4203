"""The rows of a design, arranged: units by periods, or along the column that has the cutoff."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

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
from core.estimate.recode import recode_outcome, recode_treatment
from core.learn.encoding import textbook_columns
from core.question.assignments.designs import AtCutoff, OverTime, at_or_above
from core.question.question import Question
from core.question.variant import Need

MOST_PERIODS = 4000
MOST_CELLS = 10_000_000


@dataclass(frozen=True)
class Rows:
    question: Question
    # The source's numbers of the rows used.
    rows: Ints
    arms: tuple[str, ...]
    # The level that counts as 1, for a yes/no outcome.
    outcome_level: str | None
    notices: tuple[Notice, ...]
    left_out: Mapping[str, int]


@dataclass(frozen=True)
class Members:
    """The rows behind a panel of two groups, whose cells are averages of different rows in each period."""

    group: Ints
    period: Ints
    outcome: Floats
    weights: Floats
    covariates: Floats
    clusters: Ints | None


@dataclass(frozen=True)
class Arranged:
    about: Rows

    @property
    def question(self) -> Question:
        return self.about.question


@dataclass(frozen=True)
class Panel(Arranged):
    units: np.ndarray
    periods: np.ndarray
    # Units by periods, with NaN for gaps.
    outcome: Floats
    # What each cell counts for: 1, or for a rate its denominator. 0 for gaps.
    weights: Floats
    # Each unit's first treated period; the number of periods if it has none.
    start: Ints
    # Units by columns, as first seen. For one series: periods by columns.
    covariates: Floats
    clusters: Ints
    members: Members | None = None

    @property
    def treated(self) -> Flags:
        return self.start < len(self.periods)

    @property
    def treated_units(self) -> tuple[str, ...]:
        return tuple(self.units[self.treated].tolist())

    @property
    def on(self) -> Flags:
        return np.arange(len(self.periods)) >= self.start[:, None]

    @property
    def complete(self) -> Flags:
        return np.isnan(self.outcome).sum(axis=1) == 0

    @property
    def starts(self) -> Ints:
        return np.unique(self.start[self.treated])

    @property
    def sizes(self) -> Floats:
        """Each unit's usual weight."""
        return self.weights.sum(axis=1) / np.maximum(np.count_nonzero(self.weights, axis=1), 1)

    @property
    def treated_count(self) -> int:
        """Independent ones: units of one cluster count once, and units of unequal size as fewer."""
        sizes = pd.Series(self.sizes[self.treated]).groupby(self.clusters[self.treated]).mean()
        return round(float(effective_count(sizes.to_numpy())))

    def pooled(self, units: Flags) -> Floats:
        """These units as one series, with a gap wherever any of them has one."""
        return (self.outcome[units] * self.weights[units]).sum(axis=0) / self.weights[units].sum(axis=0)

    def earlier(self, by: int) -> "Panel":
        """The untreated periods alone, as if each unit had started this much sooner."""
        end = int(self.starts[-1])
        outcome, weights = np.where(self.on, np.nan, self.outcome)[:, :end], (self.weights * ~self.on)[:, :end]
        start = np.where(self.treated, self.start - by, end)
        covariates = self.covariates if len(self.units) > 1 else self.covariates[:end]
        periods = self.periods[:end]
        return replace(self, periods=periods, outcome=outcome, weights=weights, start=start, covariates=covariates)


@dataclass(frozen=True)
class Cutoff(Arranged):
    # From the cutoff.
    distance: Floats
    above: Flags
    treatment: Floats
    # What is measured is the total of the first over the total of the second, whose mean is 1.
    outcome: Floats
    weights: Floats
    covariates: pd.DataFrame
    clusters: Ints | None

    @property
    def is_sharp(self) -> bool:
        return len(np.unique(self.treatment == self.above)) == 1


Layout = Panel | Cutoff


def effective_count(weights: Floats) -> Floats:
    """Kish's effective sample size, of each column."""
    return weights.sum(axis=0) ** 2 / np.maximum((weights**2).sum(axis=0), 1e-300)


def arrange(table: Table, question: Question) -> Layout:
    question.require(Need.PLAIN_MEAN, who="A rollout or a cutoff", remedy="Ask about an average.")
    if question.weights or question.instruments or question.mediators:
        raise Refusal("A rollout or a cutoff takes no weights, instruments or mediators.", "Remove them.")
    at_cutoff = isinstance(question.assignment, AtCutoff)
    if question.population not in (("all",) if at_cutoff else ("all", "treated")):
        whom = "A cutoff speaks for the rows at it" if at_cutoff else "A rollout speaks for those who got it"
        raise Refusal(
            f"{whom}, not for the population “{question.population}”.", "Leave that choice out (“population”)."
        )
    return _cutoff(table, question) if at_cutoff else _panel(table, question)


def _treatment(table: Table, question: Question) -> tuple[Floats, tuple[str, ...]]:
    name = question.treatment
    values, arms = recode_treatment(table.use([name])[name], table.kinds[name], question)
    if len(arms) != 2:
        raise Refusal(f"This design needs a treatment that is on or off, and “{name}” is not.", "Cut or merge it.")
    return values, arms


def _about(table: Table, question: Question, needed: Mapping[str, Flags], arms: tuple[str, ...]) -> tuple[Rows, Flags]:
    """`needed` flags the gaps in each column, besides the outcome, without which a row is of no use."""
    outcome, level = _outcome(table, question)
    kept, left_out = np.ones(len(outcome), bool), {}
    for name, gaps in {**needed, question.outcome: np.isnan(outcome)}.items():
        if count := int((gaps & kept).sum()):
            left_out[f"no “{name}”"] = count
        kept &= ~gaps
    if not kept.any():
        raise Refusal(f"No row has all of {listed([*needed, question.outcome])}.", "Check those columns.")
    notices = table.notices_about([*needed, question.outcome, *question.assignment.covariates])
    if left_out:
        counts = ", ".join(f"{count:,} with {reason}" for reason, count in left_out.items())
        text = f"Left out, of {counted(len(kept), 'row')}: {counts}. If the treatment decides which rows have gaps"
        notices += (Notice("missing", f"{text}, the answer is biased. Find out why they are missing."),)
    return Rows(question, table.frame.index.to_numpy()[kept], arms, level, notices, left_out), kept


def _outcome(table: Table, question: Question) -> tuple[Floats, str | None]:
    return recode_outcome(table.use([question.outcome])[question.outcome], table.kinds[question.outcome])


def _codes(table: Table, name: str | None) -> tuple[Ints, np.ndarray]:
    if name is None:
        return np.zeros(len(table.frame), np.int64), np.array(["the series"])
    codes, levels = pd.factorize(table.use([name])[name], sort=True)
    return codes, np.array([label_of(level) for level in levels.tolist()])


def _cutoff(table: Table, question: Question) -> Cutoff:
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
    about, kept = _about(table, question, needed | ({question.cluster: clusters < 0} if question.cluster else {}), arms)
    distance, treatment = distance[kept], treatment[kept]
    # A rule of "more than" puts the rows at the cutoff itself on the lower side.
    above = distance > 0 if len(np.unique(treatment == (distance > 0))) == 1 else distance >= 0
    if min(len(np.unique(distance[side])) for side in (above, ~above)) < 5:
        cause = f"“{name}” needs at least five different values on each side of {exact(design.at)}."
        low, high = float(np.nanmin(running)), float(np.nanmax(running))
        raise Refusal(cause, f"Check the cutoff: the column runs from {exact(low)} to {exact(high)}.")
    outcome, covariates = _outcome(table, question)[0][kept], table.use(question.assignment.covariates)[kept]
    weights, within = np.ones(len(outcome)), clusters[kept] if question.cluster else None
    return Cutoff(about, distance, above, treatment, outcome, weights, covariates, within)


def _panel(table: Table, question: Question) -> Panel:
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
    about, kept = _about(table, question, needed, arms)
    values, weights = _outcome(table, question)[0], np.ones(len(kept))

    def grid(values: Floats, flags: Flags) -> Floats:
        cells = np.full((len(units), len(periods)), np.nan)
        cells[unit[flags], period[flags]] = values[flags]
        return cells

    repeated = pd.Index(unit[placed] * len(periods) + period[placed]).duplicated()
    if repeated.any() and by_group:
        rows = (unit[kept], period[kept], values[kept], weights[kept], _numbers(covariates[kept]))
        members = Members(*rows, cluster[kept] if question.cluster else None)
        return _two_groups(about, members, np.asarray(periods), int(period[_begun(table, design)].min()))
    if repeated.any():
        first = table.frame[time].iloc[np.flatnonzero(placed)[repeated][0]]
        raise _repeats(design, units[np.unique(unit[placed][repeated])], period_text(first))
    start, outcome = _starts(grid(treatment, placed), units, question), grid(values, kept)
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
    return Panel(about, units[usable], np.asarray(periods), *cells, start[usable], columns, cluster[firsts])


def _begun(table: Table, design: OverTime) -> Flags:
    begun, undated = from_then_on(table.frame[design.time], str(design.start))
    if not begun.any() or (begun | undated).all():
        side = "before" if begun.any() else "at or after"
        raise Refusal(
            f"No row has a “{design.time}” {side} {design.start}.",
            "Choose another start.",
        )
    return begun


def _two_groups(about: Rows, members: Members, periods: np.ndarray, start: int) -> Panel:
    asked = OverTime.read(about.question)
    cell, count = members.group * len(periods) + members.period, 2 * len(periods)
    weights, totals = (np.bincount(cell, members.weights * by, count).reshape(2, -1) for by in (1, members.outcome))
    outcome = totals / np.where(weights > 0, weights, np.nan)
    shared = ~np.isnan(outcome).any(axis=0)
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
