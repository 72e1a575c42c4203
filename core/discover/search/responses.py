"""What experiments say of an arrow. An effect follows a cause that is set; setting an effect cuts the link.

These tests rest on no model of the noise. The rule is ours; `tests/discover/test_intervened.py` holds it.
"""

import numpy as np
from scipy.special import chdtrc

from core.base.arrays import Flags, Floats
from core.discover.search.compiled import Ordering
from core.discover.search.features import FeatureBlocks
from core.numerics.linear import fit_linear

Pair = tuple[int, int]
_PLAIN, _POSSIBLE, _NO_TRACE = 0.001, 0.01, 0.2
# With this many rows of an experiment, an effect that leaves no trace in them is not believed.
_AMPLE = 100


def tried_by_hand(features: FeatureBlocks, best: Ordering, present: Flags) -> tuple[set[Pair], set[Pair]]:
    """The arrows that experiments bear out, and those that they contradict."""
    by_hand, borne_out, contradicted = features.by_hand, set(), set()
    targets = np.count_nonzero(by_hand, axis=1) > 0
    for b, a in np.argwhere(best.terms * (targets | targets[:, None]) * present).tolist():
        past = [features.start[parent] for parent in np.flatnonzero((best.terms[a] | best.terms[b]) * ~present)]
        (follows, cut_at_a), (leads, cut_at_b) = (_setting(features, x, y, past) for x, y in ((a, b), (b, a)))
        unmoved = follows > _NO_TRACE and (by_hand[a] & ~by_hand[b]).sum() >= _AMPLE
        if unmoved or leads < _PLAIN or (follows > _POSSIBLE and cut_at_a < _PLAIN):
            contradicted.add((a, b))
        elif follows < _PLAIN or (leads > _POSSIBLE and cut_at_b < _PLAIN):
            borne_out.add((a, b))
    return borne_out, contradicted


def _setting(features: FeatureBlocks, x: int, y: int, past: list[int]) -> tuple[float, float]:
    """Two p-values: that setting x leaves y as it was, and that it leaves their relation as it was."""
    rows = ~features.by_hand[y]
    if not (was_set := features.by_hand[x, rows]).any():
        return 1.0, 1.0
    cause, effect = (
        features.values[features.start[one] : features.start[one] + width, rows].astype(float)
        for one, width in ((x, max(features.line[x], min(features.widest[x], 3))), (y, features.line[y]))
    )
    others = [own[rows] for column, own in enumerate(features.by_hand) if column != x and own.any()]
    design = np.vstack([np.ones(len(was_set)), *others, features.values[past][:, rows]])
    change = np.vstack([was_set, was_set * cause])
    return _p_value(effect, design, change), _p_value(effect, np.vstack([design, cause]), change)


def _p_value(effect: Floats, design: Floats, added: Floats) -> float:
    """A score test for adding features to a regression, which holds whatever the spread of the noise."""
    left = fit_linear(design.T, np.vstack([effect, added]).T).residuals
    noise, new = left[:, : len(effect)], left[:, len(effect) :]
    scores = (noise[:, :, None] * new[:, None, new.std(axis=0) > 1e-6]).reshape(len(left), -1)
    if not scores.size:
        return 1.0
    fit = fit_linear(scores, np.ones(len(scores)))
    return float(chdtrc(max(fit.rank, 1), max(len(scores) - fit.residuals @ fit.residuals, 0)))
