"""What is shown of free text: the words that tell the groups apart, and a preview of a column made from a text."""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from core.base.work import Work
from core.data.from_text import texts_in
from core.data.options import FromText, Mentions
from core.data.table import Table
from core.estimate.sample import Sample
from core.learn.encoding import is_text
from core.question.variant import Need
from core.study.analysis import Analysis
from core.study.identified import estimand_of
from core.study.output import Output
from core.study.step import step
from core.study.steps.data import halves, table
from core.study.steps.identify import column_kinds
from core.study.steps.sample import sample
from core.study.study import Study
from core.text.separating import Separating, separating_words

_PREVIEWED, _LONGEST_PREVIEW = 3, 400


@dataclass(frozen=True)
class Wording:
    column: str
    encoded: bool
    empty: int
    different: int
    # Control, then treated. A dose is split at its median, `split`, and has no labels.
    arms: tuple[str, ...]
    split: float | None
    separating: Separating


@step("Comparing the groups’ words", lambda study: (table, sample))
def wordings(data: Table, rows: Sample, work: Work) -> tuple[Wording, ...]:
    side, split = halves(rows)
    pair = rows.take(side < 2)

    def wording(name: str) -> Wording:
        texts, as_written = pair.covariates[name], texts_in(data, name).loc[pair.rows]
        found = separating_words(texts, as_written, side[side < 2] == 1, pair.weights, pair.clusters)
        whole = rows.covariates[name]
        return Wording(
            name, name in rows.meanings, int(whole.isna().sum()), whole.nunique(), rows.arms[:2], split, found
        )

    return tuple(wording(str(name)) for name, column in rows.covariates.items() if is_text(column))


def adjusted_texts(analysis: Analysis) -> list[str]:
    study = analysis.study
    if study.lacks(Need.GRAPH) or (estimand := estimand_of(study)) is None:
        return []
    kinds = analysis.get(column_kinds)
    return [name for name in estimand.adjust if kinds.get(name) == "text"]


def wordings_of(analysis: Analysis) -> tuple[Wording, ...]:
    """Costs a study without text nothing."""
    return analysis.get(wordings) if adjusted_texts(analysis) else ()


def with_encoder(study: Study, name: str, wanted: bool) -> Study:
    others = [other for other in study.text.encode if other != name]
    return study.changed_in("text", encode=[*others, name] if wanted else others)


def output(analysis: Analysis) -> Output:
    values = {
        it.column: {
            "representation": "encoder" if it.encoded else "words",
            "empty": it.empty,
            "different": it.different,
            "words": [asdict(word) for word in it.separating.words],
        }
        for it in wordings_of(analysis)
    }
    return Output({"text": values} if values else {})


@dataclass(frozen=True)
class Preview:
    # The texts with the highest values, then some from the middle, then those with the lowest.
    rows: pd.DataFrame
    known: int
    # The number of yeses; or the least, the median and the most.
    figures: tuple[float, ...]


@step("Trying the step", lambda study: (table, study.prepare[-1]))
def preview(data: Table, made: FromText, work: Work) -> Preview:
    frame = pd.DataFrame({"value": data.frame[made.name], "text": texts_in(data, made.column)}).dropna()
    ranked = frame.drop_duplicates("text").sort_values("value", ascending=False, kind="stable")
    if isinstance(made, Mentions):
        shown, figures = ranked.groupby("value").head(_PREVIEWED), [(frame["value"] == "yes").sum()]
    else:
        places = np.r_[:_PREVIEWED, len(ranked) // 2, len(ranked) - _PREVIEWED : len(ranked)]
        shown = ranked.iloc[np.intersect1d(places, np.arange(len(ranked)))].round(2)
        figures = frame["value"].quantile([0, 0.5, 1]).tolist()
    return Preview(shown.assign(text=shown["text"].str.slice(0, _LONGEST_PREVIEW)), len(frame), tuple(figures))
