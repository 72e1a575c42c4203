"""Finds the groups in which nearly all rows show one value, and says how far one more row could move their means.

Such a group's own spread says little about its error: without any event, it has none. All groups together show how
large an event is, and `core.estimate.inference` lets each have one that chance kept out of the sample.
The rule is ours; `benchmarks.few_events` holds it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.base.arrays import Flags, Floats, Ints
from core.estimate.inference import Quantity, Unseen
from core.estimate.method import Finding
from core.estimate.sample import CONTROL, TREATED, Sample
from core.numerics.groups import group_sums

# From this many events on, Student's t holds even in the far tails that simultaneous intervals reach.
ENOUGH_EVENTS = 100


@dataclass(frozen=True)
class Events:
    sample: Sample
    # What each row showed, where the sample's outcome is only a stand-in for that.
    seen: Floats
    # Each row's weight within its arm.
    weights: Floats
    clusters: Ints | None

    def unseen(self, within: Floats | Flags | float = 1.0) -> list[Unseen]:
        """One for each arm's mean, or for each side of a dose's effect. Empty if all have enough events."""
        groups = list(self._groups(self.weights * within))
        if not any(self._has_few(rows, loadings) for rows, loadings in groups):
            return []
        return [self._one_more(rows, loadings) for rows, loadings in groups]

    def added_to(self, effect: Quantity, unseen: Sequence[Unseen]) -> Quantity:
        signs = (1, 1) if self.sample.is_dose else (-1, 1)
        return replace(effect, unseen=dict(zip(unseen, signs, strict=False)))

    def _groups(self, weights: Floats) -> Iterator[tuple[Ints, Floats]]:
        """Rows, and how much the estimate moves with each one's outcome."""
        if self.sample.is_dose:
            centred = self.sample.treatment - np.average(self.sample.treatment, weights=weights)
            loadings = self.sample.contrast * weights * centred / (weights @ centred**2 or 1)
            yield from ((rows, loadings[rows]) for rows in map(np.flatnonzero, (loadings < 0, loadings > 0)))
        else:
            for rows in map(np.flatnonzero, self._arms & (weights > 0)):
                yield rows, weights[rows] / weights[rows].sum()

    @cached_property
    def _arms(self) -> Flags:
        return self.sample.treatment == np.arange(len(self.sample.arms))[:, None]

    def _has_few(self, rows: Ints, loadings: Floats) -> bool:
        if not len(rows):
            return False
        seen = self.seen[rows]
        usual = np.quantile(seen[:: len(seen) // 1000 + 1], 0.5, method="lower")
        shares, departures = self._by_unit(rows, np.abs(loadings), seen != usual)
        events = shares[departures > 0]
        # Events of unequal weight count as fewer, as in Kish's effective sample size.
        few = not len(events) or events.sum() ** 2 < ENOUGH_EVENTS * (events @ events)
        return bool(few and 2 * len(events) <= len(shares))

    def _one_more(self, rows: Ints, loadings: Floats) -> Unseen:
        if not len(rows):
            return Unseen(0.0, 0.0)
        weights, values = self._by_unit(rows, np.abs(loadings), self.sample.outcome[rows])
        share, level = weights @ weights / weights.sum() ** 2, np.average(values, weights=weights)
        low, high = self._extremes
        moves = loadings.sum() * share / (1 + share) * np.array([min(low - level, 0), max(high - level, 0)])
        return Unseen(float(moves.min()), float(moves.max()))

    @cached_property
    def _extremes(self) -> tuple[float, float]:
        """A typical low and high outcome of a unit, each counted by how far out it lies: 0 and 1 for a yes/no."""
        sample = self.sample
        groups = [np.arange(len(sample))] if sample.is_dose else map(np.flatnonzero, self._arms)
        weights, values = np.hstack([self._by_unit(it, sample.weights[it], sample.outcome[it]) for it in groups])
        gaps = values - np.average(values, weights=weights)
        low, high = (weights**2 * np.maximum(side * gaps, 0) + 1e-300 for side in (-1, 1))
        return float(np.average(values, weights=low)), float(np.average(values, weights=high))

    def _by_unit(self, rows: Ints, weights: Floats, values: Floats | Flags) -> tuple[Floats, Floats]:
        """The weight and the mean of each independent row or cluster."""
        if self.clusters is None:
            return weights, values.astype(float, copy=False)
        totals, sums = (group_sums(it, self.clusters[rows]) for it in (weights, weights * values))
        return totals[totals > 0], sums[totals > 0] / totals[totals > 0]


def with_unseen(finding: Finding, sample: Sample, seen: Floats | None) -> Finding:
    """Leaves alone a finding with enough events, with an interval of its own, or that is no comparison of groups."""
    effect = finding.effect
    if (
        seen is None
        or sample.estimand.strategy != "backdoor"
        or finding.own_interval
        or not isinstance(effect, Quantity)
    ):
        return finding
    weights = sample.weights if finding.row_weights is None else finding.row_weights
    events = Events(sample, seen, weights, effect.clusters)
    if not (unseen := events.unseen()):
        return finding
    effect, means = events.added_to(effect, unseen), list(finding.means)
    if not sample.is_dose:
        means = [replace(mean, unseen={own: 1}) for mean, own in zip(means, unseen, strict=False)]
    elif means:
        means = [means[CONTROL], replace(means[TREATED], unseen=effect.unseen)]
    return replace(finding, effect=effect, means=means)
