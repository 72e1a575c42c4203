"""Direct standardisation of a table whose rows stand for many (Hernán and Robins, 2020, chapter 4).

The error is that of the people: binomial for a share, Poisson for events. Where the rows differ by more than that, it
is the rows' own (HC2, or by cluster). When the one gives way to the other is our rule; `benchmarks.grouped` holds it.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.base.refusal import Refusal
from core.estimate.few_events import ENOUGH_EVENTS
from core.estimate.inference import NORMAL_REACH, Interval, Quantity, Unseen, from_errors, from_loadings
from core.estimate.least_squares import LeastSquares, least_squares
from core.estimate.population import membership
from core.estimate.sample import CONTROL, TREATED, Sample
from core.learn.encoding import DENSE_LEVELS, is_text, textbook_columns
from core.numerics.groups import demeaned, group_means, group_sums
from core.numerics.linear import standardised, with_intercept
from core.question.measures.grouped import LIKELY_SIZE, Grouped

# With one row a cell, only differences in the effect can show overdispersion, and fewer than this many cannot tell
# it from an effect that really varies.
FEWEST_FREE = 6
ALPHA = 0.05
_ABSORBED = 0.99
_PIECES = 200


@dataclass(frozen=True)
class RowErrors:
    """What the rows' own spread says of the error."""

    # Rows or clusters by arms. A column's squares sum to the variance of that arm's mean.
    errors: Floats
    freedom: float
    # Against no more spread than the people's.
    p_value: float


@dataclass(frozen=True)
class Standardised:
    means: list[Quantity]
    # The effect's variance over what independent people would give. None where theirs is not known.
    overdispersion: float | None
    # Whether that is beyond chance, or the study's own word.
    by_rows: bool
    # How many times as wide the interval is because the study does not say who got the treatment.
    widening: float = 1.0


