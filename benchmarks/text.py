"""Text as a confounder: the encoder's speed, and the bias that each representation removes.

`python -m benchmarks.text [STUDIES]`, where STUDIES (10) is the number of simulated studies for each row of the table;
0 only times it.
"""

import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.reviews import EFFECT, confounded, reviews
from benchmarks.simulation import analyse
from benchmarks.timing import heading, row, wall_and_cpu
from core.base.work import Work, cores
from core.estimate.effect import find
from core.estimate.sample import Sample
from core.study.steps.estimate import estimate
from core.study.steps.sample import sample
from core.text.download import NETWORK, encoder_file

# The methods were settled on seeds below 20, and without the third trait.
SEED, TEXTS = 5000, 10_000
TRAITS = {
    "what was bought": "food",
    "the writer’s mood": "upset",
    "the writer’s city": "american",
    "food and a bad mood at once": "food * upset",
}
QUESTION = {"treatment": "voucher", "outcome": "spend", "confounders": ["review", "visits"]}


def timed(pool: pd.DataFrame) -> Sample:
    frame = confounded(pool["review"], pool["upset"], SEED)
    analysis = analyse(frame, cores(), question=QUESTION, text={"encode": ["review"]})
    other = analysis.of(analysis.study.changed_in("question", outcome="visits", confounders=["review"]))
    encoder_file(NETWORK, Work())
    tasks: dict[str, Callable[[], object]] = {
        "read and encode": lambda: analysis.get(sample),
        "then estimate": lambda: analysis.get(estimate),
        "then another question": lambda: other.get(estimate),
    }
    wall_and_cpu(f"{TEXTS:,} texts of about 20 words", tasks)
    return analysis.get(sample)


def drawn(whole: Sample, cause: pd.Series, rows: int, seed: int) -> Sample:
    """Some of the encoded texts, with a treatment and an outcome drawn afresh."""
    part = whole.take(np.random.default_rng(seed).choice(len(whole), rows, replace=False))
    frame = confounded(part.covariates["review"], cause.loc[part.rows], seed)
    part = part.with_treatment(frame["voucher"].to_numpy()).with_outcome(frame["spend"].to_numpy())
    return part.with_covariates(frame[["review", "visits"]])


def scored(studies: list[Sample], naive: float) -> tuple[str, str, str]:
    found = [find(study, "auto", seed).interval for seed, study in enumerate(studies)]
    errors = np.array([interval.value - EFFECT for interval in found])
    covered = np.mean([interval.low <= EFFECT <= interval.high for interval in found])
    return f"{1 - abs(errors.mean() / naive):.0%}", f"{np.sqrt(np.mean(errors**2)):.2f}", f"{covered:.0%}"


def main(count: int) -> None:
    pool = reviews(TEXTS, SEED)
    whole = timed(pool)
    if not count:
        return
    print()
    figures = [f"{by}: {what}" for by in ("words", "encoder") for what in ("bias removed", "error", "coverage")]
    heading("confounded by", "rows", "naive bias", *figures)
    for at, (label, trait) in enumerate(TRAITS.items()):
        for rows in (500, 2000):
            first = SEED + 1000 * at + rows // 4
            studies = [drawn(whole, pool.eval(trait), rows, first + index) for index in range(count)]
            naive = float(np.mean([np.polyfit(it.treatment, it.outcome, 1)[0] for it in studies])) - EFFECT
            by_words = [replace(study, meanings={}) for study in studies]
            row(label, f"{rows:,}", f"{naive:.2f}", *scored(by_words, naive), *scored(studies, naive))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
