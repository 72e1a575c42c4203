"""Per-row effects beside EconML's causal forest: python -m benchmarks.segments [--accuracy | --rates]."""

import argparse
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.simulation import sample_of, table_of
from benchmarks.timing import seconds
from core.base.arrays import Floats
from core.base.work import Work, cores
from core.estimate.nuisance import fit_nuisances
from core.segments.cate_data import CateData, EffectModifiers, gather
from core.segments.decision import Stakes, decide
from core.segments.effects import Segments, find_segments
from core.segments.learners.table import Choice

NAMES = tuple(f"x{at}" for at in range(10))
Shape = Callable[[Floats], Floats]
SHAPES: dict[str, Shape] = {
    "constant": lambda x: np.full(len(x), 0.5),
    "faint line": lambda x: 0.5 + 0.15 * x[:, 3],
    "two steps": lambda x: 1.0 * (x[:, 3] > 0.3) + (x[:, 0] < -0.5) - 0.2,
    "wave": lambda x: 0.5 + np.sin(2 * x[:, 3]),
    "interaction": lambda x: 0.5 + np.tanh(x[:, 3] * x[:, 4]),
    "many small": lambda x: 0.5 + 0.2 * x.sum(axis=1),
}


def world(shape: Shape, rows: int, seed: int) -> tuple[pd.DataFrame, Floats]:
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, len(NAMES)))
    treated = rng.logistic(size=rows) < 0.6 * x[:, 0] + 0.5 * np.sin(x[:, 1])
    usual = x[:, 0] + np.sin(x[:, 1]) + 0.5 * x[:, 2] ** 2
    outcome = usual + treated * shape(x) + rng.normal(size=rows)
    return pd.DataFrame(x, columns=NAMES).assign(t=1 * treated, y=outcome), shape(x)


def cate_data(frame: pd.DataFrame, **kinds: Any) -> CateData:
    """Of `t` on `y`, by the columns that begin with x. From the table, so a time includes the nuisance fits."""
    table, names, work = table_of(frame, **kinds), tuple(frame.filter(regex="^x")), Work(threads=cores())
    sample = sample_of(table, question={"treatment": "t", "outcome": "y", "confounders": names})
    return gather(table, sample, EffectModifiers(names, True), lambda: fit_nuisances(sample, 0, work), 0, work)


def ours(frame: pd.DataFrame) -> tuple[CateData, Segments]:
    return (data := cate_data(frame)), find_segments(data, Choice("auto"), 0, Work(threads=cores()))


def forest(frame: pd.DataFrame, *, boosted: bool) -> Floats:
    """With EconML's default first stages, or with the quicker boosted ones that a careful user would pass."""
    from econml.dml import CausalForestDML
    from lightgbm import LGBMClassifier, LGBMRegressor

    small = {"num_leaves": 8, "n_jobs": 1, "verbose": -1}
    stages = {"model_y": LGBMRegressor().set_params(**small), "model_t": LGBMClassifier().set_params(**small), "cv": 5}
    x = frame[list(NAMES)].to_numpy()
    with warnings.catch_warnings(action="ignore"):
        model = CausalForestDML(discrete_treatment=True, random_state=0, **stages if boosted else {})
        return np.mean(model.fit(frame["y"], frame["t"].astype(int), X=x).effect_interval(x), axis=0)


def accuracy() -> None:
    print("| effect, 4,000 rows | error of auto | error of the forest | intervals cover |\n| --- | --- | --- | --- |")
    for name, shape in SHAPES.items():
        frame, truth = world(shape, 4_000, 0)
        effects = ours(frame)[1].effects
        errors = [np.sqrt(np.mean((one - truth) ** 2)) for one in (effects.values[:, 0], forest(frame, boosted=True))]
        covered = np.mean((effects.low[:, 0] <= truth) & (truth <= effects.high[:, 0]))
        print(f"| {name} | {errors[0]:.2f} | {errors[1]:.2f} | {covered:.0%} |")


def speed() -> None:
    frame = world(SHAPES["two steps"], 20_000, 1)[0]
    mine, theirs = seconds(lambda: ours(frame)), seconds(lambda: forest(frame, boosted=False))
    print("| effects with intervals | auto | causal forest | times faster |\n| --- | --- | --- | --- |")
    print(f"| 20,000 rows, 10 columns | {mine:.2f} s | {theirs:.1f} s | {theirs / mine:.0f} |")


def rates(repeats: int = 20) -> None:
    print("| effect, 3,000 rows | variation claimed | rows' intervals cover | gain's interval covers |")
    print("| --- | --- | --- | --- |")
    for name, shape in SHAPES.items():
        results = []
        for seed in range(repeats):
            frame, truth = world(shape, 3_000, seed)
            evidence, found = ours(frame)
            decision, effects = decide(evidence, found, Stakes(0.4, 1, 1), 0), found.effects
            covered = np.mean((effects.low[:, 0] <= truth) & (truth <= effects.high[:, 0]))
            gain = np.mean((truth - 0.4) * decision.arm)
            results.append((found.varies, covered, decision.gain.low <= gain <= decision.gain.high))
        print(f"| {name} | " + " | ".join(f"{rate:.0%}" for rate in np.array(results, float).mean(axis=0)) + " |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rates", action="store_true", help="how often the test and the intervals are right, instead")
    parser.add_argument("--accuracy", action="store_true", help="each row's error, instead")
    asked = parser.parse_args()
    (rates if asked.rates else accuracy if asked.accuracy else speed)()
