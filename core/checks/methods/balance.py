"""Covariate balance, by standardised mean differences (Austin, 2009): after weighting, or as randomised."""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats
from core.base.numbers import number
from core.base.words import counted, listed
from core.base.work import Work
from core.checks.case import Case, needs_adjusting
from core.checks.methods.overlap import narrower
from core.checks.pictures import Dots
from core.checks.result import Check, Evidence, graded
from core.estimate.inference import Quantity, from_errors, mean
from core.estimate.kinds.table import kind_of
from core.estimate.population import balancing_weights
from core.estimate.sample import CONTROL, TREATED, Sample
from core.estimate.traits import Trait
from core.learn.encoding import Encoder, Features, encode, is_text
from core.question.variant import Need

# In standard deviations: the usual limits of a negligible difference and of one that adjusting cannot be trusted with.
SMALL, LARGE = 0.1, 0.25
SURE, LIKELY = 0.002, 0.05
SHOWN = 10
# A sample of this many cells gives each difference to within about 0.01.
MOST_CELLS = 20_000_000
AXIS = "Difference between the groups, in standard deviations"


def run(case: Case, work: Work) -> Evidence:
    return _was_it_random(case) if case.sample.estimand.randomised else _after_adjusting(case)


def _after_adjusting(case: Case) -> Evidence:
    sample, weights = case.sample, case.estimate.row_weights
    weights = sample.weights * balancing_weights(sample, case.propensity) if weights is None else weights
    features = encode(sample.covariates)
    texts = [str(name) for name, column in sample.covariates.items() if is_text(column)]
    if not features.labels:
        return _unmeasurable(texts) if texts else Evidence("skipped", "No adjusted column varies in these rows.")
    before, _ = _smds(sample, features, sample.weights)
    after, p_values = _smds(sample, features, weights)
    size = np.abs(after)
    significant = (size > LARGE) & (p_values < SURE)
    notable = (size > LARGE) | ((size > SMALL) & (p_values < LIKELY))
    worst = int(np.lexsort((size, notable, significant))[-1])
    alone = Trait.WEIGHTS_ALONE in case.estimate.traits and case.estimate.row_weights is not None
    status = graded(alone and bool(significant.any()), bool(notable.any()))
    differ = "The groups differ" if case.estimate.method == "difference" else "After weighting, the groups still differ"
    sentence = f"{differ} by {number(size[worst], 0.1)} standard deviations in “{features.labels[worst]}”."
    if status == "pass":
        sentence = (
            f"Weighting takes the largest difference between the groups from {number(np.abs(before).max(), 0.1)} "
            f"standard deviations to {number(size[worst], 0.1)}."
        )
        advice = "Under 0.1 counts as alike." if size[worst] <= SMALL else "Chance alone could leave that much."
    elif alone:
        advice = "This method mistakes that difference for an effect. The automatic method also models the outcome."
    else:
        advice = "The answer has to bridge that gap by a model."
        advice += " Ask about a narrower population if you can." * (sample.population != "overlap")
    remedies = case.auto_as_remedy if alone else narrower(case, {})
    order = np.argsort(-np.maximum(np.abs(before), size))[:SHOWN]
    series = {"Before": before[order], "After weighting": after[order]}
    picture = Dots(AXIS, tuple(features.labels[at] for at in order), series, (-SMALL, SMALL))
    figures = {"before": float(np.abs(before).max()), "after": float(size.max())}
    table = _table(sample, sample.covariates, {"SMD before": before, "SMD after weighting": after})
    if status == "pass" and texts:
        return replace(_unmeasurable(texts), picture=picture, table=table, figures=figures)
    return Evidence(status, sentence, advice, picture, table, remedies if status != "pass" else (), figures)


def _table(sample: Sample, frame: pd.DataFrame, smds: dict[str, Floats]) -> pd.DataFrame:
    """Each arm's mean, of the rows that have a value, beside the standardised differences."""
    columns = list(Encoder.fit(frame).unscaled(frame))

    def mean_in(arm: int, values: Floats) -> str:
        weights = sample.weights * (sample.treatment == arm) * np.isfinite(values)
        return number(float(weights @ np.nan_to_num(values) / weights.sum())) if weights.any() else "–"

    arms = {} if sample.is_dose else {"Mean, control": CONTROL, "Mean, treated": TREATED}
    means = {title: [mean_in(arm, values) for _, values in columns] for title, arm in arms.items()}
    shown = {title: [number(gap, 0.01) for gap in gaps] for title, gaps in smds.items()}
    return pd.DataFrame({"Covariate": [label for label, _ in columns], **means, **shown})


def _unmeasurable(texts: list[str]) -> Evidence:
    return Evidence(
        "warn",
        f"Whether the groups are alike in what {listed(texts)} says cannot be measured.",
        "Make a column for each trait of the text that might matter, and adjust for it.",
    )


