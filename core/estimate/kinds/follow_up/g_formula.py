"""The risk had all been treated from the start, or none ever: the g-formula on cause-specific Cox models.

The treatment's hazard ratio may change in steps with the time since it began and with the time followed, and may vary
with the covariates, whose own weights may fade. To be treated from the start is to have the two times equal. Errors
come from the models' influence values, as in riskRegression's `ate`. The choice of terms is ours;
`benchmarks.outcomes` holds it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.estimate.inference import Quantity
from core.estimate.kinds.follow_up.curves import CURVE_POINTS, curve_times
from core.estimate.kinds.follow_up.spells import fit_to_spells, is_treated, middles, split
from core.estimate.sample import Sample
from core.numerics.groups import group_sums

# The figures, after the risks by each of `curve_times`.
RISK, COMPETING_RISK, TIME_LOST = CURVE_POINTS - 1, CURVE_POINTS, CURVE_POINTS + 1
# The endings that it takes for one more step in the ratio, and for one more column's weight to vary.
ENDINGS_A_STEP, ENDINGS_TO_VARY = 15, 25
MOST_STEPS_SINCE_START, MOST_STEPS_IN_TIME, MOST_VARYING = 8, 4, 6
# What was known at the start matters most soon after it, so its weight may change after these shares of the endings.
STRETCHES = (0.15, 0.5)
LIGHT, FIRM = 0.01, 0.5
MOST_EXACT, STEPS, BLOCK = 80, 12, 2000


@dataclass(frozen=True)
class Terms:
    """Each has a row for each row of the sample."""

    adjusted: Floats
    # Those whose weight may differ under the treatment and over time, the most needed first.
    # Without them, the hazards are proportional throughout.
    varying: Floats | None


class CauseHazard:
    """The design has a part that depends only on the time and the arm, and one for each row in each stretch of time."""

    def __init__(self, spells: pd.DataFrame, way: int, terms: Terms) -> None:
        ended = spells[spells["ending"] == way]
        treated, is_flexible = ended[is_treated(ended)], terms.varying is not None
        count = is_flexible * min(len(treated), 3 * (len(ended) - len(treated)))
        varying = (terms.adjusted[:, :0] if terms.varying is None else terms.varying)[:, :MOST_VARYING]
        self.since_start = _cuts(treated["end"] - treated["start"], count // ENDINGS_A_STEP, MOST_STEPS_SINCE_START)
        self.in_time = _cuts(treated["end"], count // (3 * ENDINGS_A_STEP), MOST_STEPS_IN_TIME)
        self.adjusted, self.modifiers = terms.adjusted, varying[:, : count // ENDINGS_TO_VARY]
        self.fading = varying[:, : int(len(ended) * STRETCHES[0]) * 2 // ENDINGS_TO_VARY]
        self.stretches = np.unique(
            np.quantile(ended["end"], STRETCHES[: len(STRETCHES) * self.fading.size], method="lower")
        )
        pieces = split(spells, self.stretches)
        pieces = split(pieces, self.in_time, np.where(is_treated(pieces), 0, np.inf))
        pieces = split(pieces, self.since_start, pieces["start"].to_numpy())
        self.owner, given, time = pieces["owner"].to_numpy(), is_treated(pieces), middles(pieces)
        over_time = self._over_time(given, time, time - pieces["start"].to_numpy())
        design = np.empty((len(pieces), over_time.shape[1] + self._of_rows(self.owner[:1], 0, 0).shape[1]))
        self._width, cell = over_time.shape[1], 2 * np.searchsorted(self.stretches, time) + given
        design[:, : self._width] = over_time
        for each in np.unique(cell):
            design[cell == each, self._width :] = self._of_rows(self.owner[cell == each], each % 2, each // 2)
        ridge = np.r_[LIGHT, np.full(design.shape[1] - 1, FIRM if is_flexible else LIGHT)]
        self.fit, self.times = fit_to_spells(pieces, design, way, ridge)

    def _over_time(self, treated: Flags | int, time: Floats, since_start: Floats) -> Floats:
        steps = [
            np.ones(len(time)),
            *(since_start > cut for cut in self.since_start),
            *(time > cut for cut in self.in_time),
        ]
        return (np.array(steps) * treated).T

    def _of_rows(self, rows: Ints, arm: int, stretch: int) -> Floats:
        fading = self.fading[rows]
        later = (fading * (stretch > at) for at in range(len(self.stretches)))
        return np.column_stack([self.adjusted[rows], self.modifiers[rows] * arm, *later])

    def _by_stretch(self, arm: int, rows: Ints) -> list[Floats]:
        return [self._of_rows(rows, arm, stretch) for stretch in range(len(self.stretches) + 1)]

    def increments(self, arm: int) -> Floats:
        """The baseline at each of `times`, for a row that has been in this arm from the start."""
        return self.fit.increments * np.exp(
            self._over_time(arm, self.times, self.times) @ self.fit.slopes[: self._width]
        )

    def multiples(self, arm: int, rows: Ints, times: Floats) -> Floats:
        """Of that baseline, by row and time."""
        logs = np.column_stack([design @ self.fit.slopes[self._width :] for design in self._by_stretch(arm, rows)])
        return np.exp(np.clip(logs, -30, 30))[:, np.searchsorted(self.stretches, times)]

    @property
    def martingale(self) -> Floats:
        return np.asarray(np.bincount(self.owner, self.fit.martingale, len(self.adjusted)), float)

    def errors(self, arm: int, rows: Ints, times: Floats, by_multiples: Floats, by_increments: Floats) -> Floats:
        """What each row adds to the errors of some figures, given their derivatives by the logs of the two.

        The figures come first in the derivatives, and last in the errors.
        """
        stretch = np.searchsorted(self.stretches, times)
        of_rows = sum(by_multiples @ (stretch == at) @ design for at, design in enumerate(self._by_stretch(arm, rows)))
        by_slopes = np.column_stack([by_increments @ self._over_time(arm, self.times, self.times), of_rows])
        return self.fit.influence(self.owner, len(self.adjusted), by_slopes.T, by_increments.T)


def _cuts(times: pd.Series, count: int, most: int) -> Floats:
    count = min(count, most)
    cuts = np.quantile(times, np.arange(1, count) / count, method="lower") if count > 1 else np.empty(0)
    return np.unique(cuts[cuts < times.max()])


def _blocks(rows: Ints) -> list[Ints]:
    return np.array_split(rows, len(rows) // BLOCK + 1)


class Courses:
    """What the hazards foretell of each row in each arm. The first hazard is the event's."""

    def __init__(self, sample: Sample, hazards: list[CauseHazard], span: float) -> None:
        self.sample, self.hazards = sample, hazards
        times = np.concatenate([hazard.times for hazard in hazards])
        distinct = np.unique(times[times <= span])
        if len(distinct) > MOST_EXACT:
            distinct = np.quantile(distinct, np.linspace(0, 1, STEPS), method="lower")
        self.ends = np.unique(
            np.r_[distinct, curve_times(span), *(it.stretches[it.stretches < span] for it in hazards)]
        )
        self._steps = [np.searchsorted(self.ends, hazard.times) for hazard in hazards]
        pooled, at = np.unique(times, return_inverse=True)
        mass = group_sums(np.concatenate([hazard.fit.sets.mass for hazard in hazards]), at)
        total, squares, moment = (
            self._summed(np.searchsorted(self.ends, pooled), it) for it in (mass, mass**2, mass * pooled)
        )
        # How many times each step is made of, in effect, so that its hazard compounds as in Kaplan and Meier's product.
        self._pieces = np.maximum(total**2 / np.maximum(squares, 1e-300), 1)
        # What an ending in each step adds to each figure, by way of ending.
        self._counts = np.zeros((2, len(self.ends), TIME_LOST + 1))
        self._counts[0, :, :CURVE_POINTS] = self.ends[:, None] <= curve_times(span)
        self._counts[1, :, COMPETING_RISK] = 1
        self._counts[:, :, TIME_LOST] = span - moment / np.maximum(total, 1e-300)
        self._baselines = [
            [self._summed(steps, hazard.increments(arm)) for steps, hazard in zip(self._steps, hazards, strict=True)]
            for arm in (0, 1)
        ]

    def _summed(self, steps: Ints, values: Floats) -> Floats:
        return np.asarray(np.bincount(steps, values, len(self.ends) + 1)[:-1], float)

    def _course(self, arm: int, rows: Ints) -> tuple[Floats, Floats, Floats]:
        """By row and step: the chance to be there as it begins, to last through it, and to end each way in it."""
        rates = np.array(
            [
                it.multiples(arm, rows, self.ends) * base
                for it, base in zip(self.hazards, self._baselines[arm], strict=True)
            ]
        )
        total = np.maximum(rates.sum(axis=0), 1e-300)
        lasting = np.maximum(1 - total / self._pieces, 1e-9) ** self._pieces
        there = np.cumprod(lasting, axis=1) / np.maximum(lasting, 1e-300)
        return there, lasting, rates * (there * (1 - lasting) / total)

    @cached_property
    def expected(self) -> Floats:
        """By arm, figure and row."""
        blocks = _blocks(np.arange(len(self.sample)))
        each = [[sum(map(np.matmul, self._course(arm, rows)[2], self._counts)) for rows in blocks] for arm in (0, 1)]
        return np.array([np.concatenate(arm).T for arm in each])

    def survival(self, arms: Ints, times: Floats) -> Floats:
        """Each row's chance to have no ending by its time, or by the horizon if that is sooner."""
        found = np.ones(len(arms))
        for arm in (0, 1):
            for rows in _blocks(np.flatnonzero((arms == arm) & (times > 0))):
                found[rows] = np.prod(self._course(arm, rows)[1], axis=1, where=self.ends <= times[rows, None])
        return found

    def errors(self, arm: int, members: Floats, figures: list[int]) -> Floats:
        """What each row adds, through the hazards, to the error of each figure's mean over the members."""
        rows = np.flatnonzero(members)
        # Derivatives only scale the errors, so some of the rows will do.
        rows = np.random.default_rng(0).permutation(rows)[:BLOCK] if len(rows) > BLOCK else rows
        (there, lasting, endings), shares = self._course(arm, rows), members[rows] / members[rows].sum()
        # How a step's chance of ending moves with the log of its rate, over that chance.
        rate = self._pieces * (1 - lasting ** (1 / self._pieces))
        slope = rate * lasting ** (1 - 1 / self._pieces) / np.maximum(1 - lasting, 1e-300)
        counts = self._counts[: len(endings), :, figures].transpose(0, 2, 1)[:, :, None]
        gained = (endings[:, None] * counts).sum(axis=0)
        forgone = (gained.sum(axis=2, keepdims=True) - np.cumsum(gained, axis=2)) / np.maximum(there * lasting, 1e-300)
        derivatives = shares[:, None] * slope * endings[:, None] * (counts - forgone)
        return np.sum([self._through(at, arm, rows, own) for at, own in enumerate(derivatives)], axis=0).T

    def _through(self, at: int, arm: int, rows: Ints, derivatives: Floats) -> Floats:
        hazard, by_step = self.hazards[at], derivatives.sum(axis=1) / np.maximum(self._baselines[arm][at], 1e-300)
        by_increments = np.pad(by_step, ((0, 0), (0, 1)))[:, self._steps[at]] * hazard.increments(arm)
        return hazard.errors(arm, rows, self.ends, derivatives, by_increments)

    def means(self, members: Floats, figures: list[int]) -> list[tuple[Quantity, ...]]:
        """For each figure, its mean under control and under the treatment."""
        sample = self.sample
        by_arm = [
            [
                sample.mean(self.expected[arm, figure], members) + Quantity(0, len(sample) * errors, sample.clusters)
                for figure, errors in zip(figures, self.errors(arm, sample.weights * members, figures), strict=True)
            ]
            for arm in (0, 1)
        ]
        return list(zip(*by_arm, strict=True))
