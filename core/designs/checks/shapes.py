"""Checks of the scale, of the denominator, and of the periods around a switch. The rules are ours."""

from dataclasses import replace

import numpy as np

from core.base.words import counted
from core.base.work import Work
from core.checks.case import USE_AUTO, Answered
from core.checks.pictures import Intervals
from core.checks.result import Evidence, Remedy, graded
from core.designs.checks.grading import judged
from core.designs.effect import find
from core.designs.layout import Panel, Records, records_of
from core.designs.methods import in_amounts
from core.designs.records import layout_of, since_last
from core.designs.scale import favours_percentages, has_sizes, proportionality
from core.designs.switching import after_ends, beside_switches, clear_of_ends, imputed, lingering

Case = Answered[Panel] | Answered[Records]


def needs_two_scales(case: Case) -> str | None:
    if case.estimate.method not in ("did", "imputation", "proportional_did"):
        return "It is for another method."
    records = records_of(case.whole)
    return None if has_sizes(records.outcome, records.untreated) else "The outcome has no percentages."


def scale(case: Case, work: Work) -> Evidence:
    records, own, in_percent = records_of(case.whole), case.estimate.interval, _in_percent(case)
    other = find(case.whole, in_amounts(case.whole) if in_percent else "proportional_did", work).interval
    used, unused = ("percentage", "amount") if in_percent else ("amount", "percentage")
    found = proportionality(records.outcome, records.denominators * records.untreated)
    picture = Intervals({"Your answer": own, f"By the same {unused}": other})
    said = f"If all units moved by the same {unused}, and not the same {used}, the answer would be"
    sentence = f"{said} {case.shown(other.value)}."
    if abs(other.value - own.value) <= own.se:
        return Evidence("pass", f"{sentence} So that choice hardly matters.", picture=picture)
    if found is not None and not found.low <= 1 - in_percent <= found.high and (found.value > 0.5) == in_percent:
        return Evidence("pass", f"{sentence} The untreated move by the same {used}.", picture=picture)
    if favours_percentages(found) and not in_percent:
        return Evidence("fail", sentence, "The untreated move by the same percentage.", picture, remedies=(USE_AUTO,))
    advice = "The untreated do not show which is right. Add earlier periods, or compare units of the same size."
    return Evidence("warn", sentence, advice, picture)


def needs_volume(case: Case) -> str | None:
    records = case.whole if isinstance(case.whole, Records) else case.whole.records
    if records and (case.question.measure.per or len(records.unit) > np.count_nonzero(records.denominators)):
        return None
    return "It needs a denominator, or many rows for a unit and period."


def volume(case: Case, work: Work) -> Evidence:
    records, per = records_of(case.whole), case.question.measure.per
    cells = np.nonzero(~np.isnan(records.schedule))
    totals = (records.denominators if per else records.sums(np.ones(len(records.unit))))[cells]
    about, ones = replace(records.about, rows=np.arange(len(totals))), np.ones(len(totals))
    counts = replace(records, about=about, unit=cells[0], period=cells[1], treatment=records.schedule[cells])
    counts = replace(counts, totals=totals, weights=ones, covariates=np.empty((len(totals), 0)))
    name = f"“{per}”" if per else "the number of rows"
    if np.ptp(totals) == 0:
        return Evidence("pass", f"In every unit and period, {name} is the same.")
    found = proportionality(counts.outcome, counts.untreated * 1.0)
    moved = find(layout_of(replace(counts, is_proportional=favours_percentages(found))), "auto", work).interval
    share = f"{moved.value / totals.mean():+.1%} of its average"
    moves = moved.p_value < 0.05
    advice = "So the answer may partly be a change in who is counted, and the total leaves out that gain or loss."
    return Evidence(
        graded(False, moves),
        f"The treatment {'also moves' if moves else 'does not clearly move'} {name} ({share}).",
        f"{advice} Ask about the outcome’s own total too." * moves,
        figures={"p_value": moved.p_value, "effect": moved.value},
    )


def needs_an_end(case: Case) -> str | None:
    return None if isinstance(case.whole, Records) or case.whole.afterwards else "The treatment never ends."


def afterwards(case: Case, work: Work) -> Evidence:
    layout, periods = case.whole, 1
    if isinstance(layout, Panel):
        assert layout.afterwards
        gap = find(layout.afterwards, case.estimate.method, work).interval
        periods = int(np.count_nonzero(layout.afterwards.denominators * layout.afterwards.on, axis=1).max())
    elif _by_switches(case):
        gap = beside_switches(layout, 1).interval().times(layout.contrast)
        return judged(
            gap.p_value,
            f"In the period after a change in the dose, nothing more follows ({case.shown(gap.value)}).",
            f"In the period after a change in the dose, a further {case.shown(gap.value)} follows.",
            "The answer is only what happens at once. Use longer periods.",
            Intervals({"Your answer": case.estimate.interval, "A period later": gap}),
        )
    else:
        gap = after_ends(layout, 1, in_percent=_in_percent(case)).interval()
        periods = max(lingering(layout, in_percent=_in_percent(case)), 1)
    lingers, longer = gap.p_value < 0.05, periods + (records_of(layout).cooling_off or 0)
    when = counted(periods, "period") if isinstance(layout, Panel) else "period"
    chance = "" if lingers else ", which chance can explain"
    remedy = Remedy(f"Count {counted(longer, 'period')} after the end", {"question": {"cooling_off": longer}})
    return Evidence(
        graded(False, lingers),
        f"In the {when} after it ended the gap was {case.shown(gap.value)}{chance}.",
        "Either the effect lingers or is paid back, which the answer leaves out, or the comparison is off." * lingers,
        Intervals({"Your answer": case.estimate.interval, "After it ended": gap}),
        remedies=(remedy,) * (lingers and bool(layout.about.arms)),
        figures={"p_value": gap.p_value, "effect": gap.value},
    )


def anticipation(case: Answered[Records], work: Work) -> Evidence:
    records, in_percent = case.whole, _in_percent(case)
    if _by_switches(case):
        gap = beside_switches(records, -1).interval()
    else:
        clear = clear_of_ends(records, lingering(records, in_percent=in_percent))
        eve = clear & (since_last(records.changes[:, ::-1] != 0)[:, ::-1] == 1)
        coming = np.roll(records.changes, -1, axis=1) * eve
        gap = imputed(records, coming, clear & ~eve, in_percent=in_percent).quantity(records).interval()
    gap = gap.times(records.contrast)
    sentence = f"Pretending that each change came a period early gives {case.shown(gap.value)}"
    return judged(
        gap.p_value,
        f"{sentence}, which chance can explain.",
        f"{sentence}, where there should be nothing.",
        "Either it was anticipated, or it is set by how things are going. Both bias the answer.",
        Intervals({"Your answer": case.estimate.interval, "A period early": gap}),
    )


def _in_percent(case: Case) -> bool:
    return case.estimate.method == "proportional_did"


def _by_switches(case: Case) -> bool:
    return case.estimate.method != "imputation" and in_amounts(case.whole) == "switchers"
