"""Where along a score the treatment jumps. The search is ours; `tests/designs/test_cutoffs.py` holds it."""

import math

import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.base.numbers import exact, percent
from core.base.unsettled import Reply, Unsettled
from core.numerics.glm import fit_logistic
from core.numerics.linear import fit_linear, standardised, with_intercept

# In standard errors: a jump that a search over every place does not find by chance, by lines and by a curve; and one
# at a given place.
_FOUND, _FAINT, _CONFIRMED = 5, 4.25, 3
# Of a residual. It keeps one stray row from moving a sharp cutoff.
_LEAST_VARIANCE = 0.06
# In log likelihood. Chance puts another split this far ahead of the true one about once in 4,000 times.
_AS_WELL = 9
# The best split, between the first and the last that fit about as well.
Place = tuple[int, int, int]


def ask_about_cutoff(
    score: Floats, treatment: Floats, given: float | None, above: Flags, names: tuple[str, str]
) -> None:
    """Asks if the treatment jumps somewhere, and not at the cutoff `given`, which puts these rows `above` it."""
    if given is not None and len(np.unique(treatment == above)) == 1:
        return
    order = np.argsort(score, kind="stable")
    score, treatment = score[order], treatment[order]
    # Splits are counted in the rows below them.
    splits = np.flatnonzero(np.diff(score)) + 1
    reach = max(len(score) // 10, 20, 4 * len(score) // (len(splits) + 1))
    if not len(splits := splits[(splits >= 5) & (splits <= len(score) - 5)]):
        return
    stated = 0 if given is None else int((~above).sum())
    found = _clear_jump(score, treatment, splits, stated, reach) or _faint_jump(score, treatment, splits, stated)
    if found is None:
        return
    first, best, last = found
    at, (running, name) = _roundest(score[first - 1], score[last], score[best]), names
    below, beyond = treatment[max(best - reach, 0) : best].mean(), treatment[best : best + reach].mean()
    replies = [Reply(f"The cutoff is {exact(at)}", {"question": {"cutoff": at}})]
    if given is not None and 0 < stated < len(score):
        replies.append(Reply(f"Mine is right: {exact(given)}", {"question": {"confirmed_cutoff": given}}))
    mistyped = ", and not at the cutoff given" * (given is not None)
    raise Unsettled(
        f"“{name}” changes where “{running}” reaches {exact(at)}{mistyped}: "
        f"{percent(below)} of the rows just below have it, and {percent(beyond)} of those from there on.",
        f"Is the cutoff {exact(at)}?",
        replies,
    )


def _clear_jump(score: Floats, treatment: Floats, splits: Ints, stated: int, reach: int) -> Place | None:
    """By lines through the rows within reach, which no bend elsewhere misleads."""
    first, best, last = _likeliest(treatment, splits, reach)
    if first <= stated <= last or _jump(score, treatment, best, stated, reach) < _FOUND:
        return None
    is_confirmed = 0 < stated < len(score) and _jump(score, treatment, stated, best, reach) >= _CONFIRMED
    return None if is_confirmed else (first, best, last)


def _faint_jump(score: Floats, treatment: Floats, splits: Ints, stated: int) -> Place | None:
    """By one smooth curve through all the rows, which sees a smaller jump. It needs a step to beat the stated one."""
    if not np.ptp(treatment):
        return None
    rows = np.arange(len(score))
    rank, line = 2 * rows / len(score) - 1, with_intercept(standardised(score))
    slope = fit_logistic(line, treatment.astype(np.int64), np.ones(len(score)), penalty=1).coefficients[:, 0]
    curve = np.column_stack([np.vander(rank, 5), np.tanh(line @ slope / 2)])

    def steps(*rivals: int) -> Floats:
        """In standard errors: the step at each split, beside the curve and any step at a rival split."""
        design = np.column_stack([curve, *(rows >= rival for rival in rivals)])
        chance = treatment - fit_linear(design, treatment).residuals
        fit = fit_linear(design, treatment, 1 / np.maximum(chance * (1 - chance), _LEAST_VARIANCE))
        parts = np.column_stack([fit.residuals, np.ones(len(rows)), design @ fit.whitening]) * fit.weights[:, None]
        beyond = np.cumsum(parts[::-1], axis=0)[::-1][splits]
        return np.abs(beyond[:, 0]) / np.sqrt(np.maximum(beyond[:, 1] - (beyond[:, 2:] ** 2).sum(axis=1), 1))

    sizes = steps(stated)
    if sizes.max() < _FAINT:
        return None
    best = int(splits[sizes.argmax()])
    if steps(best)[splits == stated].sum() >= _CONFIRMED:
        return None
    likely = splits[(sizes**2 >= sizes.max() ** 2 - _AS_WELL / 2) & (np.abs(splits - best) < abs(stated - best))]
    return int(likely[0]), best, int(likely[-1])


def _likeliest(treatment: Floats, splits: np.ndarray, reach: int) -> Place:
    count = len(treatment)
    sums, moments = (np.append(0, np.cumsum(it)) for it in (treatment, treatment * (np.arange(count) + 0.5)))

    def edge(start: np.ndarray, end: np.ndarray) -> Floats:
        """At each split, the line through these rows."""
        size, total, middle = end - start, sums[end] - sums[start], (start + end) / 2
        slope = (moments[end] - moments[start] - middle * total) / (size * (size**2 - 1.0) / 12)
        return np.asarray(total / size + slope * (splits - middle))

    starts, ends = np.maximum(splits - reach, 0), np.minimum(splits + reach, count)
    jumps = np.abs(edge(splits, ends) - edge(starts, splits)) / np.sqrt(1 / (ends - splits) + 1 / (splits - starts))
    start, end = starts[jumps.argmax()], ends[jumps.argmax()]
    # Lines find the neighbourhood, where a steep slope does not mislead them. A step then finds the place.
    is_central = (splits > start + (end - start) // 4) & (splits < end - (end - start) // 4)
    near = splits[is_central | (splits == splits[jumps.argmax()])]
    fits = sum(
        _log_likelihood(taken, rows)
        for taken, rows in ((sums[near] - sums[start], near - start), (sums[end] - sums[near], end - near))
    )
    best, is_sharp = int(near[np.argmax(fits)]), np.max(fits) > -1e-9
    likely = near[fits >= np.max(fits) - (0 if is_sharp else _AS_WELL)]
    return int(likely[0]), best, int(likely[-1])


def _log_likelihood(taken: Floats, rows: np.ndarray) -> Floats:
    return np.asarray(sum(part * np.log(np.maximum(part, 1) / rows) for part in (taken, rows - taken)))


def _jump(score: Floats, treatment: Floats, split: int, rival: int, reach: int) -> float:
    """In standard errors, beside a step at the rival split."""
    rows = np.arange(max(split - reach, 0), min(split + reach, len(score)))
    distance, beyond = score[rows] - score[split], 1.0 * (rows >= split)
    others = with_intercept(distance, 1.0 * (rows >= rival))
    step, taken = fit_linear(others, np.column_stack([beyond, treatment[rows]])).residuals.T
    size = max(float(step @ step), 1e-9)
    noise = max((taken @ taken - (step @ taken) ** 2 / size) / len(rows), _LEAST_VARIANCE)
    return float(abs(step @ taken) / math.sqrt(size * noise))


def _roundest(low: float, high: float, near: float) -> float:
    """The number with the fewest digits that is above `low` and not above `high`."""
    for digits in range(-12, 13):
        unit = 10.0**-digits
        options = {round(way(near / unit) * unit, digits) for way in (math.floor, math.ceil)}
        if within := [it for it in options if low < it <= high]:
            return min(within, key=lambda it: abs(it - near))
    return float(near)
