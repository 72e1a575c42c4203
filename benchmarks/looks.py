"""Coverage of an experiment's further intervals: python -m benchmarks.looks [--repeats N] [--table FILE Y EARLIER].

Rows are drawn from a population and assigned by lot. The effect is planted by wiping out a share of the untreated
rows' outcomes, which keeps their shape and makes the truth a share of the population's mean.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.scorecard import analysis_of
from benchmarks.timing import heading, row
from core.estimate.inference import Interval
from core.study.analysis import Analysis
from core.study.steps.estimate import estimate
from core.study.steps.scorecard import history, scorecard
from core.study.steps.segments import subgroups

WIPED, LOOKS = 0.2, 20
QUESTION = {"treatment": "arm", "outcome": "y", "control": "a", "treated": "b", "confounders": [], "copies": False}


class Trial:
    def __init__(self, population: pd.DataFrame, rows: int, random: np.random.Generator) -> None:
        keen = population["earlier"] > population["earlier"].median()
        # The whole effect, and that among rows with low and with high earlier values.
        self.truth, self.low, self.high = (
            WIPED * it.mean() for it in (population.y, *(population.y[keen == so] for so in (0, 1)))
        )
        self.rows = population.assign(keen=1.0 * keen).sample(
            rows, replace=True, random_state=random, ignore_index=True
        )
        self.random, self.coin = random, random.random(rows) < 0.5

    def analysis(self, arm: Any, treated: Any, question: dict[str, Any], columns: Any, **sections: Any) -> Analysis:
        y = self.rows.y * (treated | (self.random.random(len(self.rows)) > WIPED))
        frame = self.rows.assign(y=y, arm=pd.Categorical(np.array(list("abcd"))[1 * arm])).assign(**columns)
        return analysis_of(frame, question=QUESTION | question, **sections)


def covers(found: Interval | None, truth: float) -> bool:
    return found is None or found.low <= truth <= found.high


def every_look(trial: Trial) -> bool:
    days, options = np.arange(len(trial.rows)) % LOOKS, {"sequential": True, "time": "day"}
    past = trial.analysis(trial.coin, trial.coin, {}, {"day": days}, scorecard=options).get(history)
    return all(covers(look.effects["b"].difference, trial.truth) for look in past.looks)


def no_fading(trial: Trial) -> bool:
    halves = {"day": np.arange(len(trial.rows)) % 2}
    past = trial.analysis(trial.coin, trial.coin, {}, halves, scorecard={"time": "day"}).get(history)
    return covers(past.fading["b"].change, 0)


def lost(trial: Trial) -> bool:
    """No effect, and the worst fifth of one arm is gone, which puts the truth at the very end of the bounds."""
    worst = trial.rows.y.rank(method="first", pct=True) <= 0.2
    kept = {"y": trial.rows.y.mask(worst & trial.coin)}
    loss = trial.analysis(trial.coin, True, {}, kept, scorecard={}).get(scorecard).primary.cells[0].loss
    return loss is not None and covers(loss.difference, 0)


def pairs(trial: Trial) -> bool:
    arm = trial.random.integers(0, 4, len(trial.rows))
    card = trial.analysis(arm, arm == 1, {}, {}, scorecard={}).get(scorecard)
    return all(
        covers(it.cell.difference, trial.truth * ((it.cell.level == "b") - (it.level == "b"))) for it in card.pairs
    )


def compliers(trial: Trial) -> bool:
    took = trial.coin & (trial.rows.keen == 1)
    card = trial.analysis(trial.coin, took, {}, {"took": 1.0 * took}, scorecard={"took": "took"}).get(scorecard)
    found = card.primary.cells[0].compliance
    return found is not None and covers(found.effect, trial.high)


def interaction(trial: Trial) -> bool:
    second = trial.random.random(len(trial.rows)) < 0.3
    analysis = trial.analysis(trial.coin, trial.coin & second, {"second_treatment": "z"}, {"z": 1.0 * second})
    found = analysis.get(estimate).figures["interaction"]
    return isinstance(found, Interval) and covers(found, trial.truth)


def subgroup_gap(trial: Trial) -> bool:
    named = {"by": ["keen"], "subgroups": ["keen"]}
    gaps = trial.analysis(trial.coin, trial.coin, {}, {}, segments=named).get(subgroups).differences
    assert gaps is not None
    gap = gaps.iloc[0]
    return bool(gap["low"] <= (trial.high - trial.low) * (1 if gap["group"] == "1" else -1) <= gap["high"])


FIGURES: dict[str, Callable[[Trial], bool]] = {
    f"all {LOOKS} looks": every_look,
    "early against late": no_fading,
    "a fifth lost": lost,
    "all three pairs": pairs,
    "compliers": compliers,
    "interaction": interaction,
    "between subgroups": subgroup_gap,
}


def shoppers() -> pd.DataFrame:
    random = np.random.default_rng(0)
    habit = random.gamma(1, 3, 200_000)
    return pd.DataFrame({"y": random.poisson(habit), "earlier": random.poisson(habit)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--rows", type=int, default=4000)
    parser.add_argument("--table", nargs=3, action="append", default=[], help="real rows, in place of simulated counts")
    given = parser.parse_args()
    real = {
        y: pd.read_csv(file)[[y, earlier]].dropna().set_axis(["y", "earlier"], axis=1)
        for file, y, earlier in given.table
    }
    heading("outcome", *FIGURES)
    for name, population in (real or {"simulated counts": shoppers()}).items():
        random = np.random.default_rng(1)
        trials = (Trial(population, given.rows, random) for _ in range(given.repeats))
        held = np.mean([[figure(trial) for figure in FIGURES.values()] for trial in trials], axis=0)
        row(name, *(f"{share:.1%}" for share in held))
