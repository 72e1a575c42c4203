"""Least squares with weights that are not negative and sum to one."""

import numpy as np

from core.base.arrays import Floats

_MOST_STEPS = 500


def simplex_weights(columns: Floats, target: Floats, ridge: float = 0) -> Floats:
    """The weights that bring the columns nearest to the target, at a cost of `ridge` times their length."""
    from scipy.optimize import nnls

    misses, count = columns - target[:, None], columns.shape[1]
    size = float(np.sqrt(np.sum(misses**2) / count + ridge**2)) or 1
    # The misses are proportional to the weights, so a soft pull towards a sum of one changes only their scale.
    system, ridge = np.vstack([np.ones(count), misses / size]), ridge / size
    if ridge and count > max(len(system), 50):
        weights = _through_dual(system, ridge**2)
    else:
        system = np.vstack([system, ridge * np.eye(count)]) if ridge else system
        weights = nnls(system, np.eye(1, len(system))[0], maxiter=50 * count)[0]
    return weights / weights.sum()


def _through_dual(system: Floats, penalty: float) -> Floats:
    """Newton's method on the dual, which has an unknown for each row. An active set would add one column at a time."""
    goal, dual = np.eye(1, len(system))[0], np.zeros(len(system))
    scores, active = np.zeros(system.shape[1]), np.ones(system.shape[1], bool)
    for _ in range(_MOST_STEPS):
        used = system[:, active]
        step = np.linalg.solve(used @ used.T + penalty * np.eye(len(system)), goal) - dual
        change = step @ system
        if np.array_equal(scores + change > 0, active):
            return np.maximum(scores + change, 0)
        length = _step_length(scores, change, float(penalty * dual @ step - step[0]), float(penalty * step @ step))
        dual, scores = dual + length * step, scores + length * change
        active = scores > 0
    return np.maximum(scores, 0)


def _step_length(scores: Floats, change: Floats, slope: float, curvature: float) -> float:
    """To the lowest point along a step. The dual is quadratic between the lengths at which a score crosses 0."""
    length = 1.0
    for _ in range(20):
        on = scores + length * change > 0
        length, last = float(-(slope + scores[on] @ change[on]) / (curvature + change[on] @ change[on] or 1)), length
        if abs(length - last) <= 1e-3 * length:
            break
    return length
