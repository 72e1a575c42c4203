"""Free text on its way into the sample: its meanings, and texts that the question was made from."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from core.base.notice import Notice
from core.base.numbers import percent
from core.base.refusal import Refusal
from core.base.words import listed, quoted
from core.base.work import Work
from core.data.from_text import texts_in
from core.data.lineage import phrases_behind, readers
from core.data.options import FromText, Preparation
from core.data.table import Table
from core.estimate.build import Settle
from core.estimate.overlap import stranded_shares
from core.estimate.sample import Sample
from core.learn.encoding import encode, is_text
from core.learn.folds import make_folds
from core.learn.predict import held_out
from core.study.steps.data import encoded
from core.study.steps.text_notices import word_notices
from core.study.study import Study
from core.text.caveats import caveats
from core.text.encoder import Meanings
from core.text.words import without

# The study's preparations, and for each text that is to be encoded, a function that does so.
Texts = tuple[tuple[Preparation, ...], Mapping[str, Callable[[], Meanings]]]
# With more of the rows than this given away by the words that remain, taking out the treatment's own did not help.
MOST_GIVEN_AWAY = 0.75


def texts_of(study: Study) -> tuple[object, ...]:
    """Among a step's reads, it becomes `Texts`."""
    return study.prepare, {name: encoded.lazily(study.changed(text={"encode": [name]})) for name in study.text.encode}


def settling(data: Table, texts: Texts, names: Collection[str]) -> Settle:
    """For many questions side by side, which may adjust for `names`. Each text is encoded first, and once."""
    steps, encoders = texts
    ready = {name: encode_it() for name, encode_it in encoders.items() if name in names}

    def settle(sample: Sample) -> Sample:
        usable = apart_from(sample.question.treatment, ready, steps)
        return with_texts(sample, data, (steps, {name: partial(ready.__getitem__, name) for name in usable}), Work())

    return settle


def apart_from(treatment: str, texts: Collection[str], steps: tuple[Preparation, ...]) -> list[str]:
    """The meaning of a whole text would give away a treatment that is made from it."""
    return [name for name in texts if not readers(steps, treatment, name)]


def with_texts(sample: Sample, data: Table, texts: Texts, work: Work) -> Sample:
    steps, encoders = texts
    for name in encoders:
        if not is_text(data.use([name])[name]):
            raise Refusal(f"{quoted(name)} is not read as text, so it cannot be encoded.", "Set its kind to text.")
    # A text that is set aside as a copy of another column is adjusted for all the same, through that column.
    for name in sample.estimand.adjust:
        sample = _apart_from_question(sample, data, name, steps, work)
    meanings = {name: encode_it() for name, encode_it in encoders.items() if name in sample.covariates}
    told = [notice for name, found in meanings.items() for notice in caveats(sample.covariates[name], found)]
    sample = replace(sample, meanings=meanings)
    for name in sample.covariates:
        told += word_notices(sample, texts_in(data, name)) if is_text(sample.covariates[name]) else ()
    return replace(sample, notices=(*sample.notices, *told))


def _apart_from_question(sample: Sample, data: Table, name: str, steps: tuple[Preparation, ...], work: Work) -> Sample:
    """Rows with the same text have the same value of anything made from it, which leaves nothing to compare."""
    question = sample.question

    def is_made_from_it(column: str) -> bool:
        return any(
            data.kinds[name] == "text" or isinstance(reader, FromText) for reader in readers(steps, column, name)
        )

    for outcome in filter(is_made_from_it, (question.outcome, *question.measure.parts)):
        raise Refusal(
            f"{quoted(outcome)} is made from {quoted(name)}, so holding that text fixed would hide any effect on it.",
            f"Do not adjust for {quoted(name)}: count it among the columns that came after the treatment.",
        )
    if not is_made_from_it(question.treatment):
        return sample
    if not (phrases := phrases_behind(steps, question.treatment, name)):
        raise Refusal(
            f"{quoted(question.treatment)} is made from {quoted(name)}, so rows with one text cannot differ in it.",
            "Make the treatment with a “mentions” step, whose words can be taken out of the text. Or make columns for "
            f"the text’s other properties, such as its topic, and adjust for those in place of {quoted(name)}.",
        )
    rest = without(texts_in(data, name).loc[sample.rows], phrases)
    _refuse_if_given_away(sample, rest, phrases, work)
    text = (
        f"{quoted(question.treatment)} is made from {quoted(name)}, so that text is adjusted for without "
        f"{listed(phrases)}. The effect is that of those words, among texts that are otherwise alike."
    )
    covariates = sample.covariates.copy(deep=False)
    covariates[name] = rest
    return replace(sample, covariates=covariates, notices=(*sample.notices, Notice("text", text, False)))


def _refuse_if_given_away(sample: Sample, rest: pd.Series, phrases: tuple[str, ...], work: Work) -> None:
    if len(sample.arms) != 2:
        return
    folds = make_folds(len(sample), 0, sample.arm, sample.clusters)
    chance = held_out(encode(rest.to_frame()), sample.treatment, folds, sample.weights, work=work).values
    share = min(sum(stranded_shares(sample.for_population("all"), np.column_stack([1 - chance, chance])).values()), 1)
    if share > MOST_GIVEN_AWAY:
        raise Refusal(
            f"Even without {listed(phrases)}, the rest of {quoted(rest.name)} gives the treatment away in "
            f"{percent(share)} of the rows, so the effect of those words cannot be told from that of the others.",
            "If the words are part of a set phrase, list the whole phrase. Otherwise make columns for the text’s "
            f"other properties, such as its topic, and adjust for those in place of {quoted(rest.name)}.",
        )
