"""NOTEARS (Zheng et al., 2018) and GOLEM (Ng et al., 2020): a weighted graph by continuous optimisation."""

from collections.abc import Callable
from functools import partial

import networkx as nx
import numpy as np
from scipy.linalg import expm
from scipy.optimize import Bounds, minimize

from core.base.arrays import Flags, Floats
from core.base.notice import Notice
from core.base.words import counted
from core.base.work import Work
from core.discover.case import SearchCase
from core.discover.found import Found, MarkedEdge
from core.discover.named.assumptions import curve_notices, two_valued_notices
from core.discover.obey import obeying

# Weights are [cause, effect]. A loss gives its value and its gradient.
Loss = Callable[[Floats], tuple[float, Floats]]
Fit = Callable[[Floats, Flags, Work], Floats]

THRESHOLD = 0.3


def notears(case: SearchCase, work: Work) -> Found:
    return _found(case, notears_weights, work)


def golem(case: SearchCase, work: Work) -> Found:
    return _found(case, golem_weights, work)


def notears_weights(covariances: Floats, allowed: Flags, work: Work) -> Floats:
    def loss(weights: Floats, multiplier: float, rho: float) -> tuple[float, Floats]:
        rest = np.eye(len(weights)) - weights
        pull = covariances @ rest
        h, slope = _acyclicity(weights)
        value = 0.5 * np.sum(rest * pull) + multiplier * h + 0.5 * rho * h**2
        return value, (multiplier + rho * h) * slope - pull

    weights, multiplier, rho, h = np.zeros_like(covariances), 0.0, 1.0, np.inf
    while h > 1e-8 and rho < 1e16:
        work.report(np.log10(rho) / 16)
        trial = _minimised(partial(loss, multiplier=multiplier, rho=rho), 0.1, weights, allowed)
        if (left := _acyclicity(trial)[0]) > h / 4:
            rho *= 10
        else:
            weights, h, multiplier = trial, left, multiplier + rho * left
    return weights


def golem_weights(covariances: Floats, allowed: Flags, work: Work) -> Floats:
    """The fit for equal noise variances starts the fit for unequal ones."""

    def loss(weights: Floats, equal: bool) -> tuple[float, Floats]:
        rest = np.eye(len(weights)) - weights
        pull = covariances @ rest
        variances = np.sum(rest * pull, axis=0)
        variances = np.full(len(weights), variances.mean()) if equal else variances
        h, slope = _acyclicity(weights)
        value = 0.5 * np.log(variances).sum() - max(np.linalg.slogdet(rest)[1], -50) + 5 * h
        return value, np.linalg.pinv(rest).T - pull / variances + 5 * slope

    start = _minimised(partial(loss, equal=True), 0.02, np.zeros_like(covariances), allowed)
    work.report(0.5)
    return _minimised(partial(loss, equal=False), 0.002, start, allowed)


def _acyclicity(weights: Floats) -> tuple[float, Floats]:
    """Zero exactly when the weights have no cycle."""
    walks = expm(weights * weights)
    return np.trace(walks) - len(weights), 2 * walks.T * weights


def _minimised(loss: Loss, sparsity: float, start: Floats, allowed: Flags) -> Floats:
    """Each weight is the difference of two that are not negative, which makes the L1 penalty smooth."""

    def joined(parts: Floats) -> Floats:
        return (parts[: start.size] - parts[start.size :]).reshape(start.shape)

    def objective(parts: Floats) -> tuple[float, Floats]:
        value, gradient = loss(joined(parts))
        if not np.isfinite(value):  # a trial step overflowed; the line search comes back
            return 1e300, np.zeros_like(parts)
        return value + sparsity * parts.sum(), np.concatenate([sparsity + gradient, sparsity - gradient], axis=None)

    bounds = Bounds(0, np.where(np.tile(allowed.ravel(), 2), np.inf, 0))
    first = np.concatenate([start.clip(0), (-start).clip(0)], axis=None)
    with np.errstate(all="ignore"):
        return joined(
            minimize(objective, first, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 3000})["x"]
        )


def _found(case: SearchCase, fit: Fit, work: Work) -> Found:
    columns = case.columns
    allowed = case.knowledge.allowed_matrix(columns.names)
    edges = _edges(case, fit(np.cov(columns.values, bias=True), allowed, work.part(0, 0.5)))
    standardised = _edges(case, fit(np.cov(columns.standardised().T, bias=True), allowed, work.part(0.5, 1)))
    notices = [*two_valued_notices(columns), *curve_notices(columns, edges)]
    if changed := {edge.pair for edge in set(edges) ^ set(standardised)}:
        text = (
            f"Putting the columns on one scale changes {counted(len(changed), 'link')}, so this graph depends on the "
            "units. Trust it only if all the columns share a unit and have about the same noise; the default method "
            "ignores units."
        )
        notices.append(Notice("depends_on_units", text))
    return Found(edges, tuple(notices))


def _edges(case: SearchCase, weights: Floats) -> tuple[MarkedEdge, ...]:
    """The weights over the threshold, strongest first, leaving out any that would close a loop."""
    names, graph, edges = case.columns.names, nx.empty_graph(len(weights), nx.DiGraph), []
    for a, b in sorted(np.argwhere(np.abs(weights) > THRESHOLD).tolist(), key=lambda ab: -abs(weights[tuple(ab)])):
        if not nx.has_path(graph, b, a):
            graph.add_edge(a, b)
            edges.append(MarkedEdge(names[a], "->", names[b]))
    return obeying(edges, case.knowledge, names)
