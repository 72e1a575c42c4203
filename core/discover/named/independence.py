"""PC, FCI and GES, from causal-learn, with a test or score that suits the columns."""

import io
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from itertools import count
from typing import Any

import numpy as np
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.FCI import fci as library_fci
from causallearn.search.ConstraintBased.PC import pc as library_pc
from causallearn.search.ScoreBased.GES import ges as library_ges
from causallearn.utils.cit import CIT, CIT_Base, register_ci_test
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge
from scipy.special import chdtrc

from core.base.arrays import Floats, Ints
from core.base.notice import Notice
from core.base.refusal import Refusal
from core.base.words import listed
from core.base.work import Work
from core.discover.case import SearchCase
from core.discover.classes import with_implied_arrows
from core.discover.columns import Columns
from core.discover.found import Found, Mark, MarkedEdge
from core.discover.named.assumptions import curve_notices, residuals
from core.discover.obey import obeying, obeying_with_hidden_causes

Test = Callable[[int, int, Sequence[int]], float]

MOST_TESTS = 300_000
_TAIL, _HEAD, _CIRCLE = -1, 1, 2
_MARKS: dict[tuple[int, int], Mark] = {(_TAIL, _HEAD): "->", (_CIRCLE, _HEAD): "o->", (_HEAD, _HEAD): "<->"}


def pc(case: SearchCase, work: Work) -> Found:
    # Only tiers are passed on: told that a pair is forbidden, the library skips its tests and invents colliders.
    tiers = BackgroundKnowledge()
    for number, tier in enumerate(case.knowledge.tiers):
        for place in np.flatnonzero(np.isin(case.columns.names, tier)):
            tiers.add_node_to_tier(GraphNode(f"X{place + 1}"), number)
    graph = library_pc(**_tested(case, work, "data", "indep_test"), background_knowledge=tiers).G
    return _as_class(case, edges_in(graph.graph, case.columns.names, "--"))


def fci(case: SearchCase, work: Work) -> Found:
    with redirect_stdout(io.StringIO()):  # it prints edges whatever it is told
        graph, _ = library_fci(**_tested(case, work, "dataset", "independence_test_method"))
    names = case.columns.names
    edges = obeying_with_hidden_causes(edges_in(graph.graph, names, "o-o"), case.knowledge, names)
    return Found(edges, tuple(curve_notices(case.columns, edges)))


def ges(case: SearchCase, work: Work) -> Found:
    columns = case.columns
    if columns.discrete.all():
        graph = library_ges(columns.values.T.astype(int), "local_score_BDeu")["G"]
        return _as_class(case, edges_in(graph.graph, columns.names, "--"))
    graph = library_ges(_scored(columns), "local_score_BIC")["G"]
    found = _as_class(case, edges_in(graph.graph, columns.names, "--"))
    if not (categories := columns.named(columns.levels > 2)):
        return found
    text = (
        f"GES takes one number a column, so each level of {listed(categories)} was given the score that best ties it "
        "to the rest. Links through them may be missed or added. PC and the default method use every level."
    )
    return found.noting(Notice("scored_levels", text))


def edges_in(marks: Ints, names: Sequence[str], headless: Mark) -> list[MarkedEdge]:
    """In causal-learn's matrix, [i, j] is the mark at i's end of the edge between i and j."""
    edges = []
    for i, j in zip(*np.nonzero(np.triu(marks)), strict=True):
        a, b = (i, j) if marks[j, i] == _HEAD else (j, i)
        edges.append(MarkedEdge.of(names[a], _MARKS.get((marks[a, b], marks[b, a]), headless), names[b]))
    return edges


def _as_class(case: SearchCase, found: list[MarkedEdge]) -> Found:
    knowledge, names = case.knowledge, case.columns.names
    edges = obeying(with_implied_arrows(obeying(found, knowledge, names)), knowledge, names)
    return Found(edges, tuple(curve_notices(case.columns, edges)))


class _Given(CIT_Base):
    """The library takes a test only by a registered name."""

    def __init__(self, data: Floats, test: Test) -> None:
        super().__init__(data)
        self.method, self._test = "given", test

    def __call__(self, x: int, y: int, given: Sequence[int] | None = None) -> float:
        return self._test(x, y, () if given is None else given)


register_ci_test("given", _Given)


def _tested(case: SearchCase, work: Work, data_key: str, test_key: str) -> dict[str, Any]:
    columns, made = case.columns, count(1)
    if columns.discrete.all():
        test = CIT(columns.values.T, "chisq")
    else:
        test = wilks_test(columns) if (columns.levels > 2).any() else CIT(columns.standardised(), "fisherz")

    def watched(x: int, y: int, given: Sequence[int]) -> float:
        if (number := next(made)) > MOST_TESTS:
            cause = f"These columns are so closely linked that {MOST_TESTS:,} tests did not finish the search."
            raise Refusal(cause, "Choose fewer columns, or use the default method.")
        if number % 200 == 0:
            work.report(number / (number + 20 * len(columns.names) ** 2))
        return test(x, y, given)

    return {
        data_key: columns.values.T,
        test_key: "given",
        "test": watched,
        "alpha": case.options.alpha,
        "show_progress": False,
    }


def _indicators(columns: Columns) -> list[Floats]:
    return [
        (values[:, None] == np.arange(1, levels)).astype(float) if levels else standard[:, None]
        for values, standard, levels in zip(columns.values, columns.standardised().T, columns.levels, strict=True)
    ]


def wilks_test(columns: Columns) -> Test:
    """The likelihood-ratio test of no linear relation, with an indicator for each level of a category."""
    blocks = _indicators(columns)
    owner = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    covariances = np.cov(np.hstack(blocks).T) + 1e-9 * np.eye(len(owner))

    def volume(*which: int) -> float:
        chosen = np.isin(owner, which)
        return np.linalg.slogdet(covariances[np.ix_(chosen, chosen)])[1]

    def test(x: int, y: int, given: Sequence[int]) -> float:
        shared = volume(x, *given) + volume(y, *given) - volume(x, y, *given) - volume(*given)
        freedom = max(columns.rows - 1 - np.isin(owner, given).sum() - (np.isin(owner, (x, y)).sum() + 1) / 2, 1)
        return float(chdtrc(blocks[x].shape[1] * blocks[y].shape[1], freedom * max(shared, 0)))

    return test


def _scored(columns: Columns) -> Floats:
    """Each category as its first canonical variate with the other columns."""
    blocks, data = _indicators(columns), columns.standardised()
    for place in np.flatnonzero(columns.levels > 2):
        own = np.linalg.svd(blocks[place] - blocks[place].mean(axis=0), full_matrices=False)[0]
        left = residuals(own, np.hstack(blocks[:place] + blocks[place + 1 :]))
        data[:, place] = own @ np.linalg.eigh(left.T @ left)[1][:, 0] * np.sqrt(columns.rows)
    return data
