"""Every estimator, in the order that the picker lists them."""

from core.base.methods import MethodTable
from core.estimate.methods import (
    aipw,
    auto,
    difference,
    dml,
    flexible_iv,
    formula,
    frontdoor,
    ipw,
    iv,
    matching,
    mediation,
    propensity_matching,
    propensity_strata,
    regression,
    standardisation,
    stratification,
    tmle,
)

METHODS = MethodTable(
    "method",
    auto.METHOD,
    difference.METHOD,
    stratification.METHOD,
    regression.METHOD,
    standardisation.METHOD,
    ipw.METHOD,
    matching.METHOD,
    propensity_matching.METHOD,
    propensity_strata.METHOD,
    aipw.METHOD,
    tmle.METHOD,
    dml.METHOD,
    iv.METHOD,
    flexible_iv.METHOD,
    frontdoor.METHOD,
    formula.FORMULA,
    mediation.METHOD,
)
