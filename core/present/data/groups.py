"""The two groups side by side."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from core.base.notice import Notice
from core.base.numbers import percent
from core.base.words import counted, listed, quoted
from core.data.cells import value_text
from core.data.groups import Difference
from core.data.profile import Profile
from core.data.repeats import Unit
from core.present import theme
from core.present.data.columns import amount
from core.question.question import Question
from core.study.steps.data import Groups, later_columns
from core.study.study import Study

# In standard deviations. A smaller difference is by custom taken to be slight.
NOTABLE = 0.1
_CHARTED = 12


def names(groups: Groups, question: Question) -> tuple[str, str]:
    """Control, then treated."""
    if groups.split is None:
        return f"{question.treatment} = {groups.arms[0]}", f"{question.treatment} = {groups.arms[1]}"
    return f"{question.treatment} ≤ {amount(groups.split)}", f"{question.treatment} > {amount(groups.split)}"


def sizes_sentence(groups: Groups, question: Question) -> str:
    if groups.split is not None:
        return f"{quoted(question.treatment)} is a dose, known with the outcome in {counted(groups.usable, 'row')}."
    (control, treated), others = groups.sizes, groups.usable - sum(groups.sizes)
    rest = f" Another {others:,} have other levels." if others else ""
    untreated, given = map(quoted, groups.arms)
    if groups.people:
        without, treating = (f"{count:,.0f}" for count in groups.people)
        rest = f" They stand for {treating} and {without} {question.measure.cases}.{rest}"
    return f"{counted(treated, 'treated row')} ({given}) against {control:,} ({untreated}).{rest}"


def ranked(groups: Groups, question: Question, profile: Profile) -> list[Difference]:
    """The largest differences first, without the outcome and identifiers."""
    others = [d for d in groups.differences if d.name != question.outcome and not profile.columns[d.name].is_identifier]
    return sorted(others, key=lambda d: (not d.gives_away, -abs(np.nan_to_num(d.size))))


def headline(found: list[Difference]) -> str:
    if not found:
        return "There are no other columns in which to compare the groups."
    if notable := [d.name for d in found if d.gives_away or abs(d.size) >= NOTABLE]:
        return (
            f"The groups differ most in {listed(notable[:3])}. Where a column was known before the treatment, "
            "such a difference can pass for an effect until it is adjusted for."
        )
    return "The groups look alike in every other column."


def giveaway_notices(groups: Groups, study: Study, among: Collection[str] | None = None) -> Iterator[Notice]:
    question, later = study.asked, {*later_columns(study), *study.asked.measure.parts}
    found = [d.name for d in groups.differences if d.gives_away and d.name not in later]
    if telling := [name for name in found if among is None or name in among]:
        gives, it = ("gives", "it") if len(telling) == 1 else ("give", "they")
        yield Notice(
            "gives_away",
            f"{listed(telling)} {gives} away {quoted(question.treatment)} in nearly every row, so adjusting would "
            f"leave nobody to compare. If {it} only recorded the treatment, say in the graph that {it} came after. "
            f"If {it} decided the treatment, adjustment cannot answer the question.",
        )


def unit_sentence(unit: Unit, question: Question) -> str:
    repeats = f"{quoted(unit.name)} repeats: {counted(unit.count, 'value')} in {unit.rows:,} rows"
    if unit.shares_treatment:
        return f"{repeats}, and its rows always share one {quoted(question.treatment)}. Who or what got the treatment?"
    return f"{repeats}. Rows that belong together are not independent evidence. What is one independent unit?"


def side_by_side(found: list[Difference], groups: Groups, question: Question, profile: Profile) -> pd.DataFrame:
    def cell(d: Difference, value: float) -> str:
        return amount(float(value), profile.columns[d.name].kind) if d.level is None else percent(value)

    control, treated = names(groups, question)
    rows = [
        (
            _title(d),
            cell(d, d.treated),
            cell(d, d.control),
            " against ".join(map(percent, d.gaps[::-1])) if any(d.gaps) else "",
        )
        for d in found
    ]
    table = pd.DataFrame(rows, columns=["Average or share", treated, control, "Gaps"])
    return table if any(any(d.gaps) for d in found) else table.iloc[:, :3]


def chart(found: list[Difference]) -> go.Figure:
    shown = [d for d in found if np.isfinite(d.size)][:_CHARTED]
    figure = theme.figure(x="Treated minus control, in standard deviations", height=90 + 28 * len(shown))
    figure.add_bar(
        x=[d.size for d in shown],
        y=list(range(len(shown))),
        orientation="h",
        marker_color=[theme.TREATMENT if abs(d.size) >= NOTABLE else theme.MUTED for d in shown],
        hovertemplate="%{x:.2f} standard deviations<extra></extra>",
    )
    ticks = [theme.label(_title(d)[:32]) for d in shown]
    figure.update_yaxes(
        tickvals=list(range(len(shown))), ticktext=ticks, autorange="reversed", showgrid=False, ticklabelstandoff=8
    )
    return figure.update_xaxes(zeroline=True, zerolinecolor=theme.MUTED).update_layout(bargap=0.35)


def _title(d: Difference) -> str:
    return d.name if d.level is None else f"{d.name} = {value_text(d.level)}"
