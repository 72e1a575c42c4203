"""From what a design's method found to the estimate that every page reads."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from core.base.notice import Notice
from core.base.words import counted, listed
from core.base.work import Work
from core.designs.course import FEW, Found
from core.designs.discontinuity import binned
from core.designs.layout import Cutoff, Layout, Panel
from core.designs.methods import DESIGNS, resolve
from core.estimate.compare import Compared, each_method
from core.estimate.inference import Interval
from core.estimate.options import CompareOptions
from core.estimate.result import Design, Estimate, Scales
from core.estimate.scales import detectable


def find(layout: Layout, method: str, work: Work) -> Found:
    return DESIGNS[resolve(layout, method)[0]].run(layout, work)


def estimate_of(layout: Layout, method: str, found: Found) -> Estimate:
    about, (name, reason) = layout.about, resolve(layout, method)
    adjusts = name in ("did", "two_groups") or (isinstance(layout, Panel) and len(layout.units) == 1)
    return Estimate(
        method=name,
        title=DESIGNS[name].title,
        reason=reason,
        library=None,
        population="treated" if isinstance(layout, Panel) else "all",
        arms=about.arms,
        doses=None,
        outcome_kind="number" if about.outcome_level is None else "binary",
        outcome_level=about.outcome_level,
        interval=found.effect,
        naive=_naive(layout),
        means=(),
        scales=_scales(layout, found),
        against_control={},
        curve=None,
        overlap_population=None,
        figures=found.figures,
        details=found.details,
        notices=(*about.notices, *found.notices, *_notices(layout, name, adjusts)),
        rows=about.rows,
        quantity=None,
        propensity=None,
        row_weights=None,
        left_out=about.left_out,
        adjusted=about.question.design_covariates if adjusts else (),
        design=_design(layout, found),
    )


def compare_designs(layout: Layout, options: CompareOptions, work: Work) -> tuple[Compared, ...]:
    names = options.methods or [method.name for method in DESIGNS.applicable(layout) if method.name != "auto"]
    methods = [DESIGNS.choose(name, layout) for name in names]
    return each_method(methods, lambda method, part: method.run(layout, part).effect, work)


def _naive(layout: Layout) -> Interval:
    """Treated rows less untreated rows."""
    on, seen = layout.on if isinstance(layout, Panel) else layout.treatment == 1, ~np.isnan(layout.outcome)
    treated, others = layout.outcome[on & seen], layout.outcome[~on & seen]
    if isinstance(layout, Panel) and (members := layout.members):
        on = on[members.group, members.period]
        treated, others = members.outcome[on], members.outcome[~on]
    se = np.sqrt(treated.var() / len(treated) + others.var() / len(others))
    return Interval.around(treated.mean() - others.mean(), se)


def _scales(layout: Layout, found: Found) -> Scales:
    relative = total = None
    if isinstance(layout, Panel) and found.course:
        total = found.effect.times(float(found.course.treated_cells.sum()))
        actual = found.course.actual
        if np.nanmin(layout.outcome) >= 0 and actual > max(found.effect.high, 0):
            it = found.effect
            value, low, high = (effect / (actual - effect) for effect in (it.value, it.low, it.high))
            relative = Interval(value, it.se * actual / (actual - it.value) ** 2, low, high, it.p_value)
    return Scales(None, None, None, relative, total, detectable(found.effect))


def _design(layout: Layout, found: Found) -> Design:
    if isinstance(layout, Cutoff):
        width = found.figures["bandwidth"]
        assert not isinstance(width, Interval)
        return Design(found.basis, bins=binned(layout, width))
    assert found.course
    by_period = pd.concat([found.course.table(), found.series], axis=1)
    return Design(found.basis, tuple(layout.units[layout.treated].tolist()), by_period)


def _notices(layout: Layout, name: str, adjusts: bool) -> Iterator[Notice]:
    asked = layout.about.question
    if isinstance(layout, Panel) and asked.design_covariates and not adjusts:
        yield Notice(
            "unused",
            f"This method does not adjust for {listed(asked.design_covariates)}. "
            'Difference in differences (method = "did") does.',
        )
    if isinstance(layout, Panel) and name not in ("interrupted_series", "two_groups") and layout.treated_count < FEW:
        text = (
            f"With {counted(layout.treated_count, 'treated unit')}, the interval rests on placebos: untreated units "
            "analysed as if treated. It assumes that chance moves both kinds alike, allowing for their earlier noise."
        )
        yield Notice("few_clusters", text, False)
    if asked.spillover:
        text = (
            "You said that the treatment may reach the untreated too. The answer is then only the gap between the two"
        )
        yield Notice("spillover", f"{text}, not the whole effect. Filter out the untreated who are most exposed.")
    if asked.other_changes:
        text = "You said that something else changed at the same point. The answer is the effect of both together"
        yield Notice("other_changes", f"{text}. Only a comparison group that also had the other change can part them.")
