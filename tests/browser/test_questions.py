"""The Start page's questions, and the scorecard and the drivers from a file to the answer."""

import re

import pytest
from playwright.sync_api import expect

from core.study.examples import EXAMPLES
from tests.drivers.test_ranking import customers
from tests.scorecard.test_looks import by_day
from tests.scorecard.worlds import QUESTION, experiment


def ask(app, question, frame, page):
    app.visit()
    app.main.get_by_role("button", name=question).click()
    file = {"name": "mine.csv", "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}
    app.page.get_by_role("dialog").locator("input[type=file]").set_input_files(file)
    app.page.wait_for_url(re.compile(rf"/{page}\?study="))
    app.settle()


def add(app, label, option):
    with app.rerun():
        app.pick(app.main.get_by_test_id("stMultiSelect").filter(has_text=label), option)
    app.page.keyboard.press("Escape")


def test_an_experiment_goes_from_a_file_to_a_verdict_once_its_split_is_declared(app):
    ask(app, "Did my experiment work?", experiment(3000, arms=("old", "blue"), shares=[0.75, 0.25]), "scorecard")
    app.choose("Arms, assigned at random", "arm")
    app.choose("Primary metric", "spend")
    app.click(re.compile("^old$"))
    answer = app.main.locator(".wf-answer")
    expect(answer).to_contain_text("Do not trust this experiment")
    expect(app.main.locator(".wf-card")).to_contain_text("Withheld")
    share = app.main.get_by_label(re.compile("Intended share of “old”"))
    with app.rerun():
        share.fill("150")
        share.press("Enter")
    app.click("Ended as planned")
    app.click("Higher is better")
    expect(answer).to_contain_text(re.compile(r"It worked.*“blue” raised “spend” by (9|10)\."))
    add(app, "Other metrics", "wait")
    app.click("Higher is better")
    expect(answer).to_contain_text("It worked, at a cost")
    expect(app.main.locator(".wf-card")).to_contain_text("sharpened by “spend before”")
    lift = re.search(r"by ([\d.]+%)", answer.inner_text())[1]
    expect(app.page.locator(".st-key-nav-discover")).to_have_count(0)
    app.go("effect")
    expect(app.main.locator(".wf-terms")).to_contain_text(f"+{lift}")
    app.go("report")
    expect(app.main.frame_locator("iframe").locator("body")).to_contain_text("Every arm on every metric")


def test_an_experiment_on_whole_villages_asks_who_was_assigned_before_any_verdict(app):
    frame = experiment(600, arms=("old", "blue"))
    frame["village"] = frame["arm"] + (frame.index % 20).astype(str)
    ask(app, "Did my experiment work?", frame.assign(big=1 * (frame["spend"] > 21)), "scorecard")
    app.choose("Arms, assigned at random", "arm")
    app.choose("Primary metric", "big")
    expect(app.main.locator(".wf-answer")).to_contain_text("Who or what got the treatment?")
    app.click("Each “village”")
    app.click(re.compile("^old$"))
    app.click("Ended as planned")
    app.click("Higher is better")
    expect(app.main.locator(".wf-answer")).to_contain_text("“old”: from 39% to 59%")
    assert app.study.asked.cluster == "village"


def test_drivers_go_from_a_file_to_a_ranking_and_in_one_click_to_a_study(app):
    ask(app, "What drives this number?", customers(800), "drivers")
    app.choose("Outcome: what do you want to move?", "usage")
    for label, name in (("Background", "age"), ("Step 1", "call"), ("Step 2", "badge")):
        add(app, label, name)
    app.click("Rank the drivers")
    answer = app.main.locator(".wf-answer")
    expect(answer).to_contain_text("1 lead to test")
    expect(app.main.locator(".st-key-drivers")).to_contain_text("Raw correlation")
    effect, origin = re.search(r"“call” leads.* by ([\d.]+)", answer.inner_text())[1], app.study_id
    app.go("checks")
    expect(app.main).to_contain_text("Sensitivity to hidden causes")
    app.go("drivers")
    app.main.get_by_role("button", name="call", exact=True).click()
    expect(answer).to_contain_text(f"raises “usage” by {effect}")
    app.settle()
    assert app.study_id != origin and app.study.question.confounders == ("age",)


@pytest.mark.parametrize(
    ("question", "asks"),
    [
        ("Did it raise revenue?", "what did each row bring in"),
        ("Does it delay churn", "how long until it happened"),
        ("What does price do", "which column is the price"),
    ],
)
def test_the_other_questions_lead_to_their_own_form(app, question, asks):
    ask(app, question, experiment(100), "data")
    expect(app.main).to_contain_text(asks)


def test_a_question_offers_an_example_and_then_the_same_data_for_another(app):
    from components.start.questions import ENTRANCES

    assert all(it.example in EXAMPLES for it in ENTRANCES.values())
    app.visit()
    app.main.get_by_role("button", name="Did my experiment work?").click()
    app.page.locator(".st-key-question-example button").click()
    expect(app.main.locator(".wf-answer")).to_contain_text("“one page” raised “orders” by 5.0%")
    expect(app.main).to_contain_text("the truth is known")
    app.settle()
    app.go("start")
    app.main.get_by_role("button", name="What drives this number?").click()
    app.page.locator(".st-key-question-same-data button").click()
    expect(app.main.get_by_role("button", name="Rank the drivers")).to_be_disabled()


def test_a_running_experiment_is_told_to_stop_and_shown_day_by_day(app):
    app.open("scorecard", by_day(lambda day: 3 - day / 4), question=QUESTION, scorecard={"better": "higher"})
    app.click("Still running")
    expect(app.main.locator(".wf-answer")).to_contain_text("Stop: it worked")
    app.choose("When each row came in", "came")
    expect(app.main.locator(".wf-answer")).to_contain_text("but it fades")
    expect(app.main.locator(".st-key-looks")).to_be_visible()
