"""The scorecard's false wins, coverage, planning and speed: python -m benchmarks.scorecard [--repeats N]."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.simulation import analyse
from benchmarks.timing import heading, row, wall_and_cpu
from core.base.work import Work, cores
from core.data.table import Table
from core.scorecard.result import Scorecard
from core.study.analysis import Analysis
from core.study.file import FilesBeside
from core.study.step import Step
from core.study.steps.data import table
from core.study.steps.scorecard import scorecard
from core.study.study import Study

ARMS = ["control", "blue", "green"]
QUESTION = {"treatment": "arm", "control": "control", "treated": "blue", "confounders": []}
METRICS: list[dict[str, Any]] = [
    {"column": "bought"},
    {"column": "revenue", "baseline": ["revenue before"]},
    {"column": "clicks", "denominator": "visits", "baseline": ["clicks before"]},
    {"column": "seconds", "better": "lower"},
]
# Rows, the arms' shares, and the average rows of a user.
SETTINGS: dict[str, tuple[int, tuple[float, ...], int]] = {
    "3,000 rows, three even arms": (3000, (1, 1, 1), 1),
    "6,000 rows, split 80/10/10": (6000, (8, 1, 1), 1),
    "300 users of about 8 rows": (2400, (1, 1, 1), 8),
}


def experiment(
    random: np.random.Generator, rows: int, split: tuple[float, ...], each: int, lift: float
) -> pd.DataFrame:
    """Every metric of every arm but the control is lifted by `lift`. A tenth of the users have no earlier orders."""
    users = rows // each
    user = np.arange(rows) if each == 1 else random.integers(0, users, rows)
    arm = random.choice(len(split), users, p=np.divide(split, sum(split)))[user]
    keen, new = random.gamma(2, 0.5, users)[user], (random.random(users) < 0.1)[user]
    gain, visits = 1 + lift * (arm > 0), 1 + random.poisson(4 * keen)
    return pd.DataFrame(
        {
            "user": user,
            "arm": pd.Categorical.from_codes(arm, ARMS[: len(split)]),
            "orders": random.poisson(2 * keen * gain),
            "orders before": np.where(new, np.nan, random.poisson(4 * keen)),
            "bought": 1.0 * (random.random(rows) < gain * 0.3 * keen / (1 + keen)),
            "revenue": (random.random(rows) < 0.2) * gain * keen * random.lognormal(3, 0.8, rows),
            "revenue before": (random.random(rows) < 0.5) * keen * random.lognormal(3, 0.8, rows),
            "visits": visits,
            "clicks": random.poisson(gain * visits * keen / 2),
            "clicks before": random.poisson(3 * keen**2),
            "seconds": gain * random.lognormal(1, 0.6, rows),
        }
    )


def analysis_of(frame: pd.DataFrame, **sections: Any) -> Analysis:
    """With the table already read, which spares each repeat a file."""
    analysis = Analysis(Study.of({"data": "rows.csv", **sections}), FilesBeside(Path()), work=Work(threads=cores()))
    typed = frame.astype(dict.fromkeys(frame.select_dtypes("number"), float))
    kinds: Any = {name: "category" if column.dtype == "category" else "number" for name, column in typed.items()}
    analysis.results[analysis.fingerprint(table)] = Table(typed, kinds)
    return analysis


def scored(frame: pd.DataFrame, split: tuple[float, ...], each: int, metrics: list[Any]) -> Scorecard:
    question = {**QUESTION, "outcome": "orders", "baseline": ["orders before"], "cluster": "user" if each > 1 else None}
    options = {"metrics": metrics, "split": dict(zip(ARMS, split, strict=False))}
    return analysis_of(frame, question=question, scorecard=options).get(scorecard)


def accuracy(repeats: int) -> None:
    heading(
        "experiments",
        "noise: any win",
        "noise: false alarm",
        "primary lifts all covered",
        "others all covered",
        "least covered lift",
    )
    for position, (name, (rows, split, each)) in enumerate(SETTINGS.items()):
        random = np.random.default_rng(position)
        noise, real = (
            [scored(experiment(random, rows, split, each, lift), split, each, METRICS) for _ in range(repeats)]
            for lift in (0, 0.1)
        )
        wins = [any(cell.verdict == "win" for line in card.lines for cell in line.cells) for card in noise]
        held = np.array(
            [
                [not it.lift or it.lift.low <= 0.1 <= it.lift.high for line in card.lines for it in line.cells]
                for card in real
            ]
        )
        shares = wins, [bool(card.flaws) for card in noise], held[:, :2].all(axis=1), held[:, 2:].all(axis=1)
        row(name, *(f"{np.mean(flags):.1%}" for flags in shares), f"{held.mean(axis=0).min():.1%}")


def single(repeats: int) -> None:
    """Two arms and one metric, where no correction widens the interval."""
    heading("one lift alone, 2,000 rows", "covered")
    random = np.random.default_rng(10)
    for metric in [{"column": "orders", "baseline": ["orders before"]}, *METRICS]:
        asked: dict[str, Any] = {key: metric[key] for key in ("baseline", "denominator") if key in metric}
        question = {**QUESTION, "outcome": metric["column"], **asked}
        frames = (experiment(random, 2000, (1, 1), 1, 0.1) for _ in range(2 * repeats))
        lifts = [analysis_of(it, question=question, scorecard={}).get(scorecard).primary.cells[0].lift for it in frames]
        row(metric["column"], f"{np.mean([not it or it.low <= 0.1 <= it.high for it in lifts]):.1%}")


def million() -> Analysis:
    """Ten metrics, of which eight have earlier values and one is a ratio."""
    random = np.random.default_rng(0)
    frame = experiment(random, 1_000_000, (1, 1, 1), 1, 0.01).drop(columns="user")
    extra = [f"time on page {position}" for position in range(5)]
    for name in extra:
        frame[f"{name} before"] = random.lognormal(2, 0.5, len(frame))
        frame[name] = frame[f"{name} before"] * random.lognormal(0, 0.5, len(frame))
    metrics = [*METRICS, *({"column": name, "baseline": [f"{name} before"]} for name in extra)]
    question = {**QUESTION, "outcome": "orders", "baseline": ["orders before"]}
    return analyse(frame.round(2), cores(), question=question, scorecard={"metrics": metrics})


def speed(title: str, analysis: Analysis, answer: Step[Any]) -> None:
    wall_and_cpu(title, {step.doing: partial(analysis.get, step) for step in (table, answer)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=120, help="experiments for each figure; 0 only times it")
    if repeats := parser.parse_args().repeats:
        for part in (accuracy, single):
            part(repeats)
            print()
    speed("three arms, ten metrics, a million rows", million(), scorecard)
