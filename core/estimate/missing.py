"""Lost outcomes: weights by the response propensity. The choice of its model is ours; `benchmarks.awkward` holds it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Flags, Floats
from core.base.notice import Notice
from core.base.numbers import percent
from core.base.words import counted
from core.estimate.sample import CONTROL, TREATED, Sample
from core.learn.encoding import Features, encode
from core.learn.folds import make_folds
from core.learn.predict import held_out
from core.numerics.glm import fit_logistic
from core.numerics.linear import with_intercept

# As a share of the mean propensity, so that no row counts more than twenty times as much as is typical.
LEAST_PROPENSITY = 0.05
MOST_INTERACTIONS = 100
# Fewer lost outcomes than this number show no curve, and fewer than this share move too little to pay for the search.
FEWEST_FOR_CURVES, LEAST_LOST = 20, 0.005
LEARN_ROWS = 20_000


def gaps_notice(with_lost: Sample, left_out: Mapping[str, int], rows: int) -> Iterator[Notice]:
    """`with_lost` still holds the rows whose outcome is NaN."""
    if left_out:
        reasons = "; ".join(f"{count:,} with {reason}" for reason, count in left_out.items())
        opening = f"Left out: {sum(left_out.values()):,} of {counted(rows, 'row')} ({reasons})."
        usual = "If they differ from the rest in ways that the data do not show, so may the effect."
        yield Notice("missing", f"{opening} {_imbalance(with_lost) or usual}")


def response_weights(with_lost: Sample) -> Floats | None:
    """For the rows with an outcome, one over their response propensity. None if that looks the same for all."""
    seen = ~np.isnan(with_lost.outcome)
    if seen.all() or with_lost.covariates.shape[1] == 0:
        return None
    features = encode(with_lost.covariates)
    given = _given(with_lost)
    additive = with_intercept(given, features.values)
    crossed = given.T[: MOST_INTERACTIONS // max(features.values.shape[1], 1)]
    interacted = np.column_stack([additive, *(features.values * column[:, None] for column in crossed)])
    model = constant = _ResponseModel.fit(with_lost, additive[:, :1])
    for design in (with_intercept(given), additive, interacted):
        model = model.or_larger(with_lost, design)
    if (~seen).sum() >= max(FEWEST_FOR_CURVES, LEAST_LOST * len(seen)):
        model = model.or_larger(with_lost, np.column_stack([model.design, _learnt_log_odds(with_lost, features)]))
        if model is not constant and with_lost.arms:
            model = _targeted(model, with_lost, features)
    return None if model is constant else model.inverse[seen]


@dataclass(frozen=True)
class _ResponseModel:
    """A logistic model of whose outcome is known."""

    design: Floats
    # One over each row's propensity.
    inverse: Floats
    deviance: float

    @classmethod
    def fit(cls, with_lost: Sample, design: Floats) -> "_ResponseModel":
        seen = ~np.isnan(with_lost.outcome)
        propensity = fit_logistic(design, seen.astype(int), with_lost.weights, penalty=2).probabilities(design)[:, 1]
        deviance = float(-2 * np.log(np.maximum(np.where(seen, propensity, 1 - propensity), 1e-12)).sum())
        return cls(design, 1 / np.maximum(propensity, LEAST_PROPENSITY * seen.mean()), deviance)

    def or_larger(self, with_lost: Sample, design: Floats) -> "_ResponseModel":
        """A larger model must earn its place, since needless weights only add noise."""
        from scipy.special import chdtrc

        larger = self.fit(with_lost, design)
        gain, terms = max(self.deviance - larger.deviance, 0), design.shape[1] - self.design.shape[1]
        return larger if terms > 0 and chdtrc(terms, gain) < 0.05 else self


def _learnt_log_odds(with_lost: Sample, features: Features) -> Floats:
    """Of having an outcome, by the default's held-out models, which follow curves, steps and interactions."""
    if with_lost.is_dose:
        features = replace(features, values=np.column_stack([features.values, _given(with_lost)]))
    propensity = _held_out(with_lost, features, 1.0 * ~np.isnan(with_lost.outcome), with_lost.weights)
    propensity = np.clip(propensity if with_lost.is_dose else propensity[with_lost.in_arm], 1e-3, 1 - 1e-3)
    return np.log(propensity / (1 - propensity))


def _targeted(model: _ResponseModel, with_lost: Sample, features: Features) -> _ResponseModel:
    """Refitted so that the weighted rows match all rows in their expected outcome under each arm.

    The correction then holds if either the propensity or those outcomes are learnt well (Bang and Robins, 2005).
    """
    seen = ~np.isnan(with_lost.outcome)
    # A lost row has no weight, so any value will do.
    filled = np.where(seen, with_lost.outcome, np.nanquantile(with_lost.outcome, 0.5, method="lower"))
    expected = _held_out(with_lost, features, filled, with_lost.weights * seen)
    clever = (expected - expected.mean(axis=0)) / (expected.std() or 1) * model.inverse[:, None]
    return _ResponseModel.fit(with_lost, np.column_stack([model.design, model.inverse, clever]))


def _held_out(with_lost: Sample, features: Features, target: Floats, weights: Floats) -> Floats:
    arms, clusters, seed = None if with_lost.is_dose else with_lost.arm, with_lost.clusters, with_lost.seed
    lost = np.isnan(with_lost.outcome).astype(np.intp)
    folds = make_folds(len(target), seed, lost if arms is None else lost + 2 * arms, clusters)
    return held_out(
        features, target, folds, weights, arms=arms, clusters=clusters, seed=seed, most_rows=LEARN_ROWS
    ).values


def _given(sample: Sample) -> Floats:
    treatment = sample.treatment
    given = sample.in_arm[:, 1:] if sample.arms else ((treatment - treatment.mean()) / treatment.std())[:, None]
    return given.astype(np.float32)


def _imbalance(with_lost: Sample) -> str | None:
    lost = np.isnan(with_lost.outcome).astype(float)
    if not lost.any():
        return None
    question = with_lost.question
    (one, first), (other, second) = ((words, with_lost.mean(lost, own)) for words, own in _sides(with_lost).items())
    if (first - second).interval().p_value >= 0.05:
        return None
    return (
        f"“{question.outcome}” is missing in {percent(first.value)} of rows where “{question.treatment}” is {one}, "
        f"against {percent(second.value)} where it is {other}. That can bias the comparison. "
        "The automatic method corrects as much as the adjusted columns explain; find out why those outcomes were lost."
    )


def _sides(sample: Sample) -> dict[str, Flags]:
    if not sample.is_dose:
        return {f"“{sample.arms[arm]}”": sample.treatment == arm for arm in (TREATED, CONTROL)}
    high = sample.treatment > sample.treatment.mean()
    return {"above average": high, "not": ~high}
