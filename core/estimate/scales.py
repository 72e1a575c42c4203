"""One effect as a ratio, a percentage, a total and a number needed to treat."""

import math

from core.estimate.inference import Interval, Quantity, covariance, fieller_interval
from core.estimate.method import Finding, contrast_of
from core.estimate.population import membership
from core.estimate.result import Scales
from core.estimate.sample import Sample

# The normal quantile for 80% power.
POWER = 0.8416


def scales_of(sample: Sample, finding: Finding) -> Scales:
    binary, effect, means = sample.reported_kind == "binary", finding.interval, finding.means
    ratio = odds_ratio = relative = None
    if means and finding.own_interval:
        relative = _relative_by_own(effect, contrast_of(means), means[0])
        ratio = relative and relative.plus(1, least=0.0)
    elif means and contrast_of(means).unseen:
        relative = fieller_interval(contrast_of(means), means[0], effect)
        if relative and (binary or sample.outcome.min() >= 0):
            ratio = relative.plus(1, least=0.0)
            relative = ratio.plus(-1)
            odds_ratio = _odds_ratio(ratio, fieller_interval(-contrast_of(means), 1 - means[0], effect.times(-1)))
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
        number_needed=_number_needed(effect) if binary and effect.value and not sample.is_dose else None,
        relative=relative,
        total=_total(sample, effect),
        detectable=detectable(effect),
    )


def _odds_ratio(risk_ratio: Interval, spared: Interval | None) -> Interval | None:
    """The ratio of the risks over that of their complements, whose relative change is `spared`."""
    if spared is None or spared.low <= -1:
        return None
    value, low, high = risk_ratio.value, risk_ratio.low, risk_ratio.high
    ends = value / (1 + spared.value), math.nan, low / (1 + spared.high), high / (1 + spared.low)
    return Interval(*ends, risk_ratio.p_value)


def _relative_by_own(effect: Interval, gap: Quantity, control: Quantity) -> Interval | None:
    """Fieller's interval, with each end built on that end of the effect's own, so that the two agree about 0."""
    base = control.interval()
    if base.low <= 0 or not math.isfinite(effect.high - effect.low):
        return None
    reach, link = base.value - base.low, covariance([gap, control])[0, 1] / (gap.se * control.se or 1)

    def end(margin: float, side: int) -> float:
        square, cross = base.value**2 - reach**2, effect.value * base.value - link * margin * reach
        return float(cross + side * math.sqrt(max(cross**2 - square * (effect.value**2 - margin**2), 0))) / square

    low, high = end(effect.value - effect.low, -1), end(effect.high - effect.value, 1)
    return Interval(effect.value / base.value, (gap / control).se, low, high, effect.p_value)


def detectable(effect: Interval) -> float | None:
    reach = (effect.high - effect.low) / 2
    return reach + POWER * effect.se if 0 < reach + effect.se < math.inf else None


def _number_needed(effect: Interval) -> Interval:
    if effect.low > 0 or effect.high < 0:
        low, high = 1 / effect.high, 1 / effect.low
    else:
        low, high = (1 / effect.high, math.inf) if effect.value > 0 else (-math.inf, 1 / effect.low)
    return Interval(1 / effect.value, effect.se / effect.value**2, low, high, effect.p_value)


def _total(sample: Sample, effect: Interval) -> Interval | None:
    # Neither the overlap population nor an instrument's compliers are rows that can be counted.
    if sample.population == "overlap" or (sample.estimand.strategy == "instrument"):
        return None
    if sample.question.kind in ("ratio", "elasticity"):
        return None
    return effect.times(float(sample.weights @ membership(sample)) * sample.weight_unit)
