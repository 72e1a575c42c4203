"""Do other methods, adjustment sets and instruments agree? The rule is ours; `benchmarks.checks` holds it."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from core.base.refusal import Refusal
from core.base.words import counted, listed
from core.base.work import Work
from core.checks.case import Case, needs_adjusting, needs_estimate
from core.checks.pictures import Intervals
from core.checks.result import WORST_FIRST, Check, Evidence, Status
from core.estimate.effect import find, resolve
from core.estimate.inference import Interval, Quantity
from core.estimate.sample import Sample
from core.question.variant import Need

SIMPLE = {"regression": "Regression", "standardisation": "Standardisation", "ipw": "Weighting"}
MOST_SETS, MOST_INSTRUMENTS = 2, 6
YOURS, AUTOMATIC = "Your answer", "Automatic method"


@dataclass(frozen=True)
class Alternative:
    label: str
    interval: Interval
    # With an influence value for every row of the whole sample, so that any two can be subtracted.
    quantity: Quantity | None


@dataclass(frozen=True)
class Agreement:
    answer: Alternative
    status: Status
    sentence: str
    advice: str


def run(case: Case, work: Work) -> Evidence:
    estimate = case.estimate
    yours = Alternative(YOURS, estimate.interval, _on_all_rows(case, estimate.quantity, estimate.rows))
    found = list(_other_instruments(case) if estimate.instrumented else _other_adjustments(case, yours, work))
    if not found:
        return Evidence("skipped", "No other method or adjustment set applies to this question.")
    worst = min(found, key=lambda one: (WORST_FIRST.index(one.status), not one.advice))
    values = [one.answer.interval.value for one in found]
    sentence, advice = worst.sentence, worst.advice
    if worst.status == "pass":
        ends = case.ranging(values)
        routes = counted(len(found), "other route")
        sentence = f"By {routes} the effect is {ends}, where yours is {case.shown(estimate.effect)}."
        advice = advice or "None is far enough off to matter."
    intervals = {one.label: one.interval for one in (yours, *(other.answer for other in found))}
    return Evidence(
        worst.status,
        sentence,
        advice,
        Intervals(intervals, tuple(one.answer.label for one in found if one.status != "pass")),
        remedies=case.auto_as_remedy if worst.status != "pass" and worst.answer.label == AUTOMATIC else (),
        figures={"effects": {label: interval.value for label, interval in intervals.items()}},
    )


def _other_adjustments(case: Case, yours: Alternative, work: Work) -> Iterator[Agreement]:
    """Simple methods are judged against the flexible one, never the reverse."""
    flexible = yours
    if case.sample.covariates.shape[1] and case.method != "auto" and case.estimate.method != "aipw":
        flexible = _answer(case, AUTOMATIC, case.whole, "auto")
        sentence = (
            f"The automatic method, which learns curves and interactions, finds {case.shown(flexible.interval.value)} "
            f"where yours finds {case.shown(yours.interval.value)}."
        )
        status = _apart(case, yours, flexible)
        yield Agreement(
            flexible, status, sentence, "The model behind yours does not fit these data." * (status != "pass")
        )
    for name in SIMPLE if case.sample.covariates.shape[1] else ():
        if name != case.estimate.method:
            with suppress(Refusal):
                yield _simpler(case, _answer(case, SIMPLE[name], case.whole, name), flexible)
    for position, names in enumerate(_other_sets(case)):
        work.report(position / MOST_SETS)
        with suppress(Refusal):
            yield _other_set(case, names, flexible)


def _simpler(case: Case, simple: Alternative, flexible: Alternative) -> Agreement:
    if _apart(case, flexible, simple) == "pass":
        return Agreement(simple, "pass", "", "")
    one, other = simple.interval, flexible.interval
    opposite = one.low > 0 > other.high or one.high < 0 < other.low
    sentence = f"{simple.label} finds an effect of the opposite sign, {case.shown(one.value)}."
    advice = f"{simple.label} differs, but it assumes straight lines, so curves in the data would explain that."
    if opposite:
        advice = "It assumes straight lines, so the conclusion rests on the curves that were learnt."
    return Agreement(simple, "warn" if opposite else "pass", sentence, advice)


def _other_sets(case: Case) -> list[tuple[str, ...]]:
    # Which rows "could go either way" depends on the set, so the answers would not be to one question.
    if case.identification is None or case.sample.population == "overlap":
        return []
    own = set(case.sample.estimand.adjust)
    others = [names for names in case.identification.minimal_sets if set(names) != own]
    return sorted(others, key=lambda names: -len(set(names) - own))[:MOST_SETS]


def _other_set(case: Case, names: tuple[str, ...], flexible: Alternative) -> Agreement:
    whole, adjusting = case.whole, f"Adjusting for {listed(names, 3) or 'nothing'}"
    sample = replace(whole, estimand=replace(whole.estimand, adjust=names))
    # A text stays as the answer has it, which may be without the treatment's words.
    own = {name: whole.covariates[name] for name in names if name in whole.covariates}
    sample = sample.with_covariates(case.table().use(names).loc[whole.rows].assign(**own))
    other = _answer(case, f"Given {listed(names, 2) or 'nothing'}", sample, "auto")
    sentence = (
        f"{adjusting}, which the graph says would do as well, gives {case.shown(other.interval.value)} in place of "
        f"{case.shown(flexible.interval.value)}."
    )
    status = _apart(case, flexible, other)
    return Agreement(other, status, sentence, "Both cannot be right, so look again at the graph." * (status != "pass"))


def _other_instruments(case: Case) -> Iterator[Agreement]:
    sample = case.sample
    answers = [
        _answer(case, f"“{name}” alone", replace(sample, instruments=sample.instruments[[name]]), case.refit_method)
        for name in sample.instruments.columns[:MOST_INSTRUMENTS]
    ]
    surest = min(answers, key=lambda answer: answer.interval.se)
    for answer in answers:
        sentence = (
            f"The instrument {answer.label} gives {case.shown(answer.interval.value)}, and {surest.label} gives "
            f"{case.shown(surest.interval.value)}."
        )
        advice = "Either one of them reaches the outcome by another path, or they move rows whose effects differ."
        status = _apart(case, surest, answer)
        yield Agreement(answer, status, sentence, advice * (status != "pass"))


def _answer(case: Case, label: str, sample: Sample, method: str) -> Alternative:
    finding = find(sample, method, case.seed, fits=case.fits if sample is case.whole else None)
    quantity = finding.effect if isinstance(finding.effect, Quantity) else None
    return Alternative(label, finding.interval, _on_all_rows(case, quantity, resolve(sample, method)[0].rows))


def _on_all_rows(case: Case, quantity: Quantity | None, rows: np.ndarray) -> Quantity | None:
    if quantity is None or len(rows) == len(case.whole):
        return quantity
    influence = np.zeros(len(case.whole))
    influence[np.isin(case.whole.rows, rows)] = quantity.influence * len(case.whole) / len(rows)
    return replace(quantity, influence=influence, clusters=case.whole.clusters)


def _apart(case: Case, one: Alternative, other: Alternative) -> Status:
    if one.quantity is None or other.quantity is None:
        gap_se = math.hypot(one.interval.se, other.interval.se)
    else:
        gap_se = (one.quantity - other.quantity).se
    return case.severity(one.interval.value - other.interval.value, gap_se, max(one.interval.se, other.interval.se))


def _obstacle(case: Case) -> str | None:
    if case.estimate.instrumented:
        return None if case.sample.instruments.shape[1] > 1 else "With one instrument there is no other to compare."
    if other := case.question.obstacle(Need.DIFFERENCE, who="Every other method"):
        return other
    return needs_estimate(case) or (needs_adjusting(case) and "The graph allows only this one way to the answer.")


CHECK = Check(
    "agreement",
    "Other ways to the answer",
    "A model that does not fit, or a graph under which two routes should agree and do not.",
    run,
    _obstacle,
    misses="A bias that all the routes share, such as that of a hidden cause.",
    reads=("graph",),
)
