"""Positivity, effective sample size and influential rows. The limits are ours; `benchmarks.checks` holds them."""

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.base.numbers import number, percent
from core.base.work import Work
from core.checks.case import Case, needs_adjusting
from core.checks.pictures import Histograms
from core.checks.result import Check, Evidence, Remedy, graded
from core.estimate.overlap import TOLERATED, stranded_shares
from core.estimate.population import balancing_weights
from core.estimate.sample import CONTROL, TREATED
from core.estimate.scores import residuals
from core.numerics.linear import fit_linear
from core.question.variant import Need, level_name

# Shares of the population that have almost no chance of one arm. The overlap population discounts such rows itself.
STRANDED = {"fail": 0.2, "warn": TOLERATED}
STRANDED_IN_OVERLAP = {"fail": 0.8, "warn": 0.5}
# Shares of a dose's variation that the adjusted columns leave unexplained.
FREE = {"fail": 0.01, "warn": 0.05}
# Weights that waste more of an arm than this leave the answer to a handful of rows.
LEAST_EFFECTIVE_SHARE = 0.1
# In standard errors. Among fewer than `MANY_ROWS`, some row always matters that much.
MOST_PULL, MANY_ROWS = 0.7, 100


def run(case: Case, work: Work) -> Evidence:
    return _for_dose(case) if case.sample.is_dose else _for_arms(case)


def _for_arms(case: Case) -> Evidence:
    sample, name = case.sample, case.sample.question.treatment
    by_arm = stranded_shares(sample, case.propensity)
    stranded = min(sum(by_arm.values()), 1)
    limits = STRANDED_IN_OVERLAP if sample.population == "overlap" else STRANDED
    weights = case.estimate.row_weights
    weights = sample.weights * balancing_weights(sample, case.propensity) if weights is None else weights
    arms = sample.in_arm.T[:2]
    sizes, counts = case.sizes, arms @ case.sizes
    cases = "rows" if (sizes == 1).all() else sample.question.measure.cases
    effective, unweighted = (
        np.array([_kish_size(it[own], sizes[own]) for own in arms]) for it in (weights, sample.weights)
    )
    thin = bool((effective < LEAST_EFFECTIVE_SHARE * unweighted).any())
    worth = (
        f"the {counts[TREATED]:,.0f} {cases} with “{sample.arms[TREATED]}” count as {effective[TREATED]:,.0f}, and the "
        f"{counts[CONTROL]:,.0f} with “{sample.arms[CONTROL]}” as {effective[CONTROL]:,.0f}"
    )
    influential, lone = _influential(case)
    poor = stranded > limits["warn"]
    if poor:
        sentence = (
            f"{percent(stranded)} of the {cases} asked about have almost no similar rows that differ in “{name}”."
        )
        advice = (
            f"Their part of the answer is extrapolated. Once weighted, {worth}. Ask about rows that can be compared."
        )
    elif thin:
        sentence = f"A few rows carry most of the weight: {worth}."
        advice = "The interval is rough with so few. Ask about rows that can be compared."
    elif lone:
        sentence, advice = lone, _LONE_ADVICE
    else:
        sentence = f"{_most(1 - stranded)} {cases} asked about could have had either value of “{name}”."
        even = (effective.round() == counts.round()).all()
        advice = "Every row counts in full." if even else f"Once weighted, {worth}."
        if sample.population == "overlap":
            advice += " Rows near 0% or 100% in the chart count for almost nothing in this question."
    edges = np.linspace(0, 1, 41)
    shares = {
        f"{name} = {sample.arms[arm]}": _binned(case.propensity[arms[arm], TREATED], edges, sizes[arms[arm]])
        for arm in (TREATED, CONTROL)
    }
    return Evidence(
        graded(stranded > limits["fail"], poor or thin or bool(lone)),
        sentence,
        advice,
        Histograms(
            f"Chance of “{level_name(name, sample.arms[TREATED])}”, given the adjusted columns", edges, shares, True
        ),
        influential,
        narrower(case, by_arm) if poor or thin else (),
        {"stranded": stranded, "effective_control": effective[CONTROL], "effective_treated": effective[TREATED]},
    )


