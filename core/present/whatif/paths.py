"""An effect split over its paths, in a sentence, a picture and a table."""

import pandas as pd
import plotly.graph_objects as go

from core.base.words import capitalised, joined, listed
from core.present import theme
from core.present.forest import Row, forest
from core.present.whatif import wording
from core.present.whatif.scenario import Scenario
from core.whatif.split import Part

_MOST_NAMED = 4


def paths_sentences(scenario: Scenario) -> str:
    parts, shift = _largest_first(scenario), scenario.answer.target
    if len(parts) == 1:
        return f"All of the change comes {_way(scenario, parts[0])}.{_inseparable(parts)}"
    scale = wording.change_scale(scenario.study, shift.variable)
    width = min(scale.width(part.effect) for part in parts[:2])
    sizes = [scale.amount(part.effect.value, width, signed=True) for part in parts[:_MOST_NAMED]]
    ways = [f"{size} {'comes ' * (at == 0)}{_way(scenario, parts[at])}" for at, size in enumerate(sizes)]
    text = f"Of the whole change, {joined(ways)}."
    onward = " A path counts under its first step, wherever it goes from there." * any(part.onward for part in parts)
    shared = "What paths do only together is shared evenly between them, so a part may differ from that route alone."
    return f"{text}{onward}{_inseparable(parts)} {shared}"


def paths_chart(scenario: Scenario) -> go.Figure:
    shift = scenario.answer.target
    rows = [Row(capitalised(_way(scenario, part)), part.effect) for part in _largest_first(scenario)]
    rows.append(Row("Together", shift.change, theme.OUTCOME, for_comparison=True))
    return forest(rows, wording.change_scale(scenario.study, shift.variable), wording.change_axis(shift))


def paths_table(scenario: Scenario) -> pd.DataFrame:
    rows = [
        (capitalised(_way(scenario, part)), part.effect.value, part.effect.low, part.effect.high)
        for part in _largest_first(scenario)
    ]
    return pd.DataFrame(rows, columns=["Paths", "Change", "Low", "High"])


def _largest_first(scenario: Scenario) -> list[Part]:
    return sorted(scenario.answer.parts, key=lambda part: -abs(part.effect.value))


def _way(scenario: Scenario, part: Part) -> str:
    target = scenario.answer.query.target
    steps = [name for name in part.first if name != target]
    return " or ".join(["directly"] * (target in part.first) + [f"through {listed(steps, 3, 'or')}"] * bool(steps))


def _inseparable(parts: list[Part]) -> str:
    tied = (listed(part.first, 4) for part in parts if len(part.first) > 1)
    return "".join(f" The arrows into {names} count as one, as a hidden cause or a group ties them." for names in tied)