class Cells:
    """A cell holds the rows of one arm in one stratum."""

    def __init__(self, sample: Sample, stratum: Ints) -> None:
        assert sample.sizes is not None
        self.sample, self.stratum, self.sizes = sample, stratum, sample.sizes
        self.measure = Grouped.read(sample.question)
        self.cell: Ints = pd.factorize(stratum * len(sample.arms) + sample.arm)[0]
        # Strata by arms.
        self.weights = group_sums(sample.weights[:, None] * sample.in_arm, stratum)
        self.paired = int(self.weights[:, :2].all(axis=1).sum())

    @property
    def is_thin(self) -> bool:
        """Whether most cells have one row, as in a pivot table."""
        return 2 * (len(self.cell) - self.cell.max() - 1) < len(self.weights)

    @cached_property
    def members(self) -> Floats:
        """Each row's share of the population asked about."""
        propensity = np.maximum(self.weights / self.weights.sum(axis=1, keepdims=True), 1e-100)
        members = self.sample.weights * membership(self.sample, propensity[self.stratum])
        return members / members.sum()

    @cached_property
    def loadings(self) -> Floats:
        """Rows by arms: how each arm's mean moves with each row's rate."""
        sample, shares = self.sample, group_sums(self.members, self.stratum)
        within = sample.weights / group_sums(sample.weights, self.cell)[self.cell]
        loadings = sample.in_arm * (shares[self.stratum] * within)[:, None]
        for arm in np.flatnonzero(~self.weights.all(axis=0)):
            stands_for = self._of_stratum * (shares * (self.weights[:, arm] == 0))[self.stratum]
            fit = self._effects
            direction = fit.whitening.T @ (stands_for @ self._step_to(int(arm)))
            loadings[:, arm] += stands_for + fit.basis @ direction * fit.root
        return loadings

    @cached_property
    def rates(self) -> Floats:
        """Strata by arms. An empty cell gets its stratum's rate, moved by the effect in strata like it."""
        sample = self.sample
        totals = group_sums((sample.weights * sample.outcome)[:, None] * sample.in_arm, self.stratum)
        rates = totals / np.maximum(self.weights, 1e-300)
        for arm in np.flatnonzero(~self.weights.all(axis=0)):
            moved = sample.outcome + self._step_to(int(arm)) @ self._effects.coefficients
            empty = self.weights[:, arm] == 0
            rates[empty, arm] = group_means(moved, self.stratum, sample.weights)[empty]
        return rates

    @cached_property
    def _of_stratum(self) -> Floats:
        return self.sample.weights / self.weights.sum(axis=1)[self.stratum]

    @cached_property
    def _modifiers(self) -> Floats:
        """What the effect may follow, as far as the strata can bear: their level, then the columns' main effects."""
        sample, ones = self.sample, np.ones((len(self.cell), 1))
        if self.paired < FEWEST_FREE + 2 or sample.clusters is not None:
            return ones
        level = with_intercept(standardised(group_means(sample.outcome, self.stratum, sample.weights)[self.stratum]))
        names = [
            name
            for name, it in sample.covariates.items()
            if not is_text(it) and (it.dtype != "category" or it.nunique() <= DENSE_LEVELS)
        ]
        full = np.column_stack([level, textbook_columns(sample.covariates[names]).values])
        return full if full.shape[1] + max(FEWEST_FREE, full.shape[1]) <= self.paired else level

    def _terms(self, in_arm: Floats) -> Floats:
        return (in_arm[:, 1:, None] * self._modifiers[:, None, :]).reshape(len(in_arm), -1)

    def _step_to(self, arm: int) -> Floats:
        return self._terms(np.eye(len(self.sample.arms))[arm] - self.sample.in_arm)

    @cached_property
    def _effects(self) -> LeastSquares:
        """The effect within strata, each of which has a level of its own."""
        sample = self.sample
        design, target = (
            demeaned(it, self.stratum, sample.weights) for it in (self._terms(1.0 * sample.in_arm), sample.outcome)
        )
        return least_squares(design * (np.abs(design) > 1e-12), target, sample.weights)

    @property
    def is_chance(self) -> bool:
        return self.sample.reported_kind == "binary"

    @cached_property
    def noise(self) -> Floats | None:
        """The variance of each row's rate if its people are independent. None where their spread is not known."""
        sample, holds = self.sample, self.measure.holds
        rate = group_means(sample.outcome, self.cell, sample.weights)[self.cell]
        if holds == "events":
            return np.maximum(rate, 0) / self.sizes
        if holds != "each" and not self.is_chance:
            return None
        people = group_sums(self.sizes, self.cell)[self.cell]
        # One person shows no spread, and is compared with the whole arm.
        centre = np.where(people >= 2, rate, group_means(sample.outcome, sample.arm, sample.weights)[sample.arm])
        own = (sample.outcome - centre) ** 2 + self.is_chance * np.maximum(sample.outcome * (1 - sample.outcome), 0)
        spread = group_means(own, self.cell, sample.weights)[self.cell] * np.maximum(people, 2)
        spread /= np.where(people >= 2, people - 1, 2)
        rounding = _last_digit(sample.outcome, self.sizes) ** 2 / 12 if holds in ("share", "percent") else 0
        return spread / self.sizes + rounding

    def standardised(self, judged: "Cells | None" = None) -> Standardised:
        """Each arm's mean. The rows' spread is `judged` within finer strata, if given."""
        judged, noise, whole = judged or self, self.noise, self.measure.whole_rows
        is_clustered = self.sample.clusters is not None
        # A row with so few events may be one person, whose events are not independent whoever got the treatment.
        may_be_people = self.measure.holds == "events" and np.mean(self.sample.outcome * self.sizes) < LIKELY_SIZE
        skips_rows = self.measure.holds == "each" or (whole is False and noise is not None and not may_be_people)
        rows = judged.row_errors(self.loadings) if whole or is_clustered or not skips_rows else None
        if noise is None:
            rows = self._enough(rows)
            return Standardised(self._means(rows.errors, rows.freedom), None, True)
        people = self.loadings * np.sqrt(noise)[:, None]
        ratio = _variance(rows.errors) / (_variance(people) or math.inf) if rows else 1.0
        if whole or is_clustered:
            rows = self._enough(rows)
            return Standardised(self._means(rows.errors if ratio > 1 else people, rows.freedom), max(ratio, 1), True)
        few = self._few_events()
        if rows and not (judged.is_thin and judged.paired < FEWEST_FREE + 2):
            is_sure = ratio > 1 and rows.p_value < ALPHA
            if is_sure or not (judged.is_thin or few.any()):
                # About the wider of two intervals: the people's, and Student's from the rows alone.
                freedom = max(rows.freedom, 2) / np.clip(ratio, 1e-3, 1) ** 2
                widening = Interval.around(0, math.sqrt(max(ratio, 1)), freedom).high / NORMAL_REACH
                return Standardised(
                    self._means(rows.errors if ratio > 1 else people, freedom), max(ratio, 1), is_sure, widening
                )
        return Standardised(self._with_few_events(people, few) if few.any() else self._means(people), 1.0, False)

    def _enough(self, rows: RowErrors | None) -> RowErrors:
        measure = self.measure
        if measure.holds is None and (rows is None or rows.freedom < FEWEST_FREE):
            seen = (
                f"“{measure.outcome}” may be a count or an amount, and the rows are too few to show how far "
                f"“{measure.size}” differ in it."
            )
            raise measure.what_it_holds(seen, "events", "amount")
        if rows is not None:
            return rows
        if self.noise is None:
            cause = f"The table does not show how far “{measure.size}” differ in “{measure.outcome}”"
        else:
            cause = "Whole rows got the treatment, and the table does not show how far such rows differ anyway"
        raise Refusal(f"{cause}, so chance cannot be judged.", "Give several rows for each group, such as one a day.")

    def row_errors(self, loadings: Floats) -> RowErrors | None:
        """None if the rows leave nothing by which to judge their spread."""
        from scipy.special import chdtrc

        sample, weights, clusters = self.sample, self.sample.weights, self.sample.clusters
        if self.is_thin or clusters is not None:
            groups, residuals, basis = self.stratum, self._effects.residuals, self._effects.basis
        else:
            groups, residuals, basis = self.cell, demeaned(sample.outcome, self.cell, weights), loadings[:, :0]
        totals = group_sums(weights, groups)
        if (free := len(sample) - len(totals) - basis.shape[1]) < 1:
            return None
        leverage = weights / totals[groups] + (basis**2).sum(axis=1)
        lone = leverage > _ABSORBED if clusters is None else np.zeros(len(sample), bool)
        noise = 1 / self.sizes if self.noise is None else self.noise
        expected = weights * noise * np.maximum(1 - leverage, 0) + 1e-300
        pearson = float(weights @ residuals**2 / expected.sum())
        evenness = (expected.sum() / expected.max()) ** 2 / ((expected / expected.max()) ** 2).sum()
        pooled = max(float(min(free, evenness * np.average(1 - leverage, weights=expected))), 1)

        contrast = loadings[:, TREATED] - loadings[:, CONTROL]
        if clusters is not None:
            leverage = _absorbed(contrast, weights, groups, basis, clusters)
        seen = from_loadings(0, contrast * ~lone, residuals, leverage, clusters)
        restore = 1 / np.sqrt(np.maximum(1 - leverage, 1 - _ABSORBED))
        errors = group_sums(loadings * residuals[:, None], clusters) * restore[:, None]
        if clusters is None:
            # A row that nothing can be compared with is taken to be as noisy as the others.
            errors[lone] = loadings[lone] * np.sqrt(pearson * noise[lone])[:, None]
        share = min(seen.se**2 / (_variance(errors) or math.inf), 1)
        freedom = 1 / (share / min(seen.freedom(), free) + (1 - share) / pooled)
        return RowErrors(errors, freedom, float(chdtrc(pooled, pooled * pearson)))

    def _composition(self) -> Floats:
        """Strata by arms: the error from which people happen to make up the population."""
        counted = self.is_chance or self.measure.holds == "each"
        spread = np.sqrt(group_sums(self.members**2 / self.sizes, self.stratum)) * counted
        return spread[:, None] * (self.rates - self.sample.outcome @ self.loadings)

    def _means(self, errors: Floats, freedom: float = math.inf) -> list[Quantity]:
        columns = np.vstack([errors, self._composition()]).T
        return [from_errors(*it, freedom) for it in zip(self.sample.outcome @ self.loadings, columns, strict=True)]

    @cached_property
    def _rare(self) -> tuple[Floats, Floats]:
        """For each row: how many had the outcome that is rarer in its arm, and -1 where that is to be without."""
        sample = self.sample
        flipped = self.is_chance & (group_means(sample.outcome, sample.arm, sample.weights) > 0.5)[sample.arm]
        return np.round(self.sizes * np.where(flipped, 1 - sample.outcome, sample.outcome)).clip(0), 1 - 2.0 * flipped

    def _few_events(self) -> np.ndarray:
        """A flag for each arm."""
        has_events = self.is_chance or self.measure.holds == "events"
        return has_events & (group_sums(self._rare[0], self.sample.arm) < ENOUGH_EVENTS)

    def _with_few_events(self, people: Floats, few: np.ndarray) -> list[Quantity]:
        """Each event of such an arm is a source of error, with its skew, as if the table had a row for it."""
        sample, (counts, signs) = self.sample, self._rare
        normal, events = [self._composition()], []
        for arm, own in enumerate(sample.in_arm.T):
            each = np.repeat(
                (self.loadings * (signs / self.sizes)[:, None])[own], (counts * few[arm])[own].astype(int), 0
            )
            if spread := np.linalg.norm(each[:, arm]):
                events.append(each * np.linalg.norm(people[own, arm]) / spread)
            else:
                normal.append(people[own])
        # In many small parts of either sign, the rest has no skew.
        rest = np.linalg.qr(np.vstack(normal)).R / math.sqrt(2 * _PIECES)
        errors = np.vstack([*events, np.tile(np.vstack([rest, -rest]), (_PIECES, 1))])
        means = []
        for value, column, loadings in zip(sample.outcome @ self.loadings, errors.T, self.loadings.T, strict=True):
            one = float(loadings**2 @ (1 / self.sizes))
            moves = (-value * one / (1 + one), (1 - value) * one / (1 + one)) if self.is_chance else (0.0, one)
            means.append(replace(from_errors(value, column, math.inf), unseen={Unseen(*moves): 1}))
        return means


