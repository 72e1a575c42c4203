"""The quantile treatment effect: one arm's quantile less the other's, had the whole population been in each.

The sample's outcome is each row's normal score, which no heavy tail can sway, and its parts keep the value itself. The
default learns that score, which serves all quantiles. Where the treatment was chosen it also learns who lies beyond a
first estimate of the one asked about, which makes that one doubly robust (Kallus, Mao and Uehara, 2024).
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.base.numbers import exact, percent
from core.base.refusal import Refusal
from core.base.words import counted
from core.data.table import Table
from core.estimate.inference import simultaneous
from core.estimate.kinds.distributions import FEWEST_BEYOND, Distributions, Recorded, Weighting
from core.estimate.kinds.kind import Figures, Kind, adapted
from core.estimate.method import Context, Estimator, Finding, contrast_of, first_of, needs_no_text
from core.estimate.methods import auto, difference
from core.estimate.methods.table import METHODS
from core.estimate.nuisance import NuisanceFits, refit_outcome
from core.estimate.population import balancing_weights, logistic_propensity, membership
from core.estimate.recode import as_amounts
from core.estimate.sample import CONTROL, TREATED, Sample
from core.estimate.scores import clipped_propensity
from core.question.measures.quantile import Quantile
from core.question.percentiles import quantile_name

CURVE_LEVELS = tuple(step / 20 for step in range(1, 20))
# The quantiles, besides the one asked about, at which the predicted score is turned into a chance.
PREDICTED_LEVELS = (0.15, 0.5, 0.85)
# The curve's errors come from this many groups of rows. A prime, so that no rhythm in the rows' order lines up with it.
CURVE_UNITS = 4_999
# The second model learns from a third of the rows, within these numbers.
LEARN_ROWS = 4_000, 40_000


def restate(sample: Sample, table: Table) -> Sample:
    from scipy.special import ndtri

    question = sample.question
    if sample.is_dose:
        cause = f"A quantile is compared between groups, and “{question.treatment}” is a number."
        raise Refusal(cause, "Read it as a category, or cut it into ranges under Prepare.")
    if sample.estimand.strategy not in ("backdoor", "no_effect"):
        raise Refusal(
            "A quantile needs measured columns that remove the bias. Other routes give only averages.",
            f"Under Prepare, derive whether “{question.outcome}” is above a value that matters, and ask about that.",
        )
    if table.kinds[question.outcome] == "binary" or sample.outcome_kind == "binary":
        cause = f"“{question.outcome}” has only two values, so each of its quantiles is one or the other."
        raise Refusal(cause, "Ask about its average, which says how often it is the higher (“quantile”).")
    values = as_amounts(table.frame[question.outcome].loc[sample.rows], "put into quantiles", negative=True)
    _, rank, counts = np.unique(values, return_inverse=True, return_counts=True)
    scores = ndtri((counts.cumsum() - counts / 2) / len(values))[rank]
    return replace(sample, outcome=scores, outcome_kind="number", parts=pd.DataFrame({"value": values}))


def values_of(sample: Sample) -> Floats:
    return sample.parts["value"].to_numpy()


def level_of(sample: Sample) -> float:
    return Quantile.read(sample.question).level


def _as_they_are(sample: Sample) -> Weighting:
    recorded = Recorded.of(values_of(sample), sample)
    return Weighting(recorded, sample.arm, sample.weights, sample.weights, sample.clusters)


def _balanced(sample: Sample, weights: Floats, propensity: Floats) -> Weighting:
    members, weights = weights * membership(sample, propensity), weights * balancing_weights(sample, propensity)
    return replace(_as_they_are(sample), members=members, weights=weights)


def doubly_robust(sample: Sample, fits: NuisanceFits, seed: int) -> Weighting:
    level = level_of(sample)
    found = _balanced(sample, fits.weights, clipped_propensity(sample, fits))
    chances = [_chances(sample, fits.outcome[:, at], found.weights * own) for at, own in enumerate(sample.in_arm.T)]
    found = replace(found, clusters=fits.clusters_of(sample), predictions=chances, fits=fits)
    if sample.estimand.randomised or sample.covariates.shape[1] == 0:
        return found
    below = found.recorded.values <= np.array([arm.cut(level) for arm in Distributions(found).arms])[sample.arm]
    if below.all():
        return found
    local = refit_outcome(sample.with_outcome(1.0 * below), fits, seed, int(np.clip(len(sample) // 3, *LEARN_ROWS)))
    own = local.outcome.T / math.sqrt(level * (1 - level))
    return replace(found, predictions=[np.column_stack(pair) for pair in zip(chances, own, strict=True)])


def _chances(sample: Sample, expected: Floats, weights: Floats) -> Floats:
    """Of lying below some of an arm's quantiles, were the scores normal about what is expected of them."""
    from scipy.special import ndtr, ndtri

    levels = np.unique([*PREDICTED_LEVELS, level_of(sample)])
    centre = np.average(sample.outcome, weights=weights)
    spread, noise = (np.sqrt(np.average((sample.outcome - it) ** 2, weights=weights)) for it in (centre, expected))
    return ndtr((centre + spread * ndtri(levels) - expected[:, None]) / (noise or 1)) / np.sqrt(levels * (1 - levels))


