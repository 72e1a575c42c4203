"""Times that the study does not name, or that do not fit: each is read rightly or asked about."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks.follow_up_worlds import WORLDS
from benchmarks.outcome_worlds import WORLDS as PLAIN
from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.estimate.effect import estimate_effect
from core.present.estimate.kinds.table import answer_of
from core.study.asking.steps import about_question
from core.study.steps.estimate import estimate
from core.study.steps.sample import sample
from tests.estimate.kinds.test_follow_up import as_stretches
from tests.support import analyse, run

START, ENTRY = WORLDS["late start"], WORLDS["late entry, crossing hazards"]
FRAME, UNNAMED = START.frame(1, 300), {**START.question, "treated_at": None}
LINES = {"method": "standardisation"}


def agreed(frame, question):
    """Takes the first reply to every question. Gives the questions and the last analysis."""
    analysis, asked = analyse(frame, question=question, estimate=LINES), []
    while True:
        try:
            analysis.get(sample)
            return asked, analysis
        except Unsettled as unsettled:
            asked.append(unsettled.question)
            assert len(asked) < 4
            analysis = analysis.of(analysis.study.replied(unsettled.replies[0]))


def briefly(analysis):
    return estimate_effect(analysis.get(sample), "standardisation", brief=True)


@pytest.fixture(scope="module")
def effect():
    return approx(briefly(agreed(FRAME, START.question)[1]).effect, abs=1e-6)


@pytest.mark.parametrize("never", [np.nan, 0, -1, 999, "never", FRAME.days, FRAME.days + 7], ids=lambda it: str(it)[:5])
def test_a_start_is_found_however_never_is_written(never, effect):
    asked, analysis = agreed(FRAME.assign(wait=FRAME.wait.astype(object).fillna(never)), UNNAMED)
    assert asked[0] == "Did “t” begin during follow-up?" and briefly(analysis).effect == effect


def test_a_start_that_was_adjusted_for_gets_its_own_role(effect):
    frame, adjusted = FRAME.fillna(0), {"confounders": ["size", "member", "wait"]}
    assert briefly(agreed(frame, UNNAMED | adjusted)[1]).effect == effect
    with pytest.raises(Refusal, match="“wait” says when the treatment began, so it cannot be adjusted for"):
        agreed(frame, START.question | adjusted)


def test_a_date_of_start_becomes_days_from_the_date_that_fits():
    frame = FRAME.assign(wait=np.floor(FRAME.wait), days=np.ceil(FRAME.days))
    listed = pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.index * 3, "D")
    dated = frame.assign(
        born=listed - pd.Timedelta(days=9000), listed=listed, wait=listed + pd.to_timedelta(frame.wait, "D")
    )
    asked, analysis = agreed(dated, UNNAMED)
    assert asked == ["Did “t” begin during follow-up?", "How is “days” counted?"]
    assert briefly(analysis).effect == approx(briefly(agreed(frame, START.question)[1]).effect)
    with pytest.raises(Refusal, match=r"“wait” holds dates.*Under Prepare"):
        agreed(dated.drop(columns="listed"), START.question)


@pytest.mark.parametrize("named", [{}, {"treated_at": "start"}, {"entry": "start", "cluster": "id"}])
def test_rows_of_start_and_stop_are_found(named, effect):
    asked, analysis = agreed(as_stretches(FRAME), UNNAMED | named)
    assert asked[-1] == "Are they stretches of the same case?" and briefly(analysis).effect == effect


def test_rows_of_start_and_stop_need_their_unit():
    with pytest.raises(Refusal, match="add a column that says whose they are"):
        analyse(as_stretches(FRAME).drop(columns="id"), question=UNNAMED | {"entry": "start"}).get(estimate)


def test_a_driver_that_began_late_is_not_ranked():
    with pytest.raises(Refusal, match="“wait” looks like the start of “t”"):
        run(FRAME, drivers={"outcome": "days", "event": "left", "tiers": [["t"]]})


def test_columns_that_only_resemble_times_raise_no_question():
    world, random = PLAIN["duration, confounded, curved"], np.random.default_rng(0)
    frame = world.frame(1, 1000)
    others = {
        "dose": frame.t * random.choice([10, 20, 40], 1000),
        "visits": random.poisson(frame.days / 20),
        "starting weight": random.normal(70, 10, 1000),
        "started": frame.t.map({1: 0.0}),
        "clinic": random.integers(0, 30, 1000),
    }
    assert analyse(frame.assign(**others), question=world.question).get(about_question)
    assert analyse(FRAME, question=UNNAMED | {"treated_from_start": True}).get(about_question)
    assert analyse(ENTRY.frame(1, 300), question=ENTRY.question | {"entry": None, "followed_from_start": True}).get(
        about_question
    )


def test_with_age_as_the_clock_the_risk_counts_from_an_age_that_rows_had_reached():
    frame = ENTRY.frame(1, 600)
    aged = frame.assign(age=frame.entered + 600, **{"age at exit": frame.days + 600}).drop(columns=["entered", "days"])
    question = {**ENTRY.question, "outcome": "age at exit", "entry": None, "horizon": 660}
    asked, analysis = agreed(aged, question | {"confounders": ["size", "member", "age"]})
    assert asked == ["Was each row followed only from “age” on?", "From when should the risk count?"]
    found = analysis.get(estimate)
    assert found.effect == approx(briefly(agreed(frame, ENTRY.question)[1]).effect, abs=1e-6)
    assert "while “age at exit” is between 600 and 660" in answer_of(analysis.study, found).headline
    assert found.survival.time.min() == 600


def test_one_event_in_a_tiny_early_risk_set_does_not_become_the_risk():
    frame = ENTRY.frame(1, 600)
    frame = frame.assign(entered=frame.entered + 0.5, days=frame.days + 0.5)
    frame.loc[frame.t.idxmax(), ["entered", "days", "left"]] = 0, 0.2, 1
    asked, analysis = agreed(frame, ENTRY.question)
    assert asked == ["From when should the risk count?"] and briefly(analysis).means[1].high < 0.7


def test_a_treatment_that_nobody_had_early_is_asked_about():
    frame = START.frame(1, 600).query("not wait < 20")
    asked, analysis = agreed(frame, START.question)
    answer = answer_of(analysis.study, analysis.get(estimate))
    assert asked == ["From when should all be treated, in the comparison?"] and "“t” from 21 " in answer.headline
    assert [it.code for it in briefly(agreed(frame, START.question | {"since": 0})[1]).notices] == ["extrapolation"]


def test_starts_after_the_end_are_asked_about_and_then_untreated(effect):
    late = (FRAME.t == 0) & (FRAME.index % 3 == 0)
    asked, analysis = agreed(FRAME.assign(t=FRAME.t + late, wait=FRAME.wait.mask(late, FRAME.days + 3)), START.question)
    assert "only after their follow-up had ended" in asked[0] and briefly(analysis).effect == effect


@pytest.mark.parametrize(
    ("frame", "keys", "cause"),
    [
        (FRAME.assign(wait=FRAME.wait.mask(FRAME.index < 9)), {}, "“wait” is blank in"),
        (FRAME, {"treated": 0}, "gives a start within follow-up"),
        (FRAME.assign(t=FRAME.t * FRAME["size"]), {}, "is had or not"),
        (FRAME.assign(left=FRAME.left * (1 - FRAME.t)), {}, "Only 0 of the events came after"),
        (FRAME.assign(came=FRAME["size"].abs() * 30), {"entry": "came"}, "If “days” counts from entry"),
        (FRAME, {"since": 60}, "cannot count from 60 up to 60"),
        (FRAME, {"entry": "wait"}, "two roles"),
        (FRAME.assign(id=FRAME.index), {"unit": "id"}, "does not say when each begins"),
        (FRAME, {"confounders": None, "instruments": ["member"]}, "needs columns that remove the bias"),
        (
            FRAME.assign(t=1 * (FRAME["size"] > 0)),
            {"running": "size", "cutoff": 0, "confounders": None},
            "A cutoff needs",
        ),
    ],
)
def test_what_cannot_be_answered_is_refused(frame, keys, cause):
    with pytest.raises(Refusal, match=cause):
        analyse(frame, question=START.question | keys).get(estimate)


@pytest.mark.parametrize(("name", "days"), [("weeks waited", 7), ("hours to start", 1 / 24)])
@pytest.mark.parametrize("is_named", [True, False])
def test_a_start_in_another_unit_is_brought_into_line(name, days, is_named, effect):
    frame = FRAME.assign(**{name: FRAME.wait / days}).drop(columns="wait")
    asked, analysis = agreed(frame, UNNAMED | {"treated_at": name if is_named else None})
    assert asked[-1] == f"Should “{name}” be turned into days?" and briefly(analysis).effect == effect


def test_a_wait_is_asked_about_by_its_name_where_the_outcomes_unit_is_unknown():
    frame = FRAME.assign(tenure=FRAME.days / 30, days_to_start=FRAME.wait).drop(columns=["days", "wait"])
    with pytest.raises(Unsettled, match="Did “t” begin during follow-up"):
        analyse(frame, question=UNNAMED | {"outcome": "tenure", "horizon": 2}).get(about_question)


@pytest.mark.parametrize("name", ["left", "start"])
def test_blanks_in_the_earlier_rows_of_a_unit_lose_no_time(name, effect):
    rows = as_stretches(FRAME)
    blank = rows.index >= len(FRAME) if name == "left" else rows.start == 0
    asked, analysis = agreed(rows.assign(**{name: rows[name].mask(blank)}), UNNAMED | {"entry": "start", "unit": "id"})
    assert f"Does a blank in “{name}”" in asked[0] and briefly(analysis).effect == effect


def test_an_ending_that_a_join_put_on_every_row_is_refused():
    rows = as_stretches(FRAME).assign(left=lambda it: it.groupby("id").left.transform("max"))
    with pytest.raises(Refusal, match="“left” is on every row"):
        agreed(rows, UNNAMED | {"entry": "start", "unit": "id"})


def test_a_row_for_each_period_gives_the_answer_of_a_row_for_each_case():
    cases = FRAME.drop(columns="wait").assign(id=FRAME.index, days=10 * np.ceil(FRAME.days / 10))
    rows = cases.loc[cases.index.repeat(cases.days // 10)].reset_index(drop=True)
    until = 10 * (rows.groupby("id").cumcount() + 1)
    asked, analysis = agreed(rows.assign(days=until, left=rows.left * (until == rows.days)), UNNAMED)
    one_each = agreed(cases.assign(start=0), UNNAMED | {"entry": "start", "unit": "id"})[1]
    assert asked == ["Are they stretches of the same case?"]
    assert briefly(analysis).effect == approx(briefly(one_each).effect)