def spread_within_rows(sample: Sample) -> Floats | None:
    """The standard deviation among each row's people, or units of exposure. None where it is not known."""
    if sample.reported_kind == "binary":
        return np.sqrt(sample.outcome * (1 - sample.outcome))
    return np.sqrt(sample.outcome) if Grouped.read(sample.question).holds == "events" else None


def _variance(errors: Floats) -> float:
    return float(((errors[:, TREATED] - errors[:, CONTROL]) ** 2).sum())


def _absorbed(loadings: Floats, weights: Floats, groups: Ints, basis: Floats, clusters: Ints) -> Floats:
    """The share of each cluster's variance that the groups' levels and the basis take from its residuals."""
    part = pd.factorize(clusters * (groups.max() + 1) + groups)[0]
    first = np.unique(part, return_index=True)[1]
    by_levels = group_sums(
        group_sums(loadings, part) ** 2 / group_sums(weights, groups)[groups[first]], clusters[first]
    )
    by_basis = (group_sums(basis * (loadings / np.sqrt(weights))[:, None], clusters) ** 2).sum(axis=1)
    return (by_levels + by_basis) / np.maximum(group_sums(loadings**2 / weights, clusters), 1e-300)


def _last_digit(shares: Floats, sizes: Floats) -> float:
    """The step to which shares were rounded. 0 if they give back whole counts."""
    if np.allclose(shares * sizes, np.round(shares * sizes), rtol=0, atol=1e-6):
        return 0.0
    return next((10.0**-digits for digits in range(2, 7) if np.allclose(shares, shares.round(digits), 0, 1e-12)), 0.0)
