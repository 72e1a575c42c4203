"""Late entry, late starts, rows of start and stop, and what stands beside the difference in risk."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks.follow_up_worlds import WORLDS, late_start
from benchmarks.outcome_worlds import HORIZON
from benchmarks.outcome_worlds import WORLDS as PLAIN
from benchmarks.outcomes import estimated
from benchmarks.simulation import sample_of, table_of
from core.base.refusal import Refusal
from core.estimate.effect import estimate_effect
from core.study.steps.segments import segments
from tests.support import analyse, run

START, ENTRY, VISITS = (
    WORLDS[it] for it in ("late start", "late entry, crossing hazards", "late start, illness that sways it")
)
STRETCHES = {**START.question, "treated_at": None, "entry": "start", "unit": "id"}


def as_stretches(frame):
    frame = frame.assign(id=np.arange(len(frame)), start=0.0)
    before = frame[frame.t == 1].assign(t=0, days=lambda it: it.wait, left=0)
    return pd.concat([frame.assign(start=frame.wait.fillna(0)), before], ignore_index=True).drop(columns="wait")


def briefly(frame, question, method="standardisation"):
    return estimate_effect(sample_of(table_of(frame), question=question), method, brief=True)


def cox(frame, columns, entry=None):
    from statsmodels.duration.hazard_regression import PHReg

    # statsmodels has a row at risk at the moment of its entry.
    entry = None if entry is None else frame[entry].to_numpy() + 1e-9
    return PHReg(
        frame.days.to_numpy(), frame[columns].to_numpy(float), frame.left.to_numpy(), entry, ties="efron"
    ).fit()


def test_the_hazard_ratio_and_the_numbers_at_risk_are_those_of_statsmodels():
    from statsmodels.duration.survfunc import SurvfuncRight

    world = PLAIN["duration, in whole months"]
    frame = world.frame(1, 500)
    found = estimated(frame, {**world.question, "confounders": ["size", "member"]}, "regression")
    ratio, theirs = found.figures["hazard_ratio"], cox(frame, ["t", "size", "member"])
    assert np.log(ratio.value) == approx(theirs.params[0], abs=1e-4)
    assert ratio.se / ratio.value == approx(theirs.bse[0], rel=0.05)
    for (_, curve), (_, rows) in zip(found.survival.groupby("arm"), frame.groupby("t"), strict=True):
        theirs = SurvfuncRight(rows.days, rows.left)
        at_risk = dict(zip(theirs.surv_times, theirs.n_risk, strict=True))
        assert curve.set_index("time").at_risk[[0, 20, 40, 60]].tolist() == [len(rows), *map(at_risk.get, (20, 40, 60))]


@pytest.mark.parametrize(("whole_days", "within"), [(True, 1e-7), (False, 5e-3)])
def test_late_entry_without_covariates_is_kaplan_and_meier(whole_days, within):
    from statsmodels.duration.survfunc import SurvfuncRight

    frame = ENTRY.frame(1, 1000)
    frame = frame.assign(**{it: np.ceil(frame[it]) for it in ("days", "entered") if whole_days}).query("entered < days")
    found = estimated(frame, {**ENTRY.question, "confounders": []})
    for mean, (_, rows) in zip(found.means, frame.groupby("t"), strict=True):
        curve = SurvfuncRight(rows.days, rows.left, entry=rows.entered)
        assert mean.value == approx(1 - curve.surv_prob[curve.surv_times <= HORIZON][-1], abs=within)
        assert mean.se == approx(curve.surv_prob_se[curve.surv_times <= HORIZON][-1], rel=0.05)
    assert np.log(found.figure("hazard_ratio")) == approx(cox(frame, ["t"], "entered").params[0], abs=1e-4)


def test_a_late_start_is_coxs_model_of_the_treatment_as_it_came():
    frame = START.frame(1, 400)
    found = estimated(frame, {**START.question, "horizon": 100}, "standardisation")
    stretches = as_stretches(frame)
    theirs = cox(stretches, ["t", "size", "member"], "start")
    assert np.log(found.figure("hazard_ratio")) == approx(theirs.params[0], abs=1e-4)
    # Ours is the robust error, and theirs the model's.
    assert found.figures["hazard_ratio"].se / found.figure("hazard_ratio") == approx(theirs.bse[0], rel=0.1)
    multiples = np.exp(stretches[["t", "size", "member"]] @ theirs.params)
    times = stretches.days[(stretches.left == 1) & (stretches.days <= 100)]
    baseline = sum(1 / multiples[(stretches.start < time) & (time <= stretches.days)].sum() for time in times)
    for arm, mean in enumerate(found.means):
        hazards = baseline * np.exp(frame.assign(t=arm)[["t", "size", "member"]] @ theirs.params)
        assert mean.value == approx(1 - np.exp(-hazards).mean(), abs=0.006)


def test_a_rows_influence_on_a_late_starts_effect_is_how_it_moves_with_the_rows_weight():
    world = late_start(competing=True)
    frame, question = world.frame(2, 300), {**world.question, "weights": "w"}
    frame["w"] = np.linspace(0.5, 1.5, len(frame))
    found = briefly(frame, question)
    for rows in (frame.index < 10, (frame.t == 1) & (frame.died == 1)):
        moved = briefly(frame.assign(w=frame.w * (1 + 0.01 * rows)), question)
        assert (moved.effect - found.effect) / 0.01 == approx(found.quantity.influence[rows].sum() / 300, rel=0.05)


# The truths are those of each world's `truth`, which takes seconds.
@pytest.mark.parametrize(
    ("name", "truth"),
    [
        ("late start, harm and then benefit", -0.124),
        ("late start, late entry, competing event", -0.134),
        ("late start, times rounded to 10 days", -0.149),
        ("late entry, crossing hazards", -0.136),
    ],
)
def test_it_finds_the_truth(name, truth):
    found = estimated(WORLDS[name].frame(3, 10_000), WORLDS[name].question)
    assert found.effect == approx(truth, abs=2.5 * found.se) and found.se < 0.018
    assert found.survival.groupby("arm").last().risk.tolist() == approx([mean.value for mean in found.means])
    assert found.survival.eval("0 <= low <= risk <= high <= 1").all()
    if "harm" in name:
        assert found.figures["hazard_ratio_early"].low > 2 and found.figures["hazard_ratio_late"].high < 0.7
    assert ("hazard_ratio_early" in found.figures) == ("harm" in name or "crossing" in name)


def test_illness_that_sways_the_start_is_asked_about_and_weighted_away():
    frame = VISITS.frame(2, 8000)
    with pytest.raises(Refusal, match=r"“ill” changes from row to row.*time_varying"):
        estimated(frame, {**VISITS.question, "time_varying": None})
    found, first_only = (briefly(frame, {**VISITS.question, "time_varying": it}, "auto") for it in (True, False))
    assert found.effect == approx(-0.16, abs=2 * found.se) and first_only.low > -0.16
    assert len(found.rows) == 8000


def test_rows_of_start_and_stop_agree_with_one_row_each_however_they_are_written():
    frame = START.frame(4, 300)
    frame = frame.assign(days=np.ceil(frame.days) + frame.t, wait=np.ceil(frame.wait))
    stretches = as_stretches(frame)

    def effect(frame, question=STRETCHES):
        return briefly(frame.reset_index(drop=True), question).effect

    expected = approx(effect(frame, START.question))
    assert effect(stretches.sample(frac=1, random_state=0)) == expected
    assert effect(stretches.assign(start=stretches.start + 1)) == expected
    # What the treatment changed is not adjusted for, and nothing counts after the event.
    assert effect(stretches.assign(size=stretches["size"] + stretches.t * stretches.left)) == expected
    again = stretches[stretches.left == 1].assign(start=lambda it: it.days, days=lambda it: it.days + 5, t=1)
    assert effect(pd.concat([stretches, again])) == expected
    ever = stretches.assign(t=frame.t[stretches.id].to_numpy(), wait=frame.wait[stretches.id].to_numpy())
    assert effect(ever, {**STRETCHES, "treated_at": "wait"}) == expected
    with pytest.raises(Refusal, match="Rows of the same “id” overlap"):
        effect(stretches.assign(start=(stretches.start - 2).clip(lower=0)))


def test_nobody_is_at_risk_in_a_gap_or_after_stopping():
    stretches = as_stretches(START.frame(4, 300))
    stretches["start"] += stretches.t * (stretches.days - stretches.start) / 2
    found = estimated(stretches, {**STRETCHES, "since": 0}, "standardisation")
    assert np.log(found.figure("hazard_ratio")) == approx(
        cox(stretches, ["t", "size", "member"], "start").params[0], abs=1e-4
    )
    off = stretches.query("t == 1 and left == 0").assign(start=lambda it: it.days, days=200, t=0, left=1)
    stopped = briefly(pd.concat([stretches, off], ignore_index=True), {**STRETCHES, "since": 0})
    assert stopped.effect == approx(found.effect) and "stops again" in stopped.notices[0].text


def test_copied_rows_in_clusters_leave_the_error_as_it_was():
    frame = START.frame(5, 900).assign(home=np.arange(900))
    once = estimated(frame, START.question, "standardisation")
    twice = estimated(
        pd.concat([frame] * 2, ignore_index=True), {**START.question, "cluster": "home"}, "standardisation"
    )
    assert (twice.effect, twice.se) == approx((once.effect, once.se), rel=0.02)
    assert twice.figures["hazard_ratio"].se == approx(once.figures["hazard_ratio"].se, rel=0.02)


def test_no_interval_for_a_risk_passes_0_or_1():
    frame = pd.DataFrame({"t": np.arange(24) % 2, "days": np.arange(24.0) + 1, "left": 1})
    frame.loc[[1, 3, 5, 7, 9, 11, 13, 15, 17, 19], "left"] = 0
    for question in ({"outcome": "days", "event": "left", "horizon": 22}, {"outcome": "left", "equal_follow_up": True}):
        found = briefly(frame, {"treatment": "t", "confounders": [], **question}, "auto")
        assert all(0 <= mean.low <= mean.value <= mean.high <= 1 for mean in found.means) and found.low >= -1
        assert found.means[0].high == 1


def test_checks_say_why_they_skip_a_late_start_and_the_others_refit_it():
    checks = run(START.frame(1, 150), question=START.question, checks={})["checks"]
    assert "begins during follow-up" in checks["placebo"]["text"] and checks["balance"]["status"] == "skipped"
    assert [checks[it]["status"] for it in ("overlap", "agreement", "subset", "random_cause")] == ["pass"] * 4
    assert checks["subset"]["spread"] > 0 and checks["sensitivity"]["e_value"] >= 1


def test_a_hazard_that_depends_on_entry_fails_the_check():
    random = np.random.default_rng(0)
    t = np.arange(3000) % 2
    entered = random.uniform(-10, 15 + 30 * t).clip(0)

    def status(slope):
        days = entered + random.exponential(80 * np.exp(-slope * entered))
        frame = pd.DataFrame({"t": t, "entered": entered, "days": days.clip(max=90), "left": 1 * (days < 90)})
        question = {**ENTRY.question, "confounders": []}
        return run(frame, question=question, checks={"run": ["late_entry"]})["checks"]["late_entry"]["status"]

    assert (status(0), status(0.03)) == ("pass", "fail")


def test_segments_find_whom_a_late_start_helps():
    frame = late_start("members").frame(1, 4000)
    found = analyse(frame, question=START.question, segments={"by": ["member"]}).get(segments)
    assert pd.Series(found.effects.values[:, 0]).groupby(frame.member).mean().tolist() == approx([0, -0.35], abs=0.08)
