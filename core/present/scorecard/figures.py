"""A scorecard's figures, as text, as a table and as a chart."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from core.base.numbers import exact, number
from core.base.words import counted, listed
from core.estimate.inference import Interval
from core.present import theme
from core.present.forest import Row, forest
from core.present.units import PERCENT, Scale, difference_scale
from core.scorecard.result import Cell, Line, Scorecard, Verdict
from core.study.study import Study

VERDICTS: dict[Verdict, str] = {
    "win": "Better",
    "loss": "Worse",
    "rose": "Higher",
    "fell": "Lower",
    "flat": "Too small to matter",
    "open": "Not settled",
    "void": "Withheld",
}
_COLOURS = {"win": theme.PASS, "loss": theme.FAIL, "rose": theme.TREATMENT, "fell": theme.TREATMENT}
# Beyond this multiple of the rows in hand, a count would only be noise.
OUT_OF_REACH = 50


def gap_scale(study: Study, line: Line) -> Scale:
    scale = difference_scale(study, line.is_binary)
    return scale if line.is_binary or line.metric.column == study.asked.outcome else Scale()


def level(study: Study, line: Line, mean: float) -> str:
    width = min(cell.difference.high - cell.difference.low for cell in line.cells)
    return (PERCENT if line.is_binary else gap_scale(study, line)).amount(mean, width)


def change(study: Study, line: Line, cell: Cell) -> tuple[Interval, Scale]:
    """The lift, or the plain difference where there is no lift."""
    shown = cell.shown
    return (shown.lift, PERCENT) if shown.lift else (shown.difference, gap_scale(study, line))


def possible(study: Study, line: Line, cell: Cell) -> tuple[Interval, Scale]:
    """The same, always stretched to hold what lost outcomes could hide, unless they were lost by chance."""
    found, scale = change(study, line, cell)
    if cell.loss is None or (study.scorecard and study.scorecard.lost_at_random):
        return found, scale
    return cell.loss.lift or cell.loss.difference, scale


def change_in_full(study: Study, line: Line, cell: Cell) -> str:
    interval, scale = change(study, line, cell)
    return scale.in_full(interval)


def rows_wanted(line: Line, cell: Cell) -> str | None:
    """None where no experiment of a sensible size would settle it."""
    more = cell.more_rows
    return number(more, more) if more and more < OUT_OF_REACH * line.rows else None


def standing(line: Line, cell: Cell) -> str:
    if cell.verdict != "open":
        return VERDICTS[cell.verdict]
    if cell.is_held_back:
        return "Open: outcomes lost"
    if cell.is_short:
        return "Better, maybe too little"
    wanted = rows_wanted(line, cell)
    return f"Needs {wanted} more rows" if wanted else "No sign of a change"


def remarks(line: Line) -> list[str]:
    metric = line.metric
    return [
        *[f"{metric.better} is better"] * (metric.better is not None),
        *[f"sharpened by {listed(metric.baseline, 2)}"] * bool(metric.baseline),
        *([f"{counted(line.cap.rows, 'row')} cut to {exact(line.cap.limit)}"] if line.cap else []),
    ]


def lift_chart(card: Scorecard, lines: Sequence[Line]) -> go.Figure | None:
    rows = [
        Row(
            _label(line, cell, len(lines) > 1), cell.lift, _COLOURS.get(cell.verdict, theme.MUTED), not _is_called(cell)
        )
        for line in lines
        for cell in (it.shown for it in line.cells)
        if cell.lift
    ]
    about = f"Lift in “{lines[0].name}”" if len(lines) == 1 else "Lift"
    return forest(rows, PERCENT, f"{about} over “{card.control}”") if rows else None


def _label(line: Line, cell: Cell, among_others: bool) -> str:
    if not among_others:
        return cell.arm
    return f"{line.name}: {cell.arm}" if len(line.cells) > 1 else line.name


def _is_called(cell: Cell) -> bool:
    return cell.verdict in _COLOURS


def table(study: Study, card: Scorecard) -> pd.DataFrame:
    rows = [
        (
            line.name,
            cell.arm,
            f"{level(study, line, line.control_mean)} → {level(study, line, cell.mean)}",
            change_in_full(study, line, cell),
            standing(line, cell),
        )
        for line in card.lines
        for cell in line.cells
    ]
    return pd.DataFrame(rows, columns=["Metric", "Arm", "Control → arm", "Change (95% interval)", "Verdict"])


def exact_table(card: Scorecard) -> pd.DataFrame:
    def ends(title: str, found: Interval | None) -> dict[str, float]:
        return {title: found.value, f"{title}, low": found.low, f"{title}, high": found.high} if found else {}

    return pd.DataFrame(
        {"Metric": line.name, "Arm": cell.arm, "Control mean": line.control_mean, "Arm mean": cell.mean}
        | ends("Difference", cell.difference)
        | ends("Lift", cell.lift)
        | {"Corrected p": cell.difference.p_value, "Verdict": VERDICTS[cell.verdict]}
        | {"More rows": cell.more_rows if cell.verdict == "open" else None}
        | ({"Lee bound, low": cell.loss.bounds.low, "Lee bound, high": cell.loss.bounds.high} if cell.loss else {})
        for line in card.lines
        for cell in line.cells
    )
