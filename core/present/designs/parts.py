"""A rollout's effect for each start, and for each subgroup."""

import pandas as pd

from core.base.words import counted
from core.estimate.inference import Interval
from core.present import theme
from core.present.estimate.answer import Answer
from core.present.estimate.pieces import Exhibit
from core.present.forest import Row, forest

_ALONE = "Each 95% interval stands alone, so among many, one may stand out by chance."
_WORDS = {
    "cohorts": ("The effect for each start", f"{_ALONE} Early starters have also had it for longer."),
    "subgroups": ("The effect in each subgroup", f"{_ALONE} Each subgroup is compared with all the untreated."),
}


def parts(answer: Answer) -> dict[str, dict[str, Interval]]:
    return {
        key: {
            f"{'From ' * (key == 'cohorts')}{name} ({counted(units, 'unit')})": Interval(*figures)
            for name, units, *figures in table.itertuples(index=False)
        }
        for key, table in _tables(answer).items()
    }


def parts_exhibits(answer: Answer) -> list[Exhibit]:
    found, whole = [], Row("All the treated", answer.estimate.interval)
    for key, each in parts(answer).items():
        rows = [whole, *(Row(label, interval, theme.OUTCOME) for label, interval in each.items())]
        chart = forest(rows, answer.scale, f"Change in {answer.outcome}")
        found.append(Exhibit(key, *_WORDS[key], chart, _tables(answer)[key]))
    return found


def _tables(answer: Answer) -> dict[str, pd.DataFrame]:
    design = answer.estimate.design
    tables = {"cohorts": design.by_cohort, "subgroups": design.by_subgroup} if design else {}
    return {key: table for key, table in tables.items() if table is not None}