def _for_dose(case: Case) -> Evidence:
    sample, name = case.sample, case.sample.question.treatment
    centred = sample.treatment - sample.treatment.mean()
    if case.is_flexible:
        left = residuals(case.whole, case.fits())[0][case.used]
    else:
        left = fit_linear(sample.design(), sample.treatment, sample.weights).residuals
    free = min(float(left.var() / centred.var()), 1.0)
    influential, lone = _influential(case)
    sentence = f"Among rows that are otherwise alike, {percent(free)} of the variation in “{name}” remains."
    advice = "The effect is learnt from that part."
    if free < FREE["warn"]:
        advice = "Larger changes are extrapolated. Check whether an adjusted column only restates the treatment."
    elif lone:
        sentence, advice = lone, _LONE_ADVICE
    reach = float(np.quantile(np.abs(centred), 0.995)) or float(np.abs(centred).max())
    edges = np.linspace(-reach, reach, 42)
    shares = {"Among alike rows": _binned(left, edges), "Among all rows": _binned(centred, edges)}
    status = graded(free < FREE["fail"], free < FREE["warn"] or bool(lone))
    picture = Histograms(f"“{name}”, less its expected value", edges, shares)
    return Evidence(status, sentence, advice, picture, influential, figures={"free_variation": free})


_LONE_ADVICE = "The answer leans on that one row. Check it for a mistake in the data."


def _influential(case: Case) -> tuple[pd.DataFrame | None, str]:
    """The rows that pull hardest on the estimate, and a sentence if the first of them pulls too hard."""
    sample, quantity = case.sample, case.estimate.quantity
    if quantity is None:
        return None, ""
    dfbeta = quantity.influence / len(sample)
    top = pd.Series(np.abs(dfbeta)).nlargest(5).index.to_numpy()
    given = [number(dose) if sample.is_dose else sample.arms[int(dose)] for dose in sample.treatment[top]]
    table = pd.DataFrame(
        {
            "Most influential row, counted from 0": sample.rows[top],
            "Treatment": given,
            "Outcome": [number(value) for value in sample.outcome[top]],
            "Moves the effect by": [case.shown(pull) for pull in dfbeta[top]],
        }
    )
    if not case.question.has(Need.PLAIN_MEAN):  # The sample then holds a stand-in, not a value from the file.
        table = table.drop(columns="Outcome")
    hard = abs(dfbeta[top[0]]) > MOST_PULL * np.linalg.norm(dfbeta) and len(sample) >= MANY_ROWS
    sentence = f"Row {sample.rows[top[0]]:,} alone moves the effect by about {case.shown(dfbeta[top[0]])}."
    return table, sentence if hard and dfbeta[top[0]] ** 2 > 1e-18 * sample.outcome.var() else ""


def narrower(case: Case, stranded: dict[int, float]) -> tuple[Remedy, ...]:
    if case.sample.population == "overlap":
        return ()
    populations = {"overlap": "rows that could go either way"}
    lacking = [arm for arm, share in stranded.items() if share > TOLERATED / 2]
    if case.sample.population == "all" and len(lacking) == 1:
        own = {"treated": "those who got it"} if lacking == [TREATED] else {"untreated": "those who did not get it"}
        populations = own | populations
    # Not every method can single out a population.
    method = {} if case.estimate.method in ("ipw", "standardisation", "aipw") else {"estimate": {"method": "auto"}}
    return tuple(
        Remedy(f"Ask about {whom}", {"question": {"population": population}, **method})
        for population, whom in populations.items()
    )


def _kish_size(weights: Floats, sizes: Floats) -> float:
    """Kish's effective sample size."""
    return float(weights.sum() ** 2 / (weights @ (weights / sizes)))


def _binned(values: Floats, edges: Floats, sizes: Floats | None = None) -> Floats:
    counts = np.histogram(np.clip(values, edges[0], edges[-1]), len(edges) - 1, (edges[0], edges[-1]), weights=sizes)[0]
    return counts / counts.sum()


def _most(share: float) -> str:
    return "All the" if share == 1 else f"{percent(share).capitalize()} of the"


CHECK = Check(
    "overlap",
    "Comparable rows",
    "Kinds of row that nearly always, or nearly never, get the treatment, and answers that hang on a few rows.",
    run,
    needs_adjusting,
    needs=(Need.DIFFERENCE,),
    misses="Differences in anything that was not measured.",
    quick=True,
)
