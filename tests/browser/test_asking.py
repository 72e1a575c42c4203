"""A file as people bring it, through the questions that only its owner can answer."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.asking.test_questions import churn
from tests.browser.test_questions import add, ask


def trial():
    """Both variants add 5 to a score of 50, and the second also makes people leave."""
    rng = np.random.default_rng(0)
    arm = rng.choice(["Current", "Variant A", "Variant B"], 1500, p=[0.32, 0.36, 0.32])
    score = 50 + 5 * (arm != "Current") + rng.normal(0, 4, 1500)
    left = rng.uniform(size=1500) < np.where(arm == "Variant B", 0.5, 0.2)
    lost = rng.uniform(size=1500) < 0.03
    status = np.where(left, "Churned", "Stayed")
    return pd.DataFrame({"arm": arm, "score": np.where(lost, -999, score.round(1)), "status": status})


def reply(app, question, label):
    expect(app.main.locator(".wf-answer").last).to_contain_text(question)
    expect(app.main.locator(".wf-card, .st-key-effect")).to_have_count(0)
    app.click(label)


def test_an_experiment_with_a_code_and_worded_arms_reaches_the_right_verdict(app):
    ask(app, "Did my experiment work?", trial(), "scorecard")
    app.choose("Arms, assigned at random", "arm")
    app.choose("Primary metric", "score")
    reply(app, "Does −999 in “score” mean “missing”?", "read as missing")
    reply(app, "Which level of “arm” is the control?", "Current")
    reply(app, "Is the experiment still running?", "Ended as planned")
    reply(app, "Is it better for “score” to be higher or lower?", "Higher is better")
    answer = app.main.locator(".wf-answer")
    expect(answer).to_contain_text(re.compile(r"It worked.*raised “score” by (9|10)\.\d%.*compared with “Current”"))
    add(app, "Other metrics", "status")
    reply(app, "Which value of “status” should be counted?", "Churned")
    reply(app, "Is it better for “status = Churned”", "Lower is better")
    expect(answer).to_contain_text("“Variant B” is worse on “status = Churned”")
    expect(app.main.locator(".wf-card")).to_contain_text("lower is better")
    app.go("effect")
    effect = re.search(r"from “Current” to “Variant A” raises “score” by ([\d.]+)", answer.inner_text())[1]
    assert float(effect) == pytest.approx(5, abs=0.5)


def test_a_worded_outcome_is_asked_about_once_and_its_direction_before_anybody_is_listed(app):
    app.open("data", churn().head(400), question={"treatment": "t", "outcome": "status", "confounders": ["x"]})
    reply(app, "Which value of “status” should be counted?", "Stayed")
    app.choose("Counted", "Churned")
    app.go("segments")
    expect(app.main.locator(".wf-answer")).to_contain_text("the effect of “t” on “status = Churned”")
    with app.rerun():
        app.main.get_by_role("tab", name="Whom to treat").click()
    reply(app, "Is it better for “status = Churned”", "Lower is better")
    expect(app.main.locator(".wf-answer").last).to_contain_text(re.compile("Treat nobody.*less “status = Churned”"))


def test_the_reply_about_blanks_can_be_changed_beside_the_answer(app):
    rng = np.random.default_rng(5)
    region, income = rng.choice(["North", "South", "West"], 400), rng.normal(50, 10, 400)
    t = 1 * (rng.uniform(size=400) < 1 / (1 + np.exp((50 - income) / 8)))
    frame = pd.DataFrame({"t": t, "y": 5 * t + income + rng.normal(0, 4, 400), "region": region})
    question = {"treatment": "t", "outcome": "y", "confounders": ["income", "region"]}
    app.open("effect", frame.assign(income=np.where(region == "West", np.nan, income)), question=question)
    reply(app, "What does a blank in “income” mean?", "It does not apply")
    with app.rerun():
        app.main.get_by_text("It was not recorded").click()
    assert app.study.asked.blanks == {"income": "unknown"}
    expect(app.main).to_contain_text("weighted to stand in for them")
