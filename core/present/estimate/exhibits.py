"""The charts that only some kinds of question have."""

import pandas as pd

from core.base.numbers import percent
from core.estimate.inference import Interval
from core.present import theme
from core.present.designs.charts import exhibits as of_design
from core.present.estimate.answer import Answer
from core.present.estimate.pieces import Exhibit
from core.present.estimate.second_treatment import interaction_exhibits
from core.present.forest import Row, forest


def exhibits(answer: Answer) -> list[Exhibit]:
    return [*of_design(answer), *answer.own_exhibits(), *interaction_exhibits(answer), *_zeros(answer)]


def opens_with_exhibit(answer: Answer) -> bool:
    """Whether the first of them carries the answer, and so stands above the estimate's own chart."""
    return answer.estimate.design is not None or answer.estimate.survival is not None


def _zeros(answer: Answer) -> list[Exhibit]:
    figures, name = answer.estimate.figures, f"“{answer.study.asked.outcome}”"
    labels = {"from_any": "From how many have any", "from_amount": "From the amount among them"}
    parts = {label: part for key, label in labels.items() if isinstance(part := figures.get(key), Interval)}
    if not parts:
        return []
    rows = [Row("The whole effect", answer.estimate.interval), *(Row(*it, theme.OUTCOME) for it in parts.items())]
    caption = (
        f"{name} is 0 in {percent(answer.estimate.figure('zeros'))} of the rows. The two parts add up to the whole, "
        "but the second is no effect on anyone: the treatment can change who has any, and newcomers with small amounts "
        "pull the average down. Do not turn to log(1 + x) for a percentage: its answer depends on the currency."
    )
    numbers = pd.DataFrame(
        [(row.label, row.interval.value, row.interval.low, row.interval.high) for row in rows],
        columns=["Figure", "Estimate", "95% low", "95% high"],
    )
    chart = forest(rows, answer.scale, f"Change in {name}")
    return [Exhibit("zeros", "More of them, or more each?", caption, chart, numbers)]
