"""Words that stand among a column's numbers too often to be slips, such as “>600” or “timeout”. The rule is ours."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.base.arrays import Floats, Ints
from core.data.account import RecurringWords
from core.data.cells import flags
from core.data.numerals import parse_numbers

# The number that each word stands for, or “missing”.
Meant = Mapping[str, float | str]

FEWEST_ROWS, LEAST_SHARE = 3, 0.01
_LIMIT = r"(?i)^(?:[<>]=?|[≤≥]|(?:over|under|above|below|more than|less than) ) *| *(?:\+|or (?:more|less))$"
# They say that the value is not known, and nothing of its size.
_UNKNOWN = (
    r"(?i)^(?:unknown|unk|refused|declined|skipped|pending|tb[acd]|error|err|invalid|no (?:data|answer|response)"
    r"|not (?:known|available|applicable|recorded|reported|given|stated|provided|measured|asked)"
    r"|(?:do not|don.?t) know|dk|prefer not to \w+)\.?$"
)


def recurring_words(
    name: str, words: pa.Array, counts: Ints, numbers: Floats, with_comma: bool
) -> RecurringWords | None:
    """All the limits among `words` if together they recur, and else the commonest word that does."""
    fewest = max(FEWEST_ROWS, LEAST_SHARE * len(numbers))
    if counts.sum() < fewest or np.isnan(numbers).all():
        return None
    ways = parse_numbers(pc.replace_substring_regex(words, _LIMIT, ""))
    limits = ways.second if with_comma else ways.first
    chosen = np.flatnonzero(flags(pc.match_substring_regex(words, _LIMIT)) & ~np.isnan(limits))
    stated = tuple(map(float, limits[chosen]))
    if counts[chosen].sum() < fewest:
        telling = np.where(flags(pc.match_substring_regex(words, _UNKNOWN)), 0, counts)
        chosen, stated = np.argmax(telling, keepdims=True), ()
        if telling.max() < fewest:
            return None
    ends = float(np.nanmin(numbers)), float(np.nanmax(numbers))
    return RecurringWords(name, tuple(words.take(chosen).to_pylist()), int(counts[chosen].sum()), stated, *ends)


def as_meant(words: pa.Array, meant: Meant) -> tuple[Ints, Floats]:
    """The places of the words that the study explains, and their numbers, NaN for “missing”."""
    places = pc.index_in(pa.array(list(meant), words.type), words).fill_null(-1).to_numpy()
    numbers = np.array([np.nan if isinstance(it, str) else it for it in meant.values()], float)
    return places[places >= 0], numbers[places >= 0]
