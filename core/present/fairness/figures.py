"""The gap's parts as a chart and as a table."""

import pandas as pd
import plotly.graph_objects as go

from core.base.words import capitalised
from core.estimate.inference import Interval
from core.fairness.gap import Gap, Kind, Part
from core.present import theme
from core.present.fairness.words import Judgement, way_of
from core.present.forest import Row, forest

_MARKS: dict[Kind, str] = {"direct": "unfair", "proxy": "unfair", "acceptable": "accepted", "background": ""}
_COLOURS = {"unfair": theme.FAIL, "accepted": theme.ADJUSTED, "": theme.MUTED}


def parts_chart(judgement: Judgement) -> go.Figure:
    found = judgement.found
    if found.is_raw:
        return forest([Row("The raw gap", found.whole)], judgement.scale, judgement.contrast).update_annotations(
            text="no gap"
        )
    rows = [Row(_label(it), it.gap, _COLOURS[_MARKS[it.paths[0].kind]], not it.is_unfair) for it in found.parts]
    whole = [Row("The whole gap", found.whole, theme.TREATMENT, True)] if len(rows) > 1 else []
    chart = forest([*whole, *rows], judgement.scale, judgement.contrast)
    return chart.update_annotations(text="no gap")


def parts_table(judgement: Judgement) -> pd.DataFrame:
    rows = [(label, gap.value, gap.low, gap.high) for label, gap in gaps_of(judgement.found).items()]
    return pd.DataFrame(rows, columns=["Part", "Gap", "95% low", "95% high"])


def gaps_of(found: Gap) -> dict[str, Interval]:
    parts = {"All unfair paths": found.unfair, **{_label(part): part.gap for part in found.parts}}
    return {"The whole gap": found.whole, **({} if found.is_raw else parts)}


def _label(part: Part) -> str:
    mark = _MARKS[part.paths[0].kind]
    return capitalised(way_of(part)) + f" ({mark})" * bool(mark)
