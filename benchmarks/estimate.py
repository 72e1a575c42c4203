"""The default estimate beside EconML's LinearDML: python -m benchmarks.estimate."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.accuracy import answer, curves_and_steps, straight_lines
from benchmarks.timing import row, seconds


def linear_dml(frame: pd.DataFrame) -> None:
    from econml.dml import LinearDML

    with warnings.catch_warnings(action="ignore"):
        LinearDML(discrete_treatment=True).fit(frame.y, frame.t, W=frame.filter(like="x")).ate_interval()


def auto(frame: pd.DataFrame) -> None:
    answer(frame, "auto")


def widened(frame: pd.DataFrame, columns: int) -> pd.DataFrame:
    extra = np.random.default_rng(1).normal(size=(len(frame), columns - frame.filter(like="x").shape[1]))
    return frame.join(pd.DataFrame(extra).add_prefix("x_unrelated"))


def race() -> None:
    rng = np.random.default_rng(0)
    for job in (auto, linear_dml):  # Imports are not part of the race.
        job(curves_and_steps(rng, 400)[0])
    print("| data, 10 columns | rows | auto | LinearDML | times faster |\n| --- | --- | --- | --- | --- |")
    for world, rows in ((straight_lines, 5_000), (curves_and_steps, 5_000), (straight_lines, 20_000)):
        frame = widened(world(rng, rows)[0], 10)
        ours, theirs = seconds(partial(auto, frame)), seconds(partial(linear_dml, frame))
        row(world.__name__.replace("_", " "), f"{rows:,}", f"{ours:.2f} s", f"{theirs:.1f} s", f"{theirs / ours:.0f}")


if __name__ == "__main__":
    race()
