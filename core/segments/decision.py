"""Whom to treat, and that policy's value by doubly robust scores (Athey and Wager, 2021). No model is fitted here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.base.arrays import Floats, Ints
from core.base.refusal import Refusal
from core.base.words import listed, quoted
from core.estimate.inference import Interval
from core.segments.budget import Budget
from core.segments.cate_data import CateData
from core.segments.effects import Segments
from core.segments.ranking import Priority, qini_curve


@dataclass(frozen=True)
class Stakes:
    cost: float | Mapping[str, float]
    # What one more unit of the outcome is worth: negative if less is better.
    worth: float
    # The largest share of the rows, and the most that may be spent on all of them together.
    budget: float
    money: float | None = None

    def costs(self, arms: tuple[str, ...]) -> Floats:
        """Of each treatment."""
        if not isinstance(self.cost, Mapping):
            return np.full(max(len(arms) - 1, 1), float(self.cost))
        remedy = f"Give a cost for each of {listed(arms[1:])}." if arms else "Give one number: the extra dose's cost."
        if unknown := [label for label in self.cost if label not in arms[1:]]:
            raise Refusal(f"There is a cost for {quoted(unknown[0])}, which is not one of the treatments.", remedy)
        if len(self.cost) < max(len(arms) - 1, 1):
            raise Refusal("A treatment has no cost.", remedy)
        return np.array([self.cost[label] for label in arms[1:]])

    def net(self, effects: Floats, arms: tuple[str, ...]) -> Floats:
        """What each treatment is worth to each row, less its cost."""
        return self.worth * effects - self.costs(arms)

    def limits(self, arms: tuple[str, ...], cases: float) -> Budget:
        return Budget.of(self.budget, self.costs(arms), math.inf if self.money is None else self.money / cases)


@dataclass(frozen=True)
class Decision:
    stakes: Stakes
    # By the final model: each row's recommended arm, 0 for none, and the share of rows for each arm but that.
    arm: Ints
    shares: tuple[float, ...]
    # The share that is worth treating, were there no budget.
    worthwhile: float
    # What the list costs, and whether either budget keeps any row from its best treatment.
    spent: float
    is_limited: bool
    # Whether both budgets allow the best single treatment for everybody.
    affords_all: bool
    # On held-out rows, for each row of all, net of costs: over treating nobody, everybody, and as many at random.
    gain: Interval
    over_everybody: Interval
    over_random: Interval
    # The best single arm, which is also what a random pick gets, and what giving it to everybody gains.
    best_for_all: int
    everybody: Interval
    # The columns share, value, low, high and random.
    curve: pd.DataFrame

    @property
    def share(self) -> float:
        return sum(self.shares)


def policy_value(data: CateData, policy: Floats, rewards: Floats) -> Interval:
    """Of a policy, or of the difference between two. Rounding makes two equal ones differ by exactly 0."""
    return data.mean((policy.round(9) * rewards).sum(axis=1)).interval()


def decide(data: CateData, found: Segments, stakes: Stakes, seed: int) -> Decision:
    weights = data.weights
    final, held_out, rewards = (
        stakes.net(one, found.arms) for one in (found.effects.values, found.held_out, data.scores)
    )
    budget = stakes.limits(found.arms, data.cases)
    # Money is spent on the rows that are listed, and not on those whose lost outcomes they make up for.
    arm = budget.recommend(final, weights if stakes.money is None else data.sample.weights, seed)
    policy = budget.policy(held_out, weights)
    best_for_all = int((weights @ rewards).argmax())
    to_all = np.eye(rewards.shape[1])[best_for_all]
    everybody = policy_value(data, to_all, rewards)
    own_best = rewards[np.arange(len(rewards)), held_out.argmax(axis=1)]
    return Decision(
        stakes=stakes,
        arm=arm,
        shares=tuple(float(np.average(arm == at + 1, weights=weights)) for at in range(final.shape[1])),
        worthwhile=float(np.average(final.max(axis=1) > 0, weights=weights)),
        spent=data.cases * float(np.average(np.r_[0, budget.costs][arm], weights=data.sample.weights)),
        is_limited=bool((arm != np.where(final.max(axis=1) > 0, final.argmax(axis=1) + 1, 0)).any()),
        affords_all=bool(budget.share >= 1 and budget.costs[best_for_all] <= budget.money),
        gain=policy_value(data, policy, rewards),
        over_everybody=policy_value(data, policy - to_all, rewards),
        over_random=policy_value(data, policy - to_all * np.average(policy.sum(axis=1), weights=weights), rewards),
        best_for_all=best_for_all + 1,
        everybody=everybody,
        curve=qini_curve(data, Priority.by(held_out.max(axis=1), weights), own_best, everybody.value),
    )
