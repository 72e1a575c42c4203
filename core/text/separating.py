"""The words whose use differs most between two groups, by z-tests of two proportions with Bonferroni's correction."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.numerics.groups import indicators
from core.text.words import WORD, vectoriser_of

SHOWN = 10
# Different texts, and different clusters, that must use a word: for it to be listed, and to be quoted in a report.
FEWEST_USERS, FEWEST_TO_QUOTE = 5, 20
_ROWS_FOR_NAMES = 20_000
_ADDRESS = re.compile(r"[@/]|\w\.\w")


@dataclass(frozen=True)
class Word:
    word: str
    # The share of each group's rows that use it.
    control: float
    treated: float
    # Allowing for the number of words that were looked at.
    beyond_chance: bool


@dataclass(frozen=True)
class Separating:
    """The clearest first."""

    words: tuple[Word, ...] = ()
    # Without rare words, and any that may name a person or a place, or be part of a number or an address.
    quotable: tuple[Word, ...] = ()


def separating_words(
    texts: pd.Series, as_written: pd.Series, treated: Flags, weights: Floats, clusters: Ints | None
) -> Separating:
    """`as_written` still has the capitals, which `texts` may have lost."""
    if (vectoriser := vectoriser_of(texts)) is None:
        return Separating()
    vocabulary, uses = vectoriser.get_feature_names_out(), vectoriser.transform(texts.fillna(""))
    users = _users(uses, pd.factorize(texts, use_na_sentinel=False)[0])
    users = users if clusters is None else np.minimum(users, _users(uses, clusters))
    sides = [weights * own / (weights @ own) for own in (~treated, treated)]
    control, given, pooled = (uses.T @ side for side in (*sides, weights / weights.sum()))
    z = np.abs(given - control) / np.sqrt((pooled * (1 - pooled) + 1e-12) * np.square(sides).sum())
    order = [at for at in np.argsort(-z, kind="stable") if users[at] >= FEWEST_USERS and z[at] > 1e-3]
    bonferroni_z = NormalDist().inv_cdf(1 - 0.025 / max(len(order), 1))
    ordinary = _ordinary_words(as_written.iloc[:: len(as_written) // _ROWS_FOR_NAMES + 1].dropna())
    quotable = [at for at in order if users[at] >= FEWEST_TO_QUOTE and vocabulary[at] in ordinary]

    def words(chosen: list[int]) -> tuple[Word, ...]:
        return tuple(
            Word(vocabulary[at], float(control[at]), float(given[at]), bool(z[at] > bonferroni_z))
            for at in chosen[:SHOWN]
        )

    return Separating(words(order), words(quotable))


def _users(uses: Any, groups: Ints) -> Ints:
    """For each word, how many groups of rows use it."""
    return (indicators(groups).T @ uses).getnnz(axis=0)


def _ordinary_words(texts: Iterable[str]) -> set[str]:
    """Those that are nearly always written in small letters, and outside addresses."""
    word, plain, others = re.compile(WORD), Counter[str](), Counter[str]()
    for piece, count in Counter(piece for text in texts for piece in text.split()).items():
        for found in word.findall(piece):
            is_plain = found == found.lower() and not any(map(str.isdigit, found)) and not _ADDRESS.search(piece)
            (plain if is_plain else others)[found.lower()] += count
    return {found for found, count in plain.items() if count > 3 * others[found]}
