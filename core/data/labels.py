"""Labels: which spellings are one label, in what order labels stand, and which of two is "yes"."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from core.base.arrays import Ints
from core.data.cells import tidy, value_text
from core.data.gaps import is_gap, is_gap_among_words

_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "ja", "oui", "sí", "si", "sim", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "nein", "nee", "non", "não", "falsch", "faux", "falso"), False),
}
# As statistical packages write a code with its label: “1_yes”, “2. No”, “(1) Yes”.
_CODE = re.compile(r"\(?\d{1,2}[ _.:=)-]+(?=\w\w)")
_TRUTHS = {"yes": 1.0, "true": 1.0, "y": 1.0, "no": 0.0, "false": 0.0, "n": 0.0}
_SCALES = (
    ("none", "very low", "low", "mid", "medium", "moderate", "high", "very high"),
    ("none", "mild", "moderate", "severe"),
    ("small", "medium", "large"),
    ("very poor", "poor", "fair", "good", "very good", "excellent"),
    ("never", "rarely", "sometimes", "often", "always"),
    ("strongly disagree", "disagree", "neutral", "agree", "strongly agree"),
)
CLOSING_MARKS = ".,;。 "
_MANY = 1000
# Beside more labels than these, “N” or “NO” is likelier a code than an answer.
_FEW_OTHERS = 5


@dataclass(frozen=True)
class Labels:
    values: pd.Categorical
    # Flags the words that were read as gaps.
    gaps: np.ndarray
    # Each label that was written in several ways, with its other spellings.
    merged: dict[str, list[str]]


def answer_of(label: object) -> bool | None:
    """True for a word that means yes, False for no, and None for any other."""
    key = label_key(label)
    code = _CODE.match(key)
    return _ANSWERS.get(key[code.end() :] if code else key)


def label_key(label: object) -> str:
    """Alike for spellings that differ in case, in the width of letters, in their apostrophe or by a closing stop."""
    return _folded(tidy(value_text(label)))


def _folded(spelling: str) -> str:
    text = unicodedata.normalize("NFKC", spelling).casefold().replace("’", "'")
    return text.rstrip(CLOSING_MARKS) or text


def _answers_among(labels: Collection[Any]) -> dict[Any, bool]:
    """The labels that say yes or no, if the column is one of answers. It may have others, such as “Don't know”."""
    if len(labels) >= _MANY:
        return {}
    answers = {label: answer for label in labels if (answer := answer_of(label)) is not None}
    others = {label_key(label) for label in labels if label not in answers and not is_gap(value_text(label))}
    if not others:
        return answers
    if any(char.isdigit() for label in others for char in label):
        answers = {label: answer for label, answer in answers.items() if not label_key(label).isdigit()}
    has_word = any(len(label_key(label)) > 1 for label in answers)
    return answers if has_word and any(answers.values()) and len(others) <= _FEW_OTHERS else {}


def read_labels(words: Sequence[str], codes: Ints, counts: Ints, order: Sequence[str], exact: bool) -> Labels:
    spellings = [tidy(word) for word in words]
    keys = _keys(spellings, exact)
    labels: dict[object, str] = {}
    merged: dict[str, list[str]] = {}
    for position in np.argsort(-counts, kind="stable").tolist():
        spelling = spellings[position]
        if keys[position] is not None and (label := labels.setdefault(keys[position], spelling)) != spelling:
            merged.setdefault(label, []).append(spelling)
    levels = in_order(labels.values(), [tidy(label) for label in order])
    code_of = {level: code for code, level in enumerate(levels)}
    recoded = np.array([-1 if key is None else code_of[labels[key]] for key in keys] + [-1], np.int32)
    values = pd.Categorical.from_codes(recoded[codes], pd.Index(levels, dtype="str"), validate=False)
    return Labels(values, recoded[:-1] < 0, merged)


def _keys(spellings: Sequence[str], exact: bool) -> list[Any]:
    """Spellings with the same key are one label. A gap's key is None."""
    answers = {} if exact else _answers_among(spellings)
    if set(answers.values()) == {True, False} and all(word in answers or is_gap(word) for word in spellings):
        return [answers.get(spelling) for spelling in spellings]
    # Among many codes, such as “a0B1” and “a0b1”, letter case is likelier to be meant than mistyped.
    exact = exact or (len(spellings) > 100 and all(re.search(r"\d", spelling) for spelling in spellings[:100]))
    return [
        None if is_gap_among_words(word) else word if exact else answers.get(word, _folded(word)) for word in spellings
    ]


def in_order(labels: Iterable[str], given: Sequence[str] = ()) -> list[str]:
    """By the file's own order, by a well-known scale, or else alphabetically with numbers by their size."""
    labels = list(labels)
    if len(labels) > _MANY:
        return sorted(labels)
    folded = {label.casefold() for label in labels}
    for scale in ([label.casefold() for label in given], *_SCALES):
        if folded.issubset(scale):
            return sorted(labels, key=lambda label: (scale.index(label.casefold()), label))
    return sorted(labels, key=_natural)


def is_on_a_scale(labels: Iterable[str]) -> bool:
    """Whether the words themselves say which is higher."""
    folded = {label.casefold() for label in labels}
    return any(folded.issubset(scale) for scale in _SCALES)


def _natural(label: str) -> tuple[list[str], str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label.casefold())], label


def level_finder(levels: Sequence[Any]) -> Callable[[object], Any]:
    """Finds the level that a study or a formula means, whatever its case or its way of saying yes. None if absent."""
    exact: dict[object, str] = {level: level for level in levels if isinstance(level, str)}
    folded = {label_key(level): level for level in reversed(levels)}
    answers: dict[bool | None, Any] = {answer: level for level, answer in _answers_among(levels).items()}
    return lambda wanted: exact.get(wanted, folded.get(label_key(wanted), answers.get(answer_of(wanted))))


def find_level(levels: Sequence[Any], wanted: object) -> Any:
    return level_finder(levels)(wanted)


def respelt(wanted: Collection[str], present: Collection[str]) -> dict[str, str]:
    """Each present name that differs from a wanted, absent one only in case, spaces or the coding of accents."""
    absent = {label_key(name): name for name in wanted if name not in present}
    spare = [(name, label_key(name)) for name in present if absent and name not in wanted]
    times = Counter(key for _, key in spare)
    return {name: absent[key] for name, key in spare if key in absent and times[key] == 1}


def label_of(level: object) -> str:
    return str(int(level)) if isinstance(level, float) and level.is_integer() else str(level)


def says_yes_or_no(levels: Iterable[object]) -> bool:
    return all(level_number(level) in (0, 1) for level in levels)


def level_number(level: object) -> float | None:
    try:
        value = float(folded(level))
    except ValueError:
        return _TRUTHS.get(folded(level))
    return value if math.isfinite(value) else None


def folded(level: object) -> str:
    return label_of(level).strip().casefold()
