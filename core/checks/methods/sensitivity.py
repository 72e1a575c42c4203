"""The robustness value (Cinelli and Hazlett, 2020) and the E-value (VanderWeele and Ding, 2017)."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.base.numbers import number, percent
from core.base.work import Work
from core.checks.case import Case, needs_adjusting, needs_estimate
from core.checks.omitted_variable import Benchmark, BiasScale, e_value, linear_bias_scale, partial_r2
from core.checks.pictures import Contours
from core.checks.result import Check, Evidence, Status
from core.estimate.inference import Interval
from core.estimate.kinds.table import kind_of
from core.estimate.population import balancing_weights
from core.estimate.sample import CONTROL, TREATED
from core.estimate.scores import clipped_propensity, residuals
from core.estimate.traits import Trait
from core.learn.encoding import encode, is_text, large_categories_in
from core.numerics.splines import linear_splines
from core.question.variant import Need

# Without a benchmark, a robustness value under this is fragile.
FRAGILE = 0.05
# A column that would have to be multiplied by more than this is no real cause of both, and would only flatter.
MOST_TIMES = 100
# The benchmark is measured on at most this many rows, and not at all if the columns would explain everything.
ENOUGH_ROWS, MOST_TERMS_A_ROW = 30_000, 0.7
# From a standardised difference to the log of a risk ratio (VanderWeele, 2017).
_TO_LOG_RATIO = 0.91


@dataclass(frozen=True)
class Link:
    """The step to the outcome on which the answer stands or falls."""

    name: str
    values: Floats
    # What is held fixed besides the adjusted columns.
    held: Floats


def run(case: Case, work: Work) -> Evidence:
    case = _among_people(case)
    link = _link(case)
    bias_scale = _bias_scale(case, link)
    robustness, benchmark = bias_scale.robustness_value(), _benchmark(case, link)
    multiple = benchmark.multiple_to_erase(bias_scale) if benchmark else None
    share = (
        f"{percent(robustness)} of the remaining variation in both “{link.name}” and “{case.sample.question.measured}”"
    )
    if benchmark and multiple and (multiple < MOST_TIMES or benchmark.name == case.options.benchmark):
        sentence, notes = _against(benchmark.name, multiple), [f"One that explained {share} would do it."]
    else:
        sentence, notes = f"To erase the effect, a hidden cause would have to explain {share}.", []
    ratios = _e_values(case) if needs_adjusting(case) is None else {}
    if ratios:
        notes.append(_e_value_words(case, ratios["e_value"]))
    if case.options.benchmark not in (None, *case.sample.covariates):
        notes.append(f"“{case.options.benchmark}” is not adjusted for, so it cannot be the yardstick.")
    elif case.options.benchmark in _seen_in_part(case):
        notes.append(f"“{case.options.benchmark}” has too many values to be the yardstick.")
    status, advice = _judged(case, multiple < 1 if multiple else robustness < FRAGILE)
    clear = _clear_share(case.estimate.interval)
    if not clear and status == "pass":
        sentence, notes, advice = advice, ["The interval already includes 0.", sentence, *notes], ""
    elif not clear:
        sentence, notes = "The interval includes 0 even without a hidden cause.", [sentence, *notes]
    figures = {
        "robustness_value": robustness,
        "robustness_value_interval": bias_scale.robustness_value(clear),
        **ratios,
        "benchmark": benchmark and benchmark.name,
        "benchmark_multiple": multiple,
    }
    picture = _contours(case, link, bias_scale, benchmark)
    return Evidence(status, sentence, " ".join([*notes, advice]).strip(), picture, figures=figures)


def _among_people(case: Case) -> Case:
    """A row of totals hides most of the outcome's variation. As two halves, it has its people's mean and variance."""
    sample = case.sample
    if Trait.CELLS not in case.estimate.traits or (spread := kind_of(case.question).spread(sample)) is None:
        return case
    halves = sample.take(np.tile(np.arange(len(sample)), 2))
    halves = halves.with_outcome(np.r_[sample.outcome - spread, sample.outcome + spread])
    return replace(case, whole=halves, estimate=replace(case.estimate, rows=halves.rows))


def _judged(case: Case, fragile: bool) -> tuple[Status, str]:
    """Never a failure: the data cannot say that a hidden cause exists."""
    if case.sample.estimand.randomised and needs_adjusting(case) is None:
        return "pass", "A random treatment has no hidden causes, so this matters only if the draw was broken."
    if case.estimate.low <= 0 <= case.estimate.high:
        return "warn", "Do not rely on the sign: a hidden cause could as well be masking an effect."
    return ("warn", "Ask whether something that strong could have gone unmeasured.") if fragile else ("pass", "")


def _e_value_words(case: Case, ratio: float) -> str:
    times, outcome = f"{number(ratio, 1)} times", f"“{case.sample.question.measured}”"
    event = outcome if case.estimate.outcome_kind == "binary" else f"a high {outcome}"
    return f"So could one that is {times} as common in one group and makes {event} {times} as likely (the E-value)."


def _clear_share(interval: Interval) -> float:
    """The share of the estimate that could go before its interval reached 0."""
    return abs(min(max(interval.low, 0), interval.high) / interval.value) if interval.value else 0.0


def _against(name: str, multiple: float) -> str:
    if multiple < 1:
        return f"A hidden cause only {percent(multiple)} as strong as “{name}” could erase the effect."
    if multiple < 1.05:
        return f"To erase the effect, a hidden cause would have to be about as strong as “{name}”."
    times = f"over {MOST_TIMES}" if multiple > MOST_TIMES else number(multiple, multiple)
    return f"To erase the effect, a hidden cause would have to be {times} times as strong as “{name}”."


def _link(case: Case) -> Link:
    """An instrument's answer vanishes with its link to the outcome, and a front door's with the mediator's."""
    sample, given = case.sample, case.treatment_columns
    if case.estimate.instrumented:
        return Link(sample.instruments.columns[0], _as_number(sample.instruments), given[:, :0])
    if case.estimate.method == "frontdoor":
        return Link(sample.mediators.columns[0], _as_number(sample.mediators), given)
    return Link(sample.question.treatment, given[:, 0], given[:, 1:])


