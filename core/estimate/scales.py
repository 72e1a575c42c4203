"""One effect as a ratio (Fieller, 1954), a total, a number needed to treat and a minimum detectable effect."""

import math

from core.estimate.inference import Interval, fieller_interval
from core.estimate.method import Finding, contrast_of
from core.estimate.population import membership
from core.estimate.result import Scales
from core.estimate.sample import Sample
from core.question.variant import Need

# The normal quantile for 80% power.
POWER = 0.8416


def scales_of(sample: Sample, finding: Finding) -> Scales:
    binary, effect, means = sample.reported_kind == "binary", finding.interval, finding.means
    ratio = odds_ratio = relative = None
    if means and finding.own_interval:
        relative = fieller_interval(contrast_of(means), means[0], effect, own=True)
        ratio = relative and relative.plus(1, least=0.0)
    elif means and contrast_of(means).unseen:
        relative = fieller_interval(contrast_of(means), means[0], effect)
        if relative and (binary or sample.outcome.min() >= 0):
            ratio = relative.plus(1, least=0.0)
            relative = ratio.plus(-1)
            spared = fieller_interval(-contrast_of(means), 1 - means[0], effect.times(-1))
            odds_ratio = ratio.over(spared.plus(1)) if spared and spared.low > -1 else None
    elif means and min(means[0].value, means[1].value) > 0 and (binary or sample.outcome.min() >= 0):
        control, treated = means[:2]
        ratio = (treated.log() - control.log()).interval().exp()
        relative = ratio.plus(-1)
        if binary and max(control.value, treated.value) < 1:
            odds_ratio = ((treated / (1 - treated)).log() - (control / (1 - control)).log()).interval().exp()
    elif means and means[0].interval().low > 0:
        relative = (means[1] / means[0] - 1).interval()
    return Scales(
        risk_ratio=ratio if binary else None,
        odds_ratio=odds_ratio if binary else None,
        number_needed=effect.reciprocal() if binary and effect.value and not sample.is_dose else None,
        relative=relative,
        total=_total(sample, effect),
        detectable=detectable(effect),
        rate_ratio=None if sample.sizes is None else ratio,
    )


def in_percent(effect: Interval, to_natural_log: float) -> Interval:
    """From an effect on a logarithm to the relative change in the geometric mean."""
    return effect.times(to_natural_log).exp().plus(-1)


def detectable(effect: Interval) -> float | None:
    reach = (effect.high - effect.low) / 2
    return reach + POWER * effect.se if 0 < reach + effect.se < math.inf else None


def _total(sample: Sample, effect: Interval) -> Interval | None:
    # Neither the overlap population nor an instrument's compliers are rows that can be counted.
    if sample.population == "overlap" or (sample.estimand.strategy == "instrument"):
        return None
    if not sample.question.has(Need.ROW_OUTCOME):
        return None
    return effect.times(float(sample.weights @ membership(sample)) * sample.weight_unit)
