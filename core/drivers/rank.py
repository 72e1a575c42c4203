"""Each driver's effect by the default method, with sup-t intervals over all of them. `benchmarks.drivers` holds it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import get_args

import numpy as np

from core.base.arrays import Ints
from core.base.notice import Notice
from core.base.numbers import exact
from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.base.work import Work
from core.checks.case import Case
from core.checks.methods import overlap, sensitivity
from core.checks.options import ChecksOptions
from core.data.labels import label_of
from core.data.table import Table
from core.drivers.options import DriversOptions
from core.drivers.plan import about_all, checked_outcome, common_levels, question_about
from core.drivers.result import Driver, Ranking, Standing
from core.estimate.build import Settle, as_it_is, listed_sample
from core.estimate.effect import estimate_effect, find
from core.estimate.inference import Quantity
from core.estimate.kinds.follow_up.questions import ask_about_times
from core.estimate.kinds.follow_up.reading import default_horizon
from core.estimate.method import Finding
from core.estimate.methods.difference import unadjusted
from core.estimate.nuisance import NuisanceFits, fit_nuisances
from core.estimate.recode import as_amounts, recode_outcome
from core.estimate.sample import TREATED, Sample
from core.estimate.together import together
from core.question.question import Question
from core.question.variant import Level, Need

# Every driver needs models of its own. Learning them from more rows than this costs much and changes little.
LEARN_ROWS = 10_000


@dataclass(frozen=True)
class _Examined:
    driver: Driver
    rows: Ints
    # Every comparison that was looked at, the reported one first.
    looked_at: list[Quantity]
    notices: tuple[Notice, ...]


def rank(table: Table, options: DriversOptions, seed: int, work: Work, settle: Settle = as_it_is) -> Ranking:
    outcome, names = checked_outcome(options), options.changeable
    frame = table.use(
        [*options.measured, *names, *options.background, *filter(None, [options.cluster, options.weights])]
    )
    values, level = recode_outcome(frame[outcome], table.kinds[outcome])
    is_plain, notices = options.question(names[0]).has(Need.PLAIN_MEAN), []
    if options.event and options.horizon is None:
        # Risks by different times could not be ranked.
        options = options.changed(horizon=default_horizon([as_amounts(frame[outcome].dropna(), "the time followed")]))
        text = (
            f"No horizon was given, so it is {exact(options.horizon or 0)}, which at least a fifth of the rows reach."
        )
        notices.append(Notice("horizon", text, False))
    learn_rows = LEARN_ROWS if len(frame) > LEARN_ROWS else None

    def examine(name: str) -> _Examined | Refusal:
        try:
            question = question_about(name, options, table)
            return _out_of_time(table, question) or _examined(table, question, seed, learn_rows, settle)
        except Unsettled as asked:
            raise about_all(asked) from None
        except Refusal as refusal:
            return refusal

    found = dict(zip(names, work.map(examine, names, "Estimating each driver’s effect"), strict=True))
    examined = [one for one in found.values() if isinstance(one, _Examined)]
    refused = {name: one for name, one in found.items() if isinstance(one, Refusal)}
    if not examined:
        raise Refusal(f"No driver could be judged. “{names[0]}”: {refused[names[0]].cause}", refused[names[0]].remedy)
    intervals = together([(gap, one.rows) for one in examined for gap in one.looked_at], table, options.cluster)
    starts = np.cumsum([0, *(len(one.looked_at) for one in examined)])
    drivers = [replace(one.driver, effect=intervals[start]) for one, start in zip(examined, starts, strict=False)]
    drivers = [replace(driver, checks=()) if driver.standing == "unclear" else driver for driver in drivers]
    drivers.sort(key=lambda driver: (get_args(Standing).index(driver.standing), -abs(driver.effect.value)))
    notices += [notice for one in examined for notice in one.notices]
    notices += [Notice("driver", f"“{name}” is left out of the ranking. {why}") for name, why in refused.items()]
    if not options.background:
        text = (
            "No background column is named, so the earliest drivers may only reflect who tends to have them. Name what "
            "was fixed beforehand, such as age, size or region."
        )
        notices.append(Notice("no_background", text))
    return Ranking(
        measure=options.measure,
        level=level if is_plain else None,
        is_binary=options.measure.is_risk or (is_plain and bool(np.isin(values[~np.isnan(values)], (0, 1)).all())),
        drivers=tuple(drivers),
        comparisons=len(intervals),
        skipped={name: refusal.cause for name, refusal in refused.items()},
        learn_rows=learn_rows,
        notices=tuple(dict.fromkeys(notices)),
    )


def _out_of_time(table: Table, question: Question) -> Refusal | None:
    """A ranking has no keys for follow-up that does not start with the driver."""
    try:
        if not question.has(Need.FULL_OUTCOME):
            ask_about_times(table, question, 0)
    except Unsettled as asked:
        return Refusal(asked.seen, "Ask about this driver on its own, or set that column to be ignored.")
    return None


def _examined(table: Table, question: Question, seed: int, learn_rows: int | None, settle: Settle) -> _Examined:
    def asking(level: Level | None) -> tuple[Sample, Callable[[], NuisanceFits]]:
        sample = listed_sample(table, question.changed(treated=level), settle, seed)
        return sample, cache(lambda: fit_nuisances(sample, seed, None, learn_rows))

    sample, fits = asking(question.treated)
    others: list[Quantity] = []
    if table.kinds[question.treatment] == "category" and len(sample.arms) > 2:
        levels = common_levels(table.frame.loc[sample.rows, question.treatment])
        # The folds follow the order of the levels, so only a fit for the level that is reported gives the very figure
        # that its study would. The plain comparison usually foretells which that is, and saves a second fit.
        foretold = _strongest(_gaps(sample, unadjusted(sample), levels))
        sample, fits = asking(foretold)
        gaps = _gaps(sample, find(sample, "auto", seed, fits=fits), levels)
        strongest = _strongest(gaps)
        others = [gap for level, gap in gaps.items() if level != strongest]
        if strongest != foretold:
            sample, fits = asking(strongest)
    estimate = estimate_effect(sample, "auto", seed, fits=fits, brief=True)
    assert estimate.quantity is not None
    case = Case(sample, estimate, "auto", seed, ChecksOptions(), fits, lambda: table)
    wanted = [overlap.CHECK] if estimate.low <= 0 <= estimate.high else [overlap.CHECK, sensitivity.CHECK]
    checks = tuple(check.examine(case, Work()) for check in wanted)
    interval = estimate.interval
    driver = Driver(sample.question, interval, interval, estimate.naive, _correlation(sample), len(sample), checks)
    # Overlap is left to its check.
    notices = tuple(notice for notice in estimate.notices if notice.code != "overlap")
    return _Examined(driver, sample.rows, [estimate.quantity, *others], notices)


def _gaps(sample: Sample, finding: Finding, levels: list[Level]) -> dict[Level, Quantity]:
    control, *rest = finding.means
    means = dict(zip(sample.arms[1:], rest, strict=True))
    return {level: means[label_of(level)] - control for level in levels if label_of(level) in means}


def _strongest(gaps: dict[Level, Quantity]) -> Level:
    return max(gaps, key=lambda level: abs(gaps[level].value) - 2 * gaps[level].se)


def _correlation(sample: Sample) -> float:
    """For levels, among the rows at the two that are compared."""
    rows = slice(None) if sample.is_dose else sample.treatment <= TREATED
    spread = np.cov(sample.treatment[rows], sample.outcome[rows], aweights=sample.weights[rows])
    return float(spread[0, 1] / (np.sqrt(spread[0, 0] * spread[1, 1]) or 1))
