"""From what a design's method found to the estimate that every page reads."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.base.arrays import Flags, Floats
from core.base.notice import Notice
from core.base.words import counted, listed
from core.base.work import Work
from core.designs.layout import Cutoff, Layout, Panel, Records, Rows, records_of
from core.designs.methods import DESIGNS, adjusted, resolve
from core.estimate.inference import Interval, Quantity, fieller_interval, from_errors
from core.estimate.kinds.table import kind_of
from core.estimate.method import Finding
from core.estimate.recode import doses_of
from core.estimate.result import Estimate, Scales
from core.estimate.scales import detectable
from core.numerics.linear import fit_linear, with_intercept
from core.question.variant import Need


def find(layout: Layout, method: str, work: Work) -> Finding:
    return DESIGNS[resolve(layout, method)[0]].run(layout, work)


def estimate_of(layout: Layout, method: str, finding: Finding) -> Estimate:
    about, (name, reason) = layout.about, resolve(layout, method)
    naive, figures, design = _naive(layout), finding.reported_figures, finding.design
    if design and not isinstance(layout, Cutoff):
        about = records_of(layout).about if name in ("twfe", "imputation") else about
        about = _without_units(about, records_of(layout), design.incomplete) if design.incomplete else about
        design = replace(design, whom=_whom(layout, name, design.treated_units))
    if isinstance(layout, Cutoff) and (sample := layout.restated):
        kind = kind_of(layout.question)
        naive, figures = kind.naive(sample).interval, figures | kind.described(sample)
    return Estimate(
        method=name,
        title=DESIGNS[name].title,
        reason=reason,
        library=None,
        population="all" if isinstance(layout, Cutoff) else "treated",
        arms=about.arms,
        doses=None if about.arms else doses_of(layout.question),
        outcome_kind="binary" if about.outcome_level or layout.question.measure.is_risk else "number",
        outcome_level=about.outcome_level,
        interval=finding.interval,
        naive=naive,
        means=(),
        scales=_scales(layout, finding),
        against_control={},
        curve=None,
        overlap_population=None,
        figures=figures,
        details=finding.details,
        notices=(*about.notices, *finding.notices, *_notices(layout, name)),
        rows=about.rows,
        quantity=None,
        propensity=None,
        row_weights=None,
        left_out=about.left_out,
        adjusted=tuple(it for it in adjusted(layout, name) if not (design and it in design.unused)),
        design=design,
    )


def _without_units(about: Rows, records: Records, units: tuple[str, ...]) -> Rows:
    theirs = np.isin(about.rows, records.about.rows[np.isin(records.units, units)[records.unit]])
    left_out = {**about.left_out, "a unit that lacks periods": int(theirs.sum())}
    return replace(about, rows=about.rows[~theirs], left_out=left_out)


def _whom(layout: Panel | Records, method: str, units: tuple[str, ...]) -> str | None:
    """Whom and when the answer speaks for, unless the treatment stays on."""
    records = layout if isinstance(layout, Records) else layout.records
    if records is None or (records.stays_on and not records.cooling_off):
        return None
    if records.is_dose:
        return f"on average where it changed{', in the period of the change' * (method == 'switchers')}"
    who = listed(units) if len(units) <= 2 else f"the {len(units):,} units that got it"
    after = f" and for {counted(records.cooling_off, 'period')} after" if records.cooling_off else ""
    return f"on average{f' for {who},' * (len(records.units) > 1)} per period while it ran{after}"


def _naive(layout: Layout) -> Interval:
    """Treated rows less untreated rows. For a dose, the slope over all rows."""
    totals: Floats
    if isinstance(layout, Records):
        centred = layout.treatment - np.average(layout.treatment, weights=layout.weights)
        loadings = layout.weights * centred / (layout.weights @ centred**2)
        left = fit_linear(with_intercept(centred), layout.rates, layout.weights).residuals
        return from_errors(float(loadings @ layout.rates), loadings * left, math.inf).interval().times(layout.contrast)
    if isinstance(layout, Cutoff):
        on, totals, weights = layout.treatment == 1, layout.outcome, layout.weights
    elif rows := layout.members:
        on, totals, weights = layout.on[rows.group, rows.period], rows.outcome, rows.weights
    else:
        on, totals, weights = layout.on, layout.denominators * np.nan_to_num(layout.outcome), layout.denominators

    def level(own: Flags) -> Quantity:
        value = totals[own].sum() / weights[own].sum()
        return from_errors(value, (own * (totals - value * weights)).ravel() / weights[own].sum(), math.inf)

    return (level(on) - level(~on)).interval()


def _scales(layout: Layout, finding: Finding) -> Scales:
    effect, relative, total = finding.interval, None, None
    if finding.design and finding.design.treated_weight:
        total, (control, treated) = effect.times(finding.design.treated_weight), finding.means
        relative = (
            fieller_interval(treated - control, control, effect)
            if np.nanmin(layout.outcome) >= 0 < treated.value
            else None
        )
    ratio = relative.plus(1, least=0.0) if relative and not layout.question.has(Need.ROW_CASE) else None
    return Scales(None, None, None, relative, total, detectable(effect), ratio)


def _notices(layout: Layout, name: str) -> Iterator[Notice]:
    asked = layout.question
    if not isinstance(layout, Cutoff) and asked.assignment.covariates and not adjusted(layout, name):
        other = (
            'Difference in differences (method = "did") does.'
            if isinstance(layout, Panel)
            else 'Two-way fixed effects (method = "twfe") do.'
        )
        yield Notice("unused", f"This method does not adjust for {listed(asked.assignment.covariates)}. {other}")
    if (
        isinstance(layout, Panel)
        and name not in ("forecast", "interrupted_series", "two_groups")
        and layout.has_few_treated
    ):
        count = len(np.unique(layout.clusters[layout.treated]))
        treated = counted(count, "treated unit") + " of unequal size" * (count > layout.treated_count)
        text = (
            f"With {treated}, the interval rests on placebos: untreated units "
            "analysed as if treated. It assumes that chance moves both kinds alike, allowing for their earlier noise."
        )
        yield Notice("few_clusters", text, False)