def require_enough(sample: Sample, found: Distributions) -> None:
    """Refuses a quantile that the two arms compared do not show."""
    level, question = level_of(sample), sample.question
    name, arms = quantile_name(level), found.arms[:2]
    thinnest = min((CONTROL, TREATED), key=lambda at: arms[at].size)
    if (arm := arms[thinnest]).is_thin(level):
        weighted = f", which count as {arm.size:,.0f} once weighted" * (round(arm.size) < len(arm.rows))
        needed, reach = math.ceil(FEWEST_BEYOND / min(level, 1 - level) - 1e-6), FEWEST_BEYOND / arm.size
        nearest = math.ceil(100 * reach - 1e-6) / 100 if reach > 0.001 else 0.001
        other = f", or ask about the {quantile_name(1 - nearest if level > 0.5 else nearest)}" * (nearest <= 0.5)
        raise Refusal(
            f"“{question.treatment}” is “{sample.arms[thinnest]}” in {counted(len(arm.rows), 'row')}{weighted}. The "
            f"{name} of “{question.outcome}” takes {needed:,} in each group, so that {FEWEST_BEYOND} lie beyond it.",
            f"Add rows{other}.",
        )
    if capped := [arm.mass(level) for arm in arms if arm.is_capped(level)]:
        top = exact(found.weighting.recorded.ends[1])
        raise Refusal(
            f"“{question.outcome}” stops at {top}, as at a timeout or a cap, in {percent(max(capped))} of one group. "
            f"The {name} lies among those rows, so the data do not show how far it moved.",
            f"Ask about a quantile below {exact(math.floor(100 * (1 - max(capped))) / 100)}, or derive under Prepare "
            f"whether it reached {top}, and ask about that.",
        )


def _finding(sample: Sample, weighting: Weighting) -> Finding:
    found, level = Distributions(weighting), level_of(sample)
    require_enough(sample, found)
    quantiles, linearised = found.linearised(level)
    effect = contrast_of(quantiles)
    return Finding(
        effect,
        quantiles,
        own_interval=effect.interval(),
        row_weights=weighting.weights,
        figures={"quantile": level, **_ties(found, level)},
        curve=lambda: _curve(weighting, level),
        linearised=linearised,
    )


def _ties(found: Distributions, level: float) -> Figures:
    """A quantile that many rows share can stand still while the shares on its two sides move."""
    arms = found.arms[:2]
    if all(arm.mass(level) < 2 * math.sqrt(level * (1 - level) / arm.size) for arm in arms):
        return {}
    cut = arms[CONTROL].cut(level)
    above = -contrast_of(found.shares([cut] * len(found.arms)))
    return {"tied": max(arm.mass(level) for arm in arms), "above": cut, "share_above": above}


def _curve(weighting: Weighting, asked: float) -> pd.DataFrame:
    """A band that holds at all quantiles together, as far out as the rows reach."""
    units = np.arange(len(weighting.arm)) if weighting.clusters is None else weighting.clusters
    found = Distributions(weighting, units=units % CURVE_UNITS)
    levels = [
        level
        for level in sorted({*CURVE_LEVELS, asked})
        if not any(arm.is_thin(level) or arm.is_capped(level) for arm in found.arms[:2])
    ]
    pairs = [found.quantiles(level)[:2] for level in levels]
    band = simultaneous([contrast_of(pair) for pair in pairs])
    rows = [
        (level, control.value, treated.value, gap.value, gap.low, gap.high)
        for level, (control, treated), gap in zip(levels, pairs, band, strict=True)
    ]
    return pd.DataFrame(rows, columns=["quantile", "control", "treated", "effect", "low", "high"])


def _by_difference(sample: Sample, context: Context) -> Finding:
    return replace(_finding(sample, _as_they_are(sample)), notices=difference.ignoring(sample))


def _by_weights(sample: Sample, context: Context) -> Finding:
    """The errors take the weights as given, which overstates them."""
    propensity = logistic_propensity(sample)
    return replace(_finding(sample, _balanced(sample, sample.weights, propensity)), propensity=propensity)


def _by_both(sample: Sample, context: Context) -> Finding:
    fits = context.fits()
    found = _finding(sample, doubly_robust(sample, fits, context.seed))
    return replace(found, propensity=fits.treatment, notices=fits.notices)


def naive(sample: Sample) -> Finding:
    return Finding(contrast_of(Distributions(_as_they_are(sample)).quantiles(level_of(sample))))


def choose(sample: Sample, method: str) -> tuple[str, str]:
    name, reason = auto.choice(sample) if method == "auto" else (method, "")
    return ("aipw", "With so few rows, the models learn little but lines.") if name == "regression" else (name, reason)


def _for_quantiles(method: Estimator) -> Estimator:
    if method.name == "difference":
        return replace(method, run=_by_difference, title="Difference in quantiles")
    return replace(method, run=_RUNS.get(method.name, method.run), obstacle=first_of(needs_no_text, method.obstacle))


_RUNS = {"auto": auto.run, "difference": _by_difference, "ipw": _by_weights, "aipw": _by_both}
_RULED_OUT = {it.name: "It estimates averages, and not a whole distribution." for it in METHODS if it.name not in _RUNS}
KIND = Kind(Quantile, adapted(_for_quantiles, _RULED_OUT), restate, naive=naive, choose=choose)
