"""Additive-noise models, by regression with subsequent independence tests (Peters et al., 2014)."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from lingam.hsic import hsic_test_gamma
from scipy.special import chdtrc
from sklearn.preprocessing import SplineTransformer

from core.base.arrays import Floats
from core.base.notice import Notice
from core.base.words import counted, quoted
from core.base.work import Work
from core.discover.case import SearchCase
from core.discover.found import Found, MarkedEdge
from core.discover.named.assumptions import residuals, two_valued_notices
from core.discover.obey import obeying

# The kernel test's cost grows with the square of the rows.
TEST_ROWS = 600


@dataclass(frozen=True)
class _Curves:
    data: Floats
    splines: list[Floats]

    def noise(self, effect: int, causes: Collection[int]) -> Floats:
        design = np.hstack([np.empty((len(self.data), 0)), *(self.splines[cause] for cause in causes)])
        return residuals(self.data[:, effect], design)

    def independence(self, effect: int, causes: Collection[int]) -> tuple[float, float]:
        """The p-value for the noise being independent of the causes, then a tie-breaker for p-values of 0."""
        statistic, p_value = hsic_test_gamma(
            self.noise(effect, causes)[:TEST_ROWS], self.data[:TEST_ROWS, list(causes)]
        )
        return p_value, -statistic

    def needed(self, effect: int, causes: list[int], level: float) -> list[int]:
        kept = list(causes)
        for cause in causes:
            others = [other for other in kept if other != cause]
            freedom = len(self.data) - sum(self.splines[other].shape[1] for other in kept)
            ratio = self.noise(effect, others).var() / max(self.noise(effect, kept).var(), 1e-12)
            if chdtrc(self.splines[cause].shape[1], max(freedom * np.log(ratio), 0)) > level:
                kept = others
        return kept


def anm(case: SearchCase, work: Work) -> Found:
    names, alpha = case.columns.names, case.options.alpha
    data = np.random.default_rng(case.seed).permutation(case.columns.standardised())
    knots = int(np.clip(len(data) / (20 * len(names)), 2, 8))
    spline = SplineTransformer(n_knots=knots, include_bias=False)
    curves = _Curves(data, [spline.fit_transform(column[:, None]) for column in data.T])
    causes = _causes(case, curves, work.part(0, 0.7))
    edges, misfits = [], []
    for done, (effect, own) in enumerate(causes.items()):
        work.report(0.7 + 0.3 * done / len(names))
        fits = bool(own) and curves.independence(effect, own)[0] > alpha / len(names)
        misfits += [names[effect]] if own and not fits else []
        for cause in own:
            turned = {effect, *own, *causes[cause]} - {cause}
            directed = fits and curves.independence(cause, turned)[0] < alpha
            edges.append(MarkedEdge.of(names[cause], "->" if directed else "--", names[effect]))
    notices = two_valued_notices(case.columns)
    if misfits:
        text = (
            f"For {counted(len(misfits), 'column')}, such as {quoted(misfits[0])}, no curve leaves noise that is "
            "independent of the causes, so the model does not hold and those links are undirected. "
            "Say which came first, if you know."
        )
        notices.append(Notice("noise_not_additive", text))
    return Found(obeying(edges, case.knowledge, names), tuple(notices))


def _causes(case: SearchCase, curves: _Curves, work: Work) -> dict[int, list[int]]:
    """Peels off the column whose noise is most independent of the rest: it causes none of them."""
    names = case.columns.names
    before, allowed = case.knowledge.before_matrix(names), case.knowledge.allowed_matrix(names)
    left, causes = list(range(len(names))), {}
    while len(left) > 1:
        work.report(1 - (len(left) / len(names)) ** 2)
        sinks = [column for column in left if not before[column, left].any()]
        last = max(sinks, key=lambda column: curves.independence(column, set(left) - {column}))
        left.remove(last)
        candidates = [column for column in left if allowed[column, last]]
        causes[last] = curves.needed(last, candidates, case.options.alpha / len(names))
    return causes | {left[0]: []}