def _as_number(frame: pd.DataFrame) -> Floats:
    return encode(frame).values[:, 0].astype(float)


def _bias_scale(case: Case, link: Link) -> BiasScale:
    sample, estimate = case.sample, case.estimate
    if not case.question.has(Need.FIXED_TREATMENT):
        # As in least squares, where the scale is the standard error times the root of the degrees of freedom.
        return BiasScale(estimate.effect, estimate.se * math.sqrt(sample.units.sum()))
    if case.is_flexible and needs_adjusting(case) is None:
        return BiasScale(estimate.effect, _doubly_robust_scale(case))
    adjusted = case.design if estimate.method != "difference" else case.design[:, :1]
    linear = linear_bias_scale(link.values, case.outcome, np.column_stack([link.held, adjusted]), sample.weights)
    return linear if needs_adjusting(case) else BiasScale(estimate.effect, linear.scale * abs(sample.contrast))


def _doubly_robust_scale(case: Case) -> float:
    """√(σ²ν²): the outcome's residual variance, and the mean square of the Riesz representer."""
    sample, fits = case.whole, case.fits()
    if sample.is_dose:
        linear = linear_bias_scale(*residuals(sample, fits), np.ones((len(sample), 1)), fits.weights)
        return linear.scale * abs(sample.contrast)
    weights = balancing_weights(sample, clipped_propensity(sample, fits))
    arms = (weights * (sample.treatment == arm) for arm in (CONTROL, TREATED))
    nu2 = sum(sample.mean(own**2).value / sample.mean(own).value ** 2 for own in arms)
    own = case.estimate.linearised
    left = own.residual if own else sample.outcome - fits.outcome[np.arange(len(sample)), sample.arm]
    return math.sqrt(sample.mean(left**2).value * nu2)


