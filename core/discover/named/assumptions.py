"""Tests of what the named methods assume. The limits are ours; `tests/discover/test_named.py` holds them."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from core.base.arrays import Flags, Floats
from core.base.notice import Notice
from core.base.numbers import percent
from core.base.words import counted, listed, quoted
from core.discover.columns import Columns
from core.discover.found import MarkedEdge
from core.numerics.linear import fit_linear, with_intercept

_LEVEL = 0.001


def residuals(targets: Floats, design: Floats) -> Floats:
    return fit_linear(with_intercept(design), targets).residuals


def curve_notices(columns: Columns, edges: Iterable[MarkedEdge]) -> list[Notice]:
    """Whether the square and cube of one number explain another, beyond straight lines in its neighbours."""
    data, names = columns.standardised(), columns.names
    numbers = np.flatnonzero(~columns.discrete)
    powers = np.clip(data[:, numbers, None], -4, 4) ** np.array([2, 3])
    joined = {edge.pair for edge in edges}
    curves = []
    for child in numbers:
        near = [i for i, name in enumerate(names) if {name, names[child]} in joined]
        left = residuals(data[:, child], data[:, near])
        for parent, bends in zip(numbers, powers.transpose(1, 0, 2), strict=True):
            if parent != child:
                bends = residuals(bends, data[:, [*near, int(parent)]])
                share = 1 - residuals(left, bends).var() / max(left.var(), 1e-12)
                if share > 0.05 and chdtrc(2, columns.rows * share) < _LEVEL / len(numbers) ** 2:
                    curves.append((share, names[parent], names[child]))
    if not curves:
        return []
    share, a, b = max(curves)
    text = (
        f"This method assumes straight lines, but a curve in {quoted(a)} explains {percent(share)} of what they leave "
        f"of {quoted(b)}. It may miss such links or draw them wrongly. The default method fits curves."
    )
    return [Notice("curved", text)]


def two_valued_notices(columns: Columns) -> list[Notice]:
    if not (names := columns.named(columns.discrete)):
        return []
    text = (
        f"This method assumes numbers, and is known to reverse arrows into two-valued columns such as {listed(names)}. "
        "Do not trust their directions; the default method models them properly."
    )
    return [Notice("discrete_columns", text)]


def look_normal(noises: Floats) -> Flags:
    """Jarque and Bera's test on each column, corrected for their number."""
    standard = (noises - noises.mean(axis=0)) / noises.std(axis=0)
    skew, excess = (standard**3).mean(axis=0), (standard**4).mean(axis=0) - 3
    return chdtrc(2, len(noises) * (skew**2 + excess**2 / 4) / 6) > 10 * _LEVEL / noises.shape[1]


def normal_noise_notice(names: list[str], edges: int) -> Notice:
    text = (
        f"The noise in {listed(names)} looks normal, and with normal noise LiNGAM’s directions mean nothing. "
        f"{counted(edges, 'link')} among them {'is' if edges == 1 else 'are'} left undirected, and may be spurious. "
        "Use the default method."
    )
    return Notice("normal_noise", text)


def dependent_noise_notices(noises: Floats, names: tuple[str, ...]) -> list[Notice]:
    """Least squares leaves the noises uncorrelated whatever the truth, so curves in them are compared."""
    standard = ((noises - noises.mean(axis=0)) / noises.std(axis=0)).T
    curves = np.stack([np.abs(standard), np.tanh(2 * standard), np.cos(2 * standard)], axis=2)
    bases = np.linalg.qr(curves - curves.mean(axis=1, keepdims=True))[0]
    shared, a, b = max((np.sum((bases[a].T @ bases[b]) ** 2), a, b) for a, b in combinations(range(len(names)), 2))
    if shared < 0.02 or chdtrc(9, len(noises) * shared) > _LEVEL / len(names) ** 2:
        return []
    text = (
        f"The noises of {quoted(names[a])} and {quoted(names[b])} are not independent (curves in them correlate at "
        f"about {min(shared, 1) ** 0.5:.1f}), which a hidden cause or a curve would explain. The arrows near them "
        "may be wrong. Compare with FCI and the default method."
    )
    return [Notice("dependent_noise", text)]
