"""A few rows that do the work of thousands, so that a large rollout is quick. The tests hold them to the full sums."""

import numpy as np

from core.base.arrays import Flags, Floats
from core.designs.layout import Panel, effective_count

# Rows for each column, from which it pays.
_MANY = 40


def stand_ins(panel: Panel, pool: Flags) -> tuple[Floats, Floats, Flags, float]:
    """The outcome, the units' sizes and the pool, in which a few units give the mean of all, and its covariance.

    Also how many each stands for. Only a large pool of complete, independent and unadjusted units is replaced.
    """
    sizes, count = panel.sizes[:, None], 2 * len(panel.periods)
    is_plain = not panel.covariates.size and panel.clusters.max() + 1 == len(pool) and not panel.treated[pool].any()
    if not is_plain or pool.sum() < _MANY * len(panel.periods) or not panel.complete[pool].all():
        return panel.outcome, sizes, pool, 1
    shares, outcome, few = sizes[pool] / sizes[pool].sum(), panel.outcome.copy(), pool & (np.cumsum(pool) <= count)
    mean = shares.T @ outcome[pool]
    # Only changes are compared, and the units' levels would cost the errors their digits.
    left = outcome[pool] - mean
    errors = fewer_rows((left - left[:, :1]) * shares / np.sqrt(1 - shares))
    outcome[few] = mean + np.vstack([errors, -errors]) * np.sqrt(count * (count - 1) / 2)
    return outcome, np.ones_like(sizes), few, float(effective_count(shares)[0]) / count


def fewer_rows(errors: Floats) -> Floats:
    """Errors with the same covariance. If there were many, in as many rows as columns."""
    if len(errors) < _MANY * errors.shape[1]:
        return errors
    gram = errors.T @ errors
    norms = np.sqrt(gram.diagonal())
    sizes, axes = np.linalg.eigh(gram / np.maximum(np.outer(norms, norms), 1e-300))
    return (axes * np.sqrt(sizes.clip(0))).T * norms
