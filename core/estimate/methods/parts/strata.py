"""Comparisons within strata, weighted by each one's share of the population (Rosenbaum and Rubin, 1984)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.estimate.inference import Quantity
from core.estimate.methods.parts.balance import BiasCorrected
from core.estimate.sample import CONTROL, TREATED, Sample
from core.numerics.groups import group_means, group_sums


@dataclass(frozen=True)
class Stratified:
    arms: list[BiasCorrected]
    means: list[Quantity]
    # For each arm, its mean outcome in each of its strata; NaN where it has no rows.
    cells: list[Floats]

    @property
    def row_weights(self) -> Floats:
        return np.sum([arm.weights for arm in self.arms], axis=0)


def equal_bins(values: Floats, weights: Floats, count: int) -> Ints:
    """Bins of about equal weight, numbered upwards. Equal values share a bin, and reversing the values mirrors them."""
    place = np.unique(values, return_inverse=True)[1]
    shares = np.bincount(place, weights) / weights.sum()
    centred = np.cumsum(shares) - shares / 2 - 0.5
    # A value exactly on a boundary goes inwards, whichever way rounding falls.
    return np.floor(count * (0.5 + centred * (1 - 1e-7)) + 1e-10).astype(int)[place]


def units_within(sample: Sample, strata: Ints) -> Ints:
    """Strata by arms: how many independent rows or clusters each cell has."""
    width = len(sample.arms)
    cell: Ints = strata * width + sample.arm
    if sample.clusters is not None:
        cell = np.unique(cell * len(sample) + sample.clusters) // len(sample)
    return np.bincount(cell, minlength=(strata.max() + 1) * width).reshape(-1, width)


def stratify(sample: Sample, strata: Sequence[Ints], people: Floats, design: Floats) -> Stratified:
    """`strata` has each row's stratum once for each arm wanted. `design` holds what still varies within a stratum."""
    own_weights = [sample.weights * (sample.treatment == arm) for arm in range(len(strata))]
    arms = []
    for arm, (stratum, own) in enumerate(zip(strata, own_weights, strict=True)):
        stands_for = group_sums(people, stratum)[stratum] * (own / (group_sums(own, stratum)[stratum] + 1e-300))
        arms.append(BiasCorrected.of(sample, arm, design, people, stands_for))
    residuals = np.sum([arm.fit.residuals * (own > 0) for arm, own in zip(arms, own_weights, strict=True)], axis=0)
    compared = np.sum(own_weights, axis=0)

    means, cells = [], []
    for balanced, stratum, own in zip(arms, strata, own_weights, strict=True):
        # A cell of one unit shows nothing of its own noise, so there the stratum's arms are judged together.
        thin = (units_within(sample, stratum)[:, : len(strata)] == 1).any(axis=1)
        pool = np.where(thin[stratum], compared, own)
        means.append(balanced.mean(group_means(residuals, stratum, pool)[stratum], _restore(sample, stratum, pool)))
        expected = balanced.expected(group_means(residuals, stratum, own)[stratum])
        over = np.where(group_sums(people, stratum)[stratum] > 0, people, own)
        cells.append(np.where(group_sums(own, stratum) > 0, group_means(expected, stratum, over), np.nan))
    return Stratified(arms, means, cells)


def strata_table(sample: Sample, strata: Ints, found: Stratified) -> pd.DataFrame:
    """A row for each stratum. Shares times differences add up to the effect."""
    people = found.arms[CONTROL].people
    table: dict[str, Floats | Ints] = {}
    for arm in (CONTROL, TREATED):
        table[f"Rows: {sample.arms[arm]}"] = group_sums(sample.treatment == arm, strata).astype(int)
    for arm in (CONTROL, TREATED):
        table[f"Mean outcome: {sample.arms[arm]}"] = found.cells[arm]
    table["Difference"] = found.cells[TREATED] - found.cells[CONTROL]
    table["Share of the answer"] = group_sums(people, strata) / people.sum()
    return pd.DataFrame(table)


def _restore(sample: Sample, strata: Ints, pool: Floats) -> Floats:
    held = pool
    if sample.clusters is not None:
        unit = pd.factorize(strata * len(sample) + sample.clusters)[0]
        held = np.bincount(unit, pool)[unit]
    leverage = held / np.maximum(group_sums(pool, strata)[strata], 1e-300)
    # A stratum that is one whole cluster loses nothing: its arms' residuals still differ.
    return 1 / np.sqrt(np.where(leverage < 1 - 1e-9, 1 - leverage, 1))