def _benchmark(case: Case, link: Link) -> Benchmark | None:
    """The column that the analyst named, or else the one whose like would bring the most bias."""
    sample, features = case.sample, case.features
    every = slice(None, None, len(sample) // ENOUGH_ROWS + 1)
    cause, outcome, weights = link.values[every], case.outcome[every], sample.weights[every]
    design = np.column_stack([link.held[every], case.design[every]])
    sources = [*[None] * (link.held.shape[1] + 1), *features.sources]
    if case.is_flexible:
        curves, bent = linear_splines(features.values[every])
        design, sources = np.column_stack([design, curves]), [*sources, *(features.sources[at] for at in bent)]
    if design.shape[1] > MOST_TERMS_A_ROW * len(design):
        return None
    of_cause = partial_r2(design, sources, cause, weights)
    of_outcome = partial_r2(np.column_stack([cause, design]), [None, *sources], outcome, weights)
    for name in _seen_in_part(case):
        of_cause.pop(name, None)
    if not of_cause:
        return None
    strongest = max(of_cause, key=lambda name: of_cause[name] * of_outcome[name] / (1 - of_outcome[name]))
    name = case.options.benchmark if case.options.benchmark in of_cause else strongest
    return Benchmark(name, of_cause[name], of_outcome[name])


def _seen_in_part(case: Case) -> list[str]:
    """Only a text's length, and a large category's commonest levels, are measured here. That would understate them."""
    covariates = case.sample.covariates
    large = large_categories_in(covariates)
    return [str(name) for name, it in covariates.items() if is_text(it) or (case.is_flexible and name in large)]


def _e_values(case: Case) -> dict[str, float]:
    estimate = case.estimate
    ratio = estimate.scales.risk_ratio or estimate.scales.rate_ratio
    # An arm without events has a ratio of 0, which no finite cause would explain.
    if ratio is None or ratio.value == 0:
        ratio = estimate.interval.times(_TO_LOG_RATIO / case.outcome.std()).exp()
    nearest = min(max(ratio.low, 1), ratio.high)
    return {"e_value": e_value(ratio.value), "e_value_interval": e_value(nearest)}


def _contours(case: Case, link: Link, bias_scale: BiasScale, benchmark: Benchmark | None) -> Contours:
    marks = {}
    for multiple in (1, 3) if benchmark else ():
        if benchmark and (shares := benchmark.times(multiple)) and max(shares) < 0.95:
            marks[f"{multiple}× {benchmark.name}"] = shares
    reach = np.max([(bias_scale.robustness_value() * 1.6,) * 2, (0.02, 0.02), *marks.values()], axis=0)
    r2_treatment, r2_outcome = (np.linspace(0, min(1.25 * end, 0.99), 60) for end in reach)
    bias = bias_scale.bias(r2_treatment, r2_outcome[:, None])
    remaining = 1 - bias / max(abs(bias_scale.effect), 1e-9 * bias_scale.scale, 1e-300)
    return Contours(link.name, case.sample.question.measured, r2_treatment, r2_outcome, remaining, marks)


def _obstacle(case: Case) -> str | None:
    sample, method = case.sample, case.estimate.method
    if method == "formula":
        return "The answer comes from a formula with several links, and no one figure describes them."
    if case.estimate.linearised and not case.estimate.linearised.residual.any():
        return "So many rows share one value that no small bias could move the answer, and a large one is not measured."
    route = sample.instruments if case.estimate.instrumented else sample.mediators if method == "frontdoor" else None
    if route is not None and encode(route).values.shape[1] != 1:
        return "The answer rests on several links to the outcome, and no one figure describes them."
    return needs_estimate(case)


CHECK = Check(
    "sensitivity",
    "Sensitivity to hidden causes",
    "An answer so fragile that an unmeasured cause, no stronger than a measured one, could erase it.",
    run,
    _obstacle,
    needs=(Need.DIFFERENCE,),
    misses="Whether such a cause exists. Only your knowledge of the subject can say.",
    reads=("benchmark",),
)
