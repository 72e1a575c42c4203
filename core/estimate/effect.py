"""Runs a method on a sample, and derives from its finding everything that all methods share."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from core.base.refusal import Refusal
from core.base.work import Work
from core.estimate.build import cluster_notices
from core.estimate.factorial import contrasts, crossed
from core.estimate.few_events import with_unseen
from core.estimate.inference import Interval, Quantity, simultaneous
from core.estimate.kinds.alongside import is_repeatable
from core.estimate.kinds.kind import Views
from core.estimate.kinds.table import kind_of
from core.estimate.method import Context, Finding
from core.estimate.methods import auto
from core.estimate.nuisance import NuisanceFits, fit_nuisances
from core.estimate.overlap import overlap_notice, overlap_population
from core.estimate.population import logistic_propensity
from core.estimate.result import Estimate
from core.estimate.sample import CONTROL, TREATED, Sample
from core.estimate.scales import scales_of


def resolve(sample: Sample, method: str) -> tuple[Sample, str, str]:
    """The rows that this method uses, the name of what will run, and the reason if "auto" chose it."""
    kind = kind_of(sample.question)
    asked = kind.methods[method]
    if sample.estimand.strategy == "no_effect":
        return sample, *auto.choice(sample)
    kind.methods.choose(method, sample)
    name, reason = kind.choose(sample, method)
    keeps_gaps = sample.estimand.strategy == "backdoor" or name == "flexible_iv"
    if name == "difference" or (asked.name == "auto" and keeps_gaps):
        return sample, name, reason
    return sample.complete(), kind.methods.choose(name, sample).name, reason


def find(
    sample: Sample, method: str, seed: int = 0, work: Work | None = None, fits: Callable[[], NuisanceFits] | None = None
) -> Finding:
    """The method's own finding and nothing more, for checks that repeat it on variants of a sample."""
    used, name, _ = resolve(sample, method)
    return _run(used, name, _context(used, seed, work, fits if used is sample else None))


def estimate_effect(
    sample: Sample,
    method: str = "auto",
    seed: int = 0,
    work: Work | None = None,
    fits: Callable[[], NuisanceFits] | None = None,
    *,
    brief: bool = False,
) -> Estimate:
    """`fits` gives the models already fitted to this sample, if any. `brief` skips the views that need more models."""
    used, name, reason = resolve(sample, method)
    kind, context = kind_of(used.question), _context(used, seed, work, fits if used is sample else None)
    finding = _run(used, name, context)
    interval = finding.interval
    if not math.isfinite(interval.value):
        remedy = "Try the automatic method, or adjust for fewer columns."
        raise Refusal(f"The method “{name}” found no answer in these rows.", remedy)
    propensity = finding.propensity
    if propensity is None and _adjusts(used, name):
        propensity = logistic_propensity(used, rough=True)
    poor_overlap = None if propensity is None else overlap_notice(used, propensity)
    described = propensity is not None and (poor_overlap or used.population == "overlap")
    others = simultaneous([mean - finding.means[0] for mean in finding.means[1:]]) if len(finding.means) > 2 else []
    views = Views() if brief else kind.views(used, finding, name, context)
    paired = {} if brief else _with_second(used, method, seed)
    return Estimate(
        method=name,
        title="No effect, by the graph" if name == auto.NO_EFFECT else kind.methods[name].title,
        reason=reason,
        library=finding.library,
        population=used.population,
        arms=used.arms,
        doses=used.doses,
        outcome_kind=used.reported_kind,
        outcome_level=used.outcome_level,
        interval=_as_change(used, interval),
        naive=with_unseen(kind.naive(used), used, kind.seen(used)).interval,
        means=tuple(_as_level(used, mean.interval()) for mean in finding.means),
        scales=scales_of(used, finding),
        against_control={arm: _as_change(used, gap) for arm, gap in zip(used.arms[1:], others, strict=False)},
        curve=finding.curve() if finding.curve else None,
        overlap_population=overlap_population(used, propensity) if described and propensity is not None else None,
        figures=replace(finding, figures={**finding.figures, **views.figures, **paired}).reported_figures,
        details=finding.details,
        notices=(
            *used.notices,
            *cluster_notices(used),
            *filter(None, [poor_overlap]),
            *finding.notices,
            *views.notices,
        ),
        rows=used.rows,
        quantity=finding.effect if isinstance(finding.effect, Quantity) else None,
        propensity=propensity,
        row_weights=finding.row_weights,
        left_out=used.left_out,
        adjusted=() if name in ("difference", auto.NO_EFFECT) else (*used.question.measure.within, *used.covariates),
        survival=views.survival,
        residuals=finding.residuals,
        linearised=finding.linearised,
        within=used.question.measure.within,
        cluster=used.question.cluster,
        traits=() if name == auto.NO_EFFECT else kind.methods[name].traits,
        attrition=sample.attrition.bounds(TREATED, CONTROL) if sample.attrition else None,
    )


def _with_second(sample: Sample, method: str, seed: int) -> dict[str, Quantity]:
    """A method that gives no mean for each of several arms leaves this part to the default."""
    if (name := sample.question.second_treatment) is None:
        return {}
    return contrasts(find(crossed(sample, sample.covariates[name]), method if is_repeatable(method) else "auto", seed))


def _as_level(sample: Sample, mean: Interval) -> Interval:
    """For one more unit of a dose, the means are only two points on a line."""
    return mean.within(0, 1) if sample.reported_kind == "binary" and (sample.arms or sample.doses) else mean


def _as_change(sample: Sample, effect: Interval) -> Interval:
    """An unbounded interval, or an estimate that is itself out of range, says that something is wrong, and stays."""
    is_sound = abs(effect.value) <= 1 and math.isfinite(effect.high - effect.low)
    return effect.within(-1, 1) if sample.reported_kind == "binary" and sample.arms and is_sound else effect


def _context(sample: Sample, seed: int, work: Work | None, fits: Callable[[], NuisanceFits] | None) -> Context:
    return Context(seed, work or Work(), cache(fits or (lambda: fit_nuisances(sample, seed, work))))


def _run(sample: Sample, name: str, context: Context) -> Finding:
    if name == auto.NO_EFFECT:
        return Finding(Interval(0.0, 0.0, 0.0, 0.0))
    kind = kind_of(sample.question)
    return with_unseen(kind.methods[name].run(sample, context), sample, kind.seen(sample))


def _adjusts(sample: Sample, name: str) -> bool:
    """Whether overlap matters to this answer, though the method made no propensities."""
    observed = sample.estimand.strategy == "backdoor" and not sample.estimand.randomised
    return observed and not sample.is_dose and sample.covariates.shape[1] > 0 and name not in ("difference", "iv")
