"""Hunts for confident wrong answers: python -m benchmarks.awkward [--draws N] [--seed N] [--traits A B --rows N]."""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.awkward_tables import TRAITS, AwkwardTable, random_table, table_with
from benchmarks.simulation import analyse
from core.base.refusal import Refusal
from core.study.steps.estimate import estimate

# In standard errors, as the interval's own half on that side implies them. Chance gives one in 2,000.
MISS = 3.5


@dataclass(frozen=True)
class Verdict:
    traits: tuple[str, ...]
    rows: int
    error: float = np.nan
    # The error in standard errors; NaN for a refusal.
    score: float = np.nan
    refusal: str = ""


def judge(table: AwkwardTable) -> Verdict:
    """The default's answer, from a CSV file."""
    try:
        found = analyse(table.frame, question=table.question).get(estimate)
    except Refusal as refusal:
        return Verdict(table.traits, len(table.frame), refusal=refusal.cause)
    error = found.effect - table.truth
    reach = found.effect - found.low if error > 0 else found.high - found.effect
    return Verdict(table.traits, len(table.frame), error, 1.96 * error / reach)


def summary(verdicts: pd.DataFrame) -> str:
    scores = verdicts.score.dropna()
    figures = f"{(scores.abs() <= 1.96).mean():.0%} | {scores.mean():+.2f} | {scores.std():.2f}"
    return f"{len(verdicts)} | {len(verdicts) - len(scores)} | {figures} | {(scores.abs() > MISS).sum()} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--traits", nargs="+", choices=list(TRAITS), metavar="TRAIT")
    parser.add_argument("--rows", type=int, default=1500)
    asked = parser.parse_args()
    found = []
    for draw in range(asked.draws):
        rng = np.random.default_rng([asked.seed, draw])
        found.append(verdict := judge(table_with(rng, asked.traits, asked.rows) if asked.traits else random_table(rng)))
        if not abs(verdict.score) <= MISS:
            print(f"draw {draw}: {verdict}", flush=True)
    verdicts = pd.DataFrame(found)
    print("| tables | draws | refused | coverage | mean error, in SE | its spread | silent misses |")
    print("| --- " * 7 + "|")
    print(f"| all | {summary(verdicts)}")
    for trait, own in () if asked.traits else verdicts.explode("traits").groupby("traits"):
        print(f"| {str(trait).replace('_', ' ')} | {summary(own)}")


if __name__ == "__main__":
    main()
