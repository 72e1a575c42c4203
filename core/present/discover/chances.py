"""A distribution over graphs: each link's probability, and the effect averaged over it."""

import pandas as pd

from core.base.numbers import percent
from core.base.words import counted, quoted
from core.discover.averaged import Averaged
from core.discover.found import Found, edge_probabilities
from core.present.discover.under_graphs import scale_of
from core.present.discover.words import edge_words
from core.study.study import Study

ARROW, LINKED, THIS_WAY, OTHER_WAY = "Link", "Linked", "This way", "The other way"
EXPLANATION = (
    "A probability is the share of sampled graphs that have the link. It takes the method’s assumptions as true, so "
    "it makes no allowance for a cause that is not in the table."
)
_WORTH_SHOWING = 0.05


def chances_table(found: Found, near: str | None = None) -> pd.DataFrame:
    """Likeliest first, with the links that are too unlikely to draw."""
    rows = [
        (edge_words(edge), one.joined, one.same, one.joined - one.same)
        for edge, one in edge_probabilities(found.sampled).items()
        if one.joined >= _WORTH_SHOWING and (near is None or near in edge.pair)
    ]
    return pd.DataFrame(rows, columns=[ARROW, LINKED, THIS_WAY, OTHER_WAY])


def average_sentences(study: Study, averaged: Averaged) -> list[str]:
    """The answer, then what qualifies it. Empty if no graph gives an answer."""
    if (interval := averaged.interval) is None:
        return []
    scale, used = scale_of(study, averaged.under), len(averaged.under.intervals)
    treatment, outcome = quoted(study.asked.treatment), quoted(study.asked.outcome)
    figure = f"{scale.value(interval, signed=True)} (95% interval {scale.span(interval.low, interval.high)})"
    sentences = [
        f"Averaged over {counted(used, 'sampled graph')}, the effect of {treatment} on {outcome} is "
        f"{figure if interval.se else 0}.",
    ]
    if averaged.without_path:
        sentences.append(f"In {percent(averaged.without_path)} of them {outcome} comes first, so the effect is 0.")
    sentences.append("The interval allows for doubt about the links, but not for a hidden cause.")
    if used < averaged.drawn:
        sentences.append(
            f"Another {averaged.drawn - used} gave no answer or were not tried, which narrows the interval. State "
            "what you know of the time order to leave fewer graphs."
        )
    return [sentences[0], " ".join(sentences[1:])]
