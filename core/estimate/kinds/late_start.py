"""A duration whose treatment begins during follow-up, so that only those who last long enough can get it.

Each row is untreated until its start. The sample's treatment says whether it ever began, and its outcome whether the
event was seen by the horizon. Neither enters the answer, which comes from the spells.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.base.methods import MethodTable
from core.base.notice import Notice
from core.base.numbers import exact, percent
from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.base.words import listed
from core.base.work import Work
from core.data.table import Table
from core.estimate.kinds import duration
from core.estimate.kinds.follow_up import reading, time_varying
from core.estimate.kinds.follow_up.curves import CURVE_POINTS, survival_curves
from core.estimate.kinds.follow_up.g_formula import COMPETING_RISK, RISK, TIME_LOST, CauseHazard, Courses, Terms
from core.estimate.kinds.follow_up.hazard_ratio import EVENTS_FOR_SCORES, as_it_came, hazard_ratios, with_bends
from core.estimate.kinds.follow_up.hazards import LEARN_ROWS
from core.estimate.kinds.follow_up.late_entry import LEAST_SURVIVAL
from core.estimate.kinds.follow_up.spells import COMPETING, EVENT, is_treated, spells_of, to_keep, up_to
from core.estimate.kinds.follow_up.start_stop import by_unit
from core.estimate.kinds.follow_up.starts import read_starts, split_at_starts
from core.estimate.kinds.kind import Figures, Kind, Views
from core.estimate.method import Context, Estimator, Finding, contrast_of, first_of, needs_no_text
from core.estimate.methods import auto
from core.estimate.nuisance import fit_nuisances
from core.estimate.population import OWN_ARM, membership, tilt
from core.estimate.sample import Sample
from core.estimate.traits import Trait
from core.learn.encoding import Features, encode
from core.learn.folds import make_folds
from core.learn.predict import held_out
from core.numerics.groups import demeaned
from core.numerics.linear import standardised
from core.question.measures.duration import Duration, LateStart

FEWEST_EVENTS = 3
# The treatment counts as seen from the start if, but for a few, under this share of the events precede its first few.
FIRST_FEW, MOST_UNTRIED = 5, 0.1


def restate(sample: Sample, table: Table) -> Sample:
    question, rows = Duration.read(sample.question), sample
    if len(sample.arms) != 2:
        raise Refusal(
            f"A treatment that begins during follow-up is had or not, and “{question.treatment}” has more values.",
            "Derive a yes/no column from it, or filter the rows to two of its levels.",
        )
    spells = reading.read_spells(sample, table).assign(row=np.arange(len(sample)))
    if question.unit:
        sample, spells = by_unit(sample, spells, table)
    if question.treated_at:
        sample, starts = read_starts(sample, spells, table, rows.rows[spells["row"]])
        spells = spells.assign(start=starts[spells["owner"]])
    spells = split_at_starts(spells)
    if question.unit:
        sample, spells = _with_changes(sample, spells, rows.covariates)
    sample, spells = reading.counted_from_since(sample, spells)
    treated = is_treated(spells)
    groups = {f" without “{question.treatment}”": spells[~treated], f" with “{question.treatment}”": spells[treated]}
    sample = sample.with_treatment(1 * (np.bincount(spells["owner"], treated) > 0))
    if where := next((where for where, own in groups.items() if own.empty), None):
        raise Refusal(f"No row was followed for any time{where}.", "Check the times, and the treatment’s column.")
    horizon = reading.horizon_of(question, groups)
    notices = list(reading.reach(question, groups, horizon))
    if question.entry:
        reading.ask_where_thin(question, dict([next(iter(groups.items()))]), horizon)
    seen = reading.require_events(question, spells, horizon)
    notices += _untried(question, spells, seen, horizon)
    sample = replace(sample, question=sample.question.changed(horizon=horizon), notices=(*sample.notices, *notices))
    parts = duration.parts_of(sample, spells, seen)
    sample = replace(sample.with_outcome(parts["seen"].to_numpy(float)), outcome_level=None, parts=parts)
    return replace(sample, spells=to_keep(spells.drop(columns="row"), sample))


def _with_changes(sample: Sample, spells: pd.DataFrame, covariates: pd.DataFrame) -> tuple[Sample, pd.DataFrame]:
    question = Duration.read(sample.question)
    early, late = time_varying.changing(covariates, spells)
    if early and question.time_varying is None:
        raise time_varying.ask_if_they_sway(question, early)
    notices = []
    if early and question.time_varying:
        spells = time_varying.weighted(spells, sample.covariates, covariates[early])
        notices.append(f"Later values of {listed(early)} are allowed for by weights on who began, and on who was lost.")
    if first_only := late if question.time_varying else [*early, *late]:
        notices.append(f"Only the first row of each “{question.unit}” is used to adjust for {listed(first_only)}.")
    return replace(sample, notices=(*sample.notices, *(Notice("time_varying", it, False) for it in notices))), spells


def _untried(question: Duration, spells: pd.DataFrame, seen: np.ndarray, horizon: float) -> Iterator[Notice]:
    """Where hardly anyone was treated early on, to treat all from the start is something that the data never show."""
    begins = spells[is_treated(spells)].groupby("owner")["begin"].min().sort_values().to_numpy()
    first, since = float(begins[min(FIRST_FEW - 1, len(begins) // 10)]), question.since or 0
    is_earlier = spells["end"][seen] < first
    if is_earlier.sum() <= MOST_UNTRIED * len(is_earlier) + FIRST_FEW or since + first >= horizon:
        return
    later = reading.rounded_up(since + first, horizon)
    untried = (
        f"By “{question.treated_at or question.entry}”, hardly any row had “{question.treatment}” before "
        f"“{question.outcome}” was {exact(later)}, and {percent(is_earlier.mean())} of the events came earlier."
    )
    if question.since is None:
        raise Unsettled(
            untried,
            "From when should all be treated, in the comparison?",
            [
                Reply(f"From {exact(later)}, for those who got that far", {"question": {"since": later}}),
                Reply("From the start, if it works as well then", {"question": {"since": 0}}),
            ],
        )
    yield Notice("extrapolation", f"{untried} The answer assumes that it works as well if it is begun sooner.")


@dataclass(frozen=True, kw_only=True)
class Modelled(Finding):
    courses: Courses
    terms: Terms
    # Each row's weight in the population asked about.
    members: Floats


def run(sample: Sample, context: Context, *, flexible: bool = True) -> Modelled:
    whole, span = spells_of(sample), Duration.read(sample.question).span
    treated = is_treated(whole)
    # Follow-up counts for as long as it takes the earliest starters to have been treated for the whole span.
    wait = np.quantile(whole[treated].groupby("owner")["start"].min().clip(lower=0), 0.1) if treated.any() else 0
    spells = up_to(whole, span + float(wait))
    _require_events(sample, spells)
    features = encode(sample.covariates, sample.meanings)
    uptake = _uptake(sample, spells, features, context)
    terms = _learnt_terms(sample, spells, features, uptake, context) if flexible else Terms(features.values * 1.0, None)
    ways = [way for way in (EVENT, COMPETING) if (spells["ending"] == way).any()]
    courses = Courses(sample, [CauseHazard(spells, way, terms) for way in ways], span)
    propensity = np.column_stack([1 - uptake, uptake])
    members = tilt(sample, propensity) if sample.population not in OWN_ARM else membership(sample)
    if (entry := sample.parts["entry"].to_numpy()).any():
        first = whole.drop_duplicates("owner").sort_values("owner")
        members = members / np.maximum(courses.survival(1 * is_treated(first), entry), LEAST_SURVIVAL)
    members = members * (1 if sample.response_weights is None else sample.response_weights)
    (means,) = courses.means(members, [RISK])
    return Modelled(
        contrast_of(means),
        means,
        propensity=propensity,
        row_weights=sample.weights,
        courses=courses,
        terms=terms,
        members=members,
    )


def _require_events(sample: Sample, spells: pd.DataFrame) -> None:
    counts = np.bincount(is_treated(spells)[spells["ending"] == EVENT], minlength=2)
    if counts.min() < FEWEST_EVENTS:
        raise Refusal(
            f"Only {counts.min()} of the events came {'before or without' if counts.argmin() == 0 else 'after'} "
            f"“{sample.question.treatment}”, which is too few to compare the hazards.",
            "Choose a later horizon, or add rows.",
        )


def _held_out(sample: Sample, features: Features, target: Floats, weights: Floats, context: Context) -> Floats:
    folds = make_folds(len(sample), context.seed, sample.arm, sample.clusters)
    values = held_out(
        features,
        target,
        folds,
        weights,
        clusters=sample.clusters,
        seed=context.seed,
        work=context.work,
        most_rows=LEARN_ROWS,
    ).values
    # A fold's mean prediction only mirrors that fold's own luck.
    return demeaned(values, folds.astype(np.intp)) + values.mean()


def _uptake(sample: Sample, spells: pd.DataFrame, features: Features, context: Context) -> Floats:
    """The share of their time at risk that rows like each spent treated. It stands in for a propensity."""
    length = (spells["end"] - spells["begin"]).to_numpy()
    time, treated = (np.bincount(spells["owner"], length * flags, len(sample)) for flags in (1, is_treated(spells)))
    share, weights = treated / np.where(time > 0, time, 1), sample.weights * (time + 0.01 * time.mean())
    if not sample.covariates.shape[1]:
        return np.full(len(sample), np.average(share, weights=weights))
    return np.clip(_held_out(sample, features, share, weights, context), 1e-3, 1 - 1e-3)


def _learnt_terms(sample: Sample, spells: pd.DataFrame, features: Features, uptake: Floats, context: Context) -> Terms:
    """Held-out scores, of who is treated and of what a plain model misses, bring in curves and interactions."""
    events = int((spells["ending"] == EVENT).sum())
    columns, plain = with_bends(features, events), np.clip(features.values, -4, 4)
    is_all_there = features.sparse is None and not features.embeddings
    if not sample.covariates.shape[1] or (is_all_there and (events < EVENTS_FOR_SCORES or columns.shape[1] < 2)):
        return Terms(columns, plain)
    first = CauseHazard(spells, EVENT, Terms(columns, None))
    missed = _held_out(sample, features, first.martingale, sample.weights, context)
    scores = uptake, missed, columns @ first.fit.slopes[1:]
    treated, unexplained, frailty = (np.clip(standardised(it), -4, 4) * (np.ptp(it) > 1e-9) for it in scores)
    return Terms(np.column_stack([columns, treated, unexplained]), np.column_stack([treated, frailty, plain]))


def views(sample: Sample, finding: Finding, name: str, context: Context) -> Views:
    figures: Figures = {**duration.described(sample)}
    if not isinstance(finding, Modelled):
        return Views(figures)
    spells, courses = spells_of(sample), finding.courses
    *risks, competing, lost = courses.means(finding.members, [*range(CURVE_POINTS), COMPETING_RISK, TIME_LOST])
    figures["event_free_time"] = -contrast_of(lost)
    if len(courses.hazards) > 1:
        figures["competing_risk"] = contrast_of(competing).interval().within(-1, 1)
    figures |= hazard_ratios(sample, spells, as_it_came, finding.terms.adjusted)
    groups = [spells[~is_treated(spells)], spells[is_treated(spells)]]
    return Views(figures, survival_curves(sample, finding, risks, sample.arms, groups))


def as_experiment(sample: Sample) -> Sample:
    """The same rows with arms dealt by lot, and outcomes that differ between those as each row's own score does.

    A score is the row's expected effect plus its influence through the hazards, so its mean in a group of rows makes
    up for what the hazards miss there. Every learner of effects can then run as it does on an experiment.
    """
    context = Context(sample.seed, Work(), lambda: fit_nuisances(sample, sample.seed))
    courses = run(sample, context).courses
    control, treated = (len(sample) * courses.errors(arm, sample.weights, [RISK])[0] / sample.weights for arm in (0, 1))
    expected = courses.expected[:, RISK]
    arm = np.random.default_rng(sample.seed).permutation(len(sample)) % 2
    outcome = expected.mean(axis=0) + (arm - 0.5) * (expected[1] - expected[0] + treated - control)
    return replace(sample.with_treatment(arm).with_outcome(outcome), estimand=replace(sample.estimand, randomised=True))


def choose(sample: Sample, method: str) -> tuple[str, str]:
    if method != "auto":
        return method, ""
    return "flexible_hazards", "The treatment began during follow-up, so each row counts as untreated until its start."


def _needs_confounders(sample: Sample) -> str | None:
    if sample.estimand.strategy == "backdoor":
        return None
    return (
        "A treatment that begins during follow-up needs columns that remove the bias, and by the graph there are none."
    )


METHODS = MethodTable(
    "method for a late start",
    replace(
        auto.METHOD, description="Cox models of the treatment as it came, with curves.", obstacle=_needs_confounders
    ),
    Estimator(
        "flexible_hazards",
        "Cox model, with curves",
        "Learns curves and interactions, and lets the effect change with time and with the time since the start.",
        run,
        _needs_confounders,
        traits=(Trait.KEEPS_GAPS,),
    ),
    Estimator(
        "standardisation",
        "Cox model, standardised",
        "One hazard ratio for all rows and times, with straight lines in the adjusted columns.",
        partial(run, flexible=False),
        first_of(_needs_confounders, needs_no_text),
    ),
)
KIND = Kind(
    LateStart,
    METHODS,
    restate,
    views,
    duration.described,
    duration.naive,
    choose,
    seen=duration.seen_of,
    for_segments=as_experiment,
)
