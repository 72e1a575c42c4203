"""Two-way fixed effects, on the rows as they are. The tests hold it to statsmodels.

Goodman-Bacon (2021) and de Chaisemartin and D'Haultfœuille (2020) show why it misleads when effects differ.
"""

from dataclasses import replace

import numpy as np

from core.base.notice import Notice
from core.base.numbers import number
from core.base.refusal import Refusal
from core.base.words import counted
from core.base.work import Work
from core.designs.did import basis_of, event_study, trend_notices
from core.designs.layout import Panel, Records, records_of
from core.designs.switching import Contrast, finding_of
from core.estimate.inference import from_errors
from core.estimate.method import Finding
from core.numerics.groups import FixedEffects, group_sums
from core.numerics.linear import fit_linear


def twfe(layout: Panel | Records, work: Work) -> Finding:
    """One effect for all units and periods, and so no event study."""
    records = records_of(layout)
    found, scores = _regression(records)
    negative = int((found.loadings[found.measured] < -1e-12).sum())
    against = f", and give a negative weight to {counted(negative, 'treated row')}" * bool(negative)
    if isinstance(layout, Panel):
        # The group-time effects judge the same parallel trends, and have placebos where few are treated.
        study = event_study(replace(layout, covariates=layout.covariates[:, :0]), work)[0]
        guide, has_placebos, basis = study.att, layout.has_few_treated, basis_of(layout)
        notices = list(trend_notices(layout, study))
        text = (
            f"Units start at {len(layout.starts)} different times, so fixed effects compare late starters with units "
            f"already treated{against}. That misleads if the effect "
            f"changes over time. Difference in differences avoids it, and gives {number(guide.value)}."
        )
        notices += [Notice("staggered", text)] * (len(layout.starts) > 1)
    else:
        guide, has_placebos, basis = found.quantity(records), found.has_placebos(records), found.basis(records)
        text = (
            f"Fixed effects compare treated units with each other{against * (not records.is_dose)}. That misleads if "
            "the effect differs between units or over time. The automatic method avoids it."
        )
        notices = [Notice("staggered", text)]
    effect = from_errors(found.value, scores * np.sqrt(len(scores) / max(len(scores) - 1, 1)), guide.freedom())
    # Errors by cluster are far too small where few are treated.
    if has_placebos and guide.se > effect.se:
        widened = finding_of(records, replace(guide, value=found.value), found.measured, basis, notices)
        return replace(widened, figures={"published": effect.interval().times(records.contrast)})
    return finding_of(records, effect, found.measured, basis, notices)


def _regression(records: Records) -> tuple[Contrast, np.ndarray]:
    """Also each cluster's score."""
    weights, cells = records.weights, records.cells
    columns = np.column_stack([records.treatment, records.rates, records.covariates])
    columns = FixedEffects(cells).residuals(columns, weights)
    treatment, left = fit_linear(columns[:, 2:], columns[:, :2], weights).residuals.T
    if weights @ treatment**2 <= 1e-12 * (weights @ columns[:, 0] ** 2):
        cause = f"The units, the periods and the adjusted columns leave nothing of “{records.question.treatment}”."
        raise Refusal(cause, "Add units in which it changes at other times, or adjust for fewer columns.")
    loadings = weights * treatment / (weights @ treatment**2)
    value, seen = float(loadings @ left), records.denominators > 0
    left = left - value * treatment
    grids = records.sums(loadings), np.nan_to_num(records.grid(left)), (records.changes != 0) & seen, seen
    return Contrast(value, *grids), group_sums(loadings * left, records.clusters[records.unit])
