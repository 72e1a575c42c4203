"""Launches planted in real panels: `python -m benchmarks.launches PANELS.csv [DRAWS] [SEED]`.

The file has the columns panel, unit, time and y, without gaps, and its times sort as text.
"""

import sys
import time

import numpy as np
import pandas as pd

from benchmarks.designs import PANEL, cities, estimated, long
from core.base.arrays import Floats


def planted(rng: np.random.Generator, outcome: Floats) -> tuple[pd.DataFrame, float]:
    """In the last sixth of a stretch: one unit, three or a quarter of them, and half the time mostly large ones."""
    units, periods = outcome.shape
    length = min(periods, int(rng.choice([20, 30, 45] if periods < 200 else [60, 90, 150])))
    outcome = outcome[:, rng.integers(periods - length + 1) :][:, :length]
    start, starts = length - max(3, length // 6), np.full(units, length)
    odds = (1.0 + outcome[:, :start].mean(axis=1).argsort().argsort()) ** rng.choice([0, 2])
    starts[rng.choice(units, rng.choice([1, 3, max(3, units // 4)]), replace=False, p=odds / odds.sum())] = start
    effect = float(rng.normal() * np.diff(outcome).std())
    return long(outcome, starts, effect), effect


def main(path: str, draws: str = "100", seed: str = "0") -> None:
    rng = np.random.default_rng(int(seed))
    print(
        "| panel | error against `synthetic_did` | covers | width against the width needed |",
        "| --- " * 4 + "|",
        sep="\n",
    )
    for name, rows in pd.read_csv(path, dtype={"time": str}).groupby("panel"):
        outcome, found = rows.pivot(index="unit", columns="time", values="y").to_numpy(), []
        for frame, effect in (planted(rng, outcome) for _ in range(int(draws))):
            ours, peer = (estimated(frame, PANEL, method) for method in ("auto", "synthetic_did"))
            found.append((ours.effect - effect, peer.effect - effect, ours.high - ours.low))
        errors, theirs, widths = np.array(found).T
        size, covers = np.sqrt(np.mean(errors**2)), np.mean(np.abs(errors) <= widths / 2)
        ratio = size / np.sqrt(np.mean(theirs**2))
        print(f"| {name} | {ratio:.2f} | {covers:.0%} | {widths.mean() / 3.92 / size:.2f} |", flush=True)
    for method in ("auto", "synthetic_did", "synthetic_control"):
        began = time.process_time()
        estimated(cities(0, 500, 1, 60), PANEL, method)
        print(f"One of 500 units over 60 periods, by {method}: {time.process_time() - began:.2f} CPU seconds")


if __name__ == "__main__":
    main(*sys.argv[1:])