def _was_it_random(case: Case) -> Evidence:
    sample, name = case.sample, case.sample.question.treatment
    frame, crossed = _earlier_or_undated(case), []
    if case.estimate.figures.get("overdispersion") == 1:
        crossed = [it for it in kind_of(case.question).people_counted_by(sample, case.table()) if it in frame]
    frame = frame[crossed] if crossed else frame
    features = encode(frame)
    gaps, p_values = _smds(sample, features, sample.weights, case.sizes if crossed else None)
    earlier = np.isin(features.sources, [*sample.covariates, *(case.problem.earlier if case.problem else ())])
    refuting = earlier & (p_values < SURE)
    worst = int(np.lexsort((np.abs(gaps), -p_values, refuting))[-1])
    status = graded(bool(refuting.any()), p_values[worst] < (LIKELY if earlier[worst] else SURE))
    sentence = (
        f"“{features.labels[worst]}” goes with “{name}” more than chance explains, by "
        f"{number(abs(gaps[worst]), 0.1)} standard deviations."
    )
    if status == "pass":
        sentence = (
            f"The groups are as alike in {counted(len(set(features.sources)), 'column')} as chance would make them."
        )
        advice = "That is how a randomised treatment looks."
    elif features.sources[worst] in case.estimate.adjusted:
        advice = (
            "The answer adjusts for it, but if the draw was broken, unmeasured things may differ too. Find out how."
        )
    elif earlier[worst]:
        advice = "The draw may have been broken, or rows lost after it. If so, adjust for what was known before."
    else:
        advice = (
            "If it was known beforehand, the treatment was not randomised. If it came later, say so on the Graph page."
        )
    order = np.argsort(-np.abs(gaps))[:SHOWN]
    picture = Dots(AXIS, tuple(features.labels[at] for at in order), {"As assigned": gaps[order]}, (-SMALL, SMALL))
    table, figures = _table(sample, frame, {"SMD": gaps}), {"p_value": float(p_values.min())}
    return Evidence(status, sentence, advice, picture, table, figures=figures, scope="assumptions")


def _earlier_or_undated(case: Case) -> pd.DataFrame:
    """The columns that a randomised treatment should be unrelated to, unless they came after it."""
    question, table = case.sample.question, case.table()
    spoken_for = {question.treatment, question.outcome, question.cluster, question.weights, question.second_treatment}
    spoken_for |= set(question.measure.parts)
    spoken_for |= {*question.later, *question.mediators, *(case.problem.affected if case.problem else ())}
    names = [name for name, kind in table.kinds.items() if kind not in ("text", "ignore") and name not in spoken_for]
    frame = table.frame.loc[case.sample.rows, names]
    return frame.loc[:, frame.nunique() > 1]


def _smds(sample: Sample, features: Features, weights: Floats, sizes: Floats | None = None) -> tuple[Floats, Floats]:
    """Each feature's standardised mean difference, and its p-value with Bonferroni's correction."""
    values = features.values
    if values.size > MOST_CELLS and sizes is None:
        some = _some_of_each_arm(sample, MOST_CELLS // values.shape[1])
        sample, values, weights = sample.with_covariates(sample.covariates[[]]).take(some), values[some], weights[some]
    gaps = [_smd(sample, column.astype(float), weights, sizes).interval() for column in values.T]
    return np.array([gap.value for gap in gaps]), np.minimum([gap.p_value * len(gaps) for gap in gaps], 1)


def _some_of_each_arm(sample: Sample, most: int) -> Flags:
    arm = np.zeros(len(sample), int) if sample.is_dose else sample.arm
    sizes = np.bincount(arm)
    return np.random.default_rng(sample.seed).random(len(sample)) < (most / len(sizes) / np.maximum(sizes, 1))[arm]


def _smd(sample: Sample, values: Floats, weights: Floats, sizes: Floats | None) -> Quantity:
    if sample.is_dose:
        dose = (sample.treatment - np.average(sample.treatment, weights=weights)) / sample.treatment.std()
        return mean(dose * (values - np.average(values, weights=weights)), weights, sample.clusters)
    treated, control = (sample.treatment == arm for arm in (TREATED, CONTROL))
    spread = np.sqrt((values[treated].var() + values[control].var()) / 2)
    gap = mean(values, weights * treated, sample.clusters) - mean(values, weights * control, sample.clusters)
    if sizes is not None:
        shares = weights / np.where(treated, weights @ treated, weights @ control) * (treated | control)
        gap = from_errors(gap.value, shares * (values - np.average(values, weights=weights)) / np.sqrt(sizes), np.inf)
    return gap / (spread if spread > 1e-6 else 1.0)


def _obstacle(case: Case) -> str | None:
    sample = case.sample
    if obstacle := needs_adjusting(case):
        return obstacle
    if sample.estimand.randomised:
        return (
            None if _earlier_or_undated(case).shape[1] else "No column from before the treatment is there to compare."
        )
    if sample.is_dose:
        return f"It compares two groups, and “{sample.question.treatment}” is a number."
    return None if sample.covariates.shape[1] else "No column is adjusted for, so there is nothing to balance."


CHECK = Check(
    "balance",
    "Groups alike",
    "Measured differences between the groups that weighting leaves, or that a random draw would not have made.",
    run,
    _obstacle,
    needs=(Need.FIXED_TREATMENT,),
    misses="Differences in anything that was not measured, or in combinations of columns.",
    reads=("graph",),
    quick=True,
)
