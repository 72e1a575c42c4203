"""ICA-LiNGAM and DirectLiNGAM (Shimizu et al., 2006, 2011) and VAR-LiNGAM (Hyvärinen et al., 2010), from lingam."""

import warnings
from collections.abc import Sequence

import lingam
import networkx as nx
import numpy as np
from lingam.utils import predict_adaptive_lasso
from sklearn.exceptions import ConvergenceWarning

from core.base.arrays import Floats
from core.base.notice import Notice
from core.base.work import Work
from core.discover.case import SearchCase
from core.discover.found import Found, Lagged, MarkedEdge, with_lagged
from core.discover.methods import lags_of
from core.discover.named import assumptions
from core.discover.obey import obeying
from core.numerics.linear import fit_linear


def direct_lingam(case: SearchCase, work: Work) -> Found:
    data = case.columns.standardised()
    return _found(case, data, _weights(case, data, _direct(case).fit(data).causal_order_))


def ica_lingam(case: SearchCase, work: Work) -> Found:
    data = case.columns.standardised()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # its usual cause, normal noise, is tested for below
        order = lingam.ICALiNGAM(random_state=case.seed).fit(data).causal_order_
    return _found(case, data, _weights(case, data, order))


def var_lingam(case: SearchCase, work: Work) -> Found:
    names, lags, series = case.columns.names, lags_of(case.options), case.columns.standardised()
    order = lingam.VARLiNGAM(lags, criterion=None, prune=False, lingam_model=_direct(case)).fit(series).causal_order_
    # The present, then the rows one step back, and so on.
    data = np.hstack([series[lags - lag : len(series) - lag] for lag in range(lags + 1)])
    weights = _weights(case, data, order)
    lagged = tuple(
        Lagged(names[cause % len(names)], names[effect], int(cause) // len(names), float(weights[cause, effect]))
        for cause, effect in zip(*np.nonzero(weights), strict=True)
        if cause >= len(names)
    )
    found = _found(case, data, weights)
    return Found(with_lagged(found.edges, lagged), (*found.notices, *_drift_notices(data, len(names))), lagged)


def _direct(case: SearchCase) -> lingam.DirectLiNGAM:
    """The library's knowledge is [to, from] and about paths, so it can be told only what comes first."""
    before = case.knowledge.before_matrix(case.columns.names)
    return lingam.DirectLiNGAM(prior_knowledge=np.where(before, 0, -1) if before.any() else None)


def _weights(case: SearchCase, data: Floats, order: Sequence[int]) -> Floats:
    """[cause, effect], by the library's own pruning, among the causes that the order and the analyst allow."""
    names, count = case.columns.names, len(order)
    before = nx.from_numpy_array(case.knowledge.before_matrix(names), create_using=nx.DiGraph)
    order = list(nx.lexicographical_topological_sort(before, key=list(order).index))
    allowed = case.knowledge.allowed_matrix(names) | np.eye(count, dtype=bool)
    weights = np.zeros((data.shape[1], count))
    for place, effect in enumerate(order):
        candidates = [*order[:place], *range(count, data.shape[1])]
        if causes := [cause for cause in candidates if allowed[cause % count, effect]]:
            weights[causes, effect] = predict_adaptive_lasso(data, causes, effect)
    return weights


def _found(case: SearchCase, data: Floats, weights: Floats) -> Found:
    columns, names = case.columns, case.columns.names
    noises = data[:, : len(names)] - data @ weights
    normal = assumptions.look_normal(noises)
    # One normal noise does no harm; it takes two to hide a direction.
    edges = [
        MarkedEdge.of(names[a], "--" if normal[a] and normal[b] else "->", names[b])
        for a, b in zip(*np.nonzero(weights[: len(names)]), strict=True)
    ]
    notices = assumptions.two_valued_notices(columns)
    if open_edges := [edge for edge in edges if edge.mark == "--"]:
        ends = sorted({name for edge in open_edges for name in edge.pair})
        notices.append(assumptions.normal_noise_notice(ends, len(open_edges)))
    notices += assumptions.curve_notices(columns, edges) + assumptions.dependent_noise_notices(noises, names)
    return Found(obeying(edges, case.knowledge, names), tuple(notices))


def _drift_notices(data: Floats, count: int) -> list[Notice]:
    companion = np.eye(data.shape[1] - count, k=-count)
    companion[:count] = fit_linear(data[:, count:], data[:, :count]).coefficients.T
    memory = np.abs(np.linalg.eigvals(companion)).max()
    if memory < 1 - min(15 / len(data), 0.1):
        return []
    text = (
        f"The series drift: {min(memory, 1):.0%} of a shock is still there a step later. Drifting series look linked "
        "when they are not. Search their changes from row to row instead."
    )
    return [Notice("drifting", text)]
