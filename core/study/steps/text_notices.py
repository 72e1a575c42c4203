"""Ways in which a text weakens an answer that the checks cannot see."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from core.base.notice import Notice
from core.base.numbers import percent
from core.base.words import quoted
from core.estimate.overlap import TOLERATED
from core.estimate.population import OWN_ARM
from core.estimate.sample import CONTROL, TREATED, Sample
from core.text.separating import FEWEST_USERS, separating_words
from core.text.words import rare_share

MOST_RARE = 0.05
_MOST_ROWS = 20_000


def word_notices(sample: Sample, as_written: pd.Series) -> Iterator[Notice]:
    name = str(as_written.name)
    if sample.estimand.randomised:
        return
    yield Notice(
        "text_in_part",
        f"This answer rests on the free text in {quoted(name)}, which can be read only in part. So the interval is "
        "stretched on the side to which a closer reading moves the answer. To narrow it, add rows, or make a column "
        "for each trait that you suspect and adjust for those too.",
    )
    if not sample.is_dose and sample.population != "overlap":
        yield from _giveaway(sample, as_written)
    if name not in sample.meanings and len(sample) <= _MOST_ROWS:
        yield from _too_rare(sample.covariates[name])


def _too_rare(texts: pd.Series) -> Iterator[Notice]:
    if (share := rare_share(texts, FEWEST_USERS)) > MOST_RARE:
        yield Notice(
            "rare_words",
            f"{percent(share)} of the words in {quoted(texts.name)} are in fewer than {FEWEST_USERS} rows, too few to "
            "learn from, so what they confound stays partly in the answer. Adjust for the text’s meaning too, with "
            "the sentence encoder, or add rows.",
        )


def _giveaway(sample: Sample, as_written: pd.Series) -> Iterator[Notice]:
    """A word that only one arm uses. Shrinkage keeps its rows' chances too far from 0 and 1 for overlap to notice."""
    arms = [np.flatnonzero(own) for own in sample.in_arm.T[:2]]
    stride = sum(map(len, arms)) // _MOST_ROWS + 1
    some, name = sample.take(np.concatenate([own[::stride] for own in arms])), as_written.name
    treated = some.arm == TREATED
    found = separating_words(some.covariates[name], as_written.loc[some.rows], treated, some.weights, some.clusters)
    for word in found.words:
        arm, share = (TREATED, word.treated) if word.control == 0 else (CONTROL, word.control)
        is_asked_about = OWN_ARM.get(sample.population, arm) == arm
        if word.beyond_chance and word.control * word.treated == 0 and share > 2 * TOLERATED and is_asked_about:
            # The notice goes into the report.
            which = f"The word {quoted(word.word)}" if word in found.quotable else "One word"
            yield Notice(
                "overlap",
                f"{which} is in {quoted(name)} for {percent(share)} of the rows where "
                f"{quoted(sample.question.treatment)} is {quoted(sample.arms[arm])}, and for none where it is "
                f"{quoted(sample.arms[1 - arm])}, so the effect on those rows is extrapolated. If the text was written "
                "after the treatment, do not adjust for it; otherwise filter those rows out.",
            )
            return
