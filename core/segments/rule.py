"""A policy tree (Athey and Wager, 2021), fitted to the CATE model in place of the scores and valued by the scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.base.arrays import Floats
from core.estimate.inference import Interval
from core.segments.budget import Budget
from core.segments.cate_data import CateData
from core.segments.decision import Stakes, policy_value
from core.segments.effects import Segments
from core.segments.training import some_rows
from core.segments.tree import Path, Questions, members

# The targets are a model's smooth predictions, so a few thousand rows find the rule as well as a million.
MOST_ROWS = 4_000
SMALLEST_GROUP = 0.02


@dataclass(frozen=True)
class Clause:
    conditions: Path
    arm: int
    # The share of all rows that meet the conditions, and how many of those the budget reaches.
    share: float
    reached: float
    # What treating one of them is predicted to gain.
    net: float


@dataclass(frozen=True)
class Rule:
    # Best first. Rows that meet none are not treated.
    clauses: tuple[Clause, ...]
    # For each row of all: the gain over treating nobody, and what is lost against the full model.
    gain: Interval
    loss: Interval


def policy_tree(data: CateData, found: Segments, stakes: Stakes, depth: int, seed: int) -> Rule:
    """It is judged by finding it again without each fold, and applying that to the fold."""
    frame, weights = data.frame, data.weights
    some = some_rows(len(frame), MOST_ROWS, seed)
    final = stakes.net(found.effects.values, found.arms)
    budget = stakes.limits(found.arms, data.cases)
    questions = Questions.about(frame.iloc[some], final[some], weights[some])

    def clauses_for(net: Floats) -> tuple[Clause, ...]:
        rules = (
            _clauses(_paths(questions, net[some] - hurdle, weights[some], depth), frame, net, weights, budget, hurdle)
            for hurdle in _hurdles(net, weights, budget)
        )
        return max(rules, key=lambda clauses: sum(one.share * one.reached * one.net for one in clauses))

    policy = np.zeros(final.shape)
    for fold, effects in enumerate(found.without):
        for clause in clauses_for(stakes.net(effects.astype(float), found.arms)):
            policy[members(clause.conditions, frame) & (found.folds == fold), clause.arm - 1] = clause.reached
    rewards = stakes.net(data.scores, found.arms)
    full = budget.policy(stakes.net(found.held_out, found.arms), weights)
    gain, loss = (policy_value(data, part, rewards) for part in (policy, full - policy))
    return Rule(clauses_for(final), gain, loss)


def _hurdles(net: Floats, weights: Floats, budget: Budget) -> list[Floats]:
    """Under a budget, a group must beat the next row in line. A coarse one may not, so lower bars are tried too."""
    few = slice(None, None, len(net) // MOST_ROWS + 1)
    bar = budget.prices(net[few], weights[few])[0] * budget.costs
    if budget.share < 1:
        best = (net - bar).max(axis=1)
        bar = bar + max(float(np.quantile(best, 1 - budget.share, weights=weights, method="inverted_cdf")), 0)
    return [part * bar for part in (1, 0.8, 0.4)] if bar.any() else [bar]


def _paths(questions: Questions, margin: Floats, weights: Floats, depth: int) -> list[Path]:
    margin = margin / (np.average(np.abs(margin).max(axis=1), weights=weights) or 1)
    return questions.grow(margin, weights, _best_action, depth, 0.004 * weights.sum(), SMALLEST_GROUP)


def _best_action(sums: Floats) -> Floats:
    return np.maximum(sums[..., 1:].max(axis=-1), 0)


def _clauses(
    paths: list[Path], frame: pd.DataFrame, net: Floats, weights: Floats, budget: Budget, hurdle: Floats
) -> tuple[Clause, ...]:
    shares = np.array([members(path, frame) for path in paths]) * weights / weights.sum()
    sizes = shares.sum(axis=1)
    means = shares @ net / sizes[:, None]
    merits = np.where(means > 0, means - hurdle, -np.inf)
    clauses, rows, money = [], budget.share, budget.money
    for at in np.argsort(-merits.max(axis=1), kind="stable"):
        best = int(merits[at].argmax())
        cost = float(budget.costs[best])
        room = min(rows, money / cost) if cost > 0 else rows
        if means[at, best] > 0 and room > 1e-9:
            reached = 1.0 if room > sizes[at] - 1e-9 else room / sizes[at]
            clauses.append(Clause(paths[at], best + 1, float(sizes[at]), float(reached), float(means[at, best])))
            rows, money = rows - reached * sizes[at], money - reached * sizes[at] * cost
    return tuple(clauses)
