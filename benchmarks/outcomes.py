"""How often the intervals for ratios, revenue, quantiles, durations and prices cover the truth, and how long they take.

`python -m benchmarks.outcomes [--repeats N] [--only WORD] [--speed]`
"""

import argparse
from collections import defaultdict
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import follow_up_worlds
from benchmarks.outcome_worlds import WORLDS, World
from benchmarks.quantile_worlds import QUANTILE_WORLDS
from benchmarks.simulation import analyse, sample_of, table_of
from benchmarks.timing import cpu_seconds, heading, row
from core.base.refusal import Refusal
from core.estimate.effect import estimate_effect
from core.estimate.inference import Interval
from core.estimate.result import Estimate
from core.study.steps.estimate import estimate


def estimated(frame: pd.DataFrame, question: dict[str, Any], method: str = "auto") -> Estimate:
    """As a study would, without going through a file."""
    return estimate_effect(sample_of(table_of(frame), question=question, estimate={"method": method}), method)


def coverage(name: str, world: World, repeats: int) -> None:
    truth, covered, errors = world.truth(), defaultdict(list), []
    courses = [world.draw(0, 500_000, arm) for arm in (0, 1)] if "event" in world.question else []
    for seed in range(1, repeats + 1):
        try:
            found = estimated(world.frame(seed), world.question)
        except Refusal:
            continue
        errors.append((found.effect - truth["effect"], found.se))
        for key, value in truth.items():
            interval = found.figures.get(key, found.interval)
            assert isinstance(interval, Interval)
            covered[key].append(interval.low <= value <= interval.high)
        if found.survival is not None:
            curves = [curve for _, curve in found.survival.groupby("arm", sort=False)]
            if seed == 1:
                risks = [[(it.left * (it.days <= time)).mean() for time in curves[0].time] for it in courses]
            covered["band"] += [
                ((it.low <= risk) & (risk <= it.high))[1:].all() for it, risk in zip(curves, risks, strict=True)
            ]
    error, se = np.mean(errors, axis=0)
    main, *others = (f"{key} {np.mean(hits):.1%}" for key, hits in covered.items())
    row(name, f"{world.rows:,}", len(errors), main.split()[1], f"{error / se:+.2f}", ", ".join(others))


def speed() -> None:
    heading("question", "rows", "CPU seconds", "pyfixest")
    for name in ("ratio, confounded", "revenue, confounded", "duration, confounded, curved", "price, 60 products"):
        world = WORLDS[name]
        estimated(world.frame(0), world.question)
        frame = world.frame(0, 120_000)
        ours = cpu_seconds(lambda frame=frame, world=world: estimated(frame, world.question))  # type: ignore[misc]
        row(name, f"{len(frame):,}", f"{ours:.2f}", _by_pyfixest(frame) if "sold" in frame else "")
    heading("question", "rows", "CPU seconds", "a plain average")
    for name in ("late start", "late entry, crossing hazards"):
        world = follow_up_worlds.WORLDS[name]
        estimated(world.frame(0), world.question)
        frame = world.frame(0, 120_000)
        plain = {key: world.question[key] for key in ("treatment", "outcome", "confounders")}
        row(
            name,
            f"{len(frame):,}",
            *(f"{cpu_seconds(partial(estimated, frame, it)):.2f}" for it in (world.question, plain)),
        )


def quantile_speed() -> None:
    """From a file to the answer, with the curve along all quantiles."""
    heading("question", "rows", "CPU seconds", "for the plain average")
    for name, rows in (("median, randomised", 300_000), ("median, confounded", 3000), ("median, confounded", 60_000)):
        world = QUANTILE_WORLDS[name]
        plain = {key: value for key, value in world.question.items() if key != "quantile"}
        estimated(world.frame(0), world.question)
        studies = (analyse(world.frame(0, rows), question=question) for question in (world.question, plain))
        row(name, f"{rows:,}", *(f"{cpu_seconds(partial(study.get, estimate)):.2f}" for study in studies))


def _by_pyfixest(frame: pd.DataFrame) -> str:
    if find_spec("pyfixest") is None:
        return "not installed"
    import pyfixest

    def fit() -> object:
        model = "sold ~ logged + advert | product + week"
        return pyfixest.fepois(model, frame.assign(logged=np.log(frame.price)), vcov={"CRV1": "product"})

    fit()
    return f"{cpu_seconds(fit):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=40)
    parser.add_argument("--only", default="")
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    if options.speed:
        speed()
        return quantile_speed()
    heading("world", "rows", "draws answered", "effect covered", "bias, in standard errors", "other intervals covered")
    for name, world in (WORLDS | QUANTILE_WORLDS | follow_up_worlds.WORLDS).items():
        if options.only in name:
            coverage(name, world, options.repeats)
    return None


if __name__ == "__main__":
    main()
