"""From a wide sheet of regions by month to an event study, and a cutoff told on the Graph page."""

import pandas as pd
from playwright.sync_api import expect

from benchmarks.designs import long, per_visit, rollout, scores, two_groups
from benchmarks.rollouts import campaign


def type_in(app, label, text):
    with app.rerun():
        app.main.get_by_label(label).fill(text)
        app.main.get_by_label(label).press("Enter")


def press(app, text):
    with app.rerun():
        app.main.get_by_text(text, exact=True).click()


def wide_sheet():
    quiet = rollout(0, 24, 10).eval("y = y - 2 * on").pivot(index="unit", columns="period", values="y").to_numpy()
    sales = long(100 + quiet, [6, 6] + [10] * 22, 12).pivot(index="unit", columns="period", values="y")
    sales.columns = pd.date_range("2024-01-01", periods=10, freq="MS").strftime("%b %Y")
    sales.index = pd.Index(
        ["North", "South", *(f"Area {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUV")], name="region"
    )
    return sales.round(2).to_csv().encode()


def test_from_a_wide_sheet_to_an_event_study(app):
    app.upload("sales.csv", wide_sheet())
    press(app, "Prepare")
    press(app, "Periods from columns to rows")
    type_in(app, "Call the figures", "sales")
    app.click("Add step")
    app.click("No column says what was done?")
    app.choose("Column of units", "region")
    app.pick_all("Units that got it", "North", "South")
    app.choose("Column of times", "period")
    type_in(app, "First treated period", "Jul 2024")
    app.click("Add step")
    app.choose("Outcome", "sales")

    app.go("graph")
    expect(app.main).to_contain_text("Can be answered, by the rollout")
    assert (app.study.asked.unit, app.study.asked.time) == ("region", "period")
    app.go("effect")
    expect(app.main.locator(".wf-sentence").first).to_contain_text("Having “launch” raises “sales” by 1")
    expect(app.main.locator(".st-key-event-study .scatterlayer .point")).to_have_count(10)
    app.click("Estimator")
    with app.rerun():
        app.page.get_by_text("Synthetic control", exact=True).click()
    app.close_popover()
    expect(app.main.locator(".st-key-donors")).to_contain_text("Area")
    app.go("checks")
    expect(app.main).to_contain_text("Without each donor")
    for page in ("segments", "whatif"):
        app.visit(f"{page}?study={app.study_id}")
        expect(app.main).to_contain_text("gives one effect for a group")
        expect(app.state(page)).to_have_count(0)
    app.go("report")
    expect(app.page.frame_locator("iframe").locator("body")).to_contain_text("The gap, added up")


def test_a_campaign_that_ends_is_offered_a_cooling_off(app):
    question = {"treatment": "on", "outcome": "y", "unit": "unit", "time": "period"}
    app.open("effect", campaign(0, payback=-4)[0], question=question)
    expect(app.main.locator(".wf-sentence").first).to_contain_text("per period while it ran.")
    app.go("checks")
    expect(app.main).to_contain_text("In the 5 periods after it ended")
    app.go("graph")
    type_in(app, "Periods to count after an end", "3")
    app.click("Estimate the effect")
    expect(app.main.locator(".wf-sentence").first).to_contain_text("while it ran and for 3 periods after")


def test_a_cutoff_is_told_on_the_graph_page(app):
    app.open("graph", scores(0), question={"treatment": "on", "outcome": "y"})
    press(app, "A cutoff decided it")
    app.choose("Which score decided it?", "score")
    type_in(app, "At what value?", "0")
    app.click("Estimate the effect")
    expect(app.main.locator(".wf-sentence").first).to_contain_text("where “score” is 0")
    expect(app.main.locator(".st-key-cutoff .scatterlayer .point")).to_have_count(40)
    app.go("graph")
    press(app, "It was randomised")
    assert app.study.asked.assignment.along is None


def test_a_cutoff_needs_no_column_for_its_treatment(app):
    app.open("effect", scores(0).drop(columns="on"), question={"outcome": "y", "running": "score", "cutoff": 0})
    expect(app.main.locator(".wf-sentence").first).to_contain_text("where “score” is 0")
    app.go("data")
    expect(app.main).to_contain_text("Every row and value")
    expect(app.main).not_to_contain_text("which the data lack")


def test_a_time_without_its_unit_asks_for_the_unit(app):
    app.open("graph", rollout(0), question={"treatment": "on", "outcome": "y", "time": "period"})
    expect(app.main.locator(".wf-answer")).to_contain_text("Who or where is a row about?")
    expect(app.main.get_by_role("button", name="Try again")).to_have_count(0)
    app.choose("Which says who or where?", "unit")
    expect(app.main).to_contain_text("Can be answered, by the rollout")


def test_the_gallery_opens_a_real_rollout(app):
    app.visit()
    app.page.locator(".st-key-example-castle button").click()
    expect(app.main.locator(".wf-sentence").first).to_contain_text("raises the homicide rate")


def test_a_group_before_and_after_needs_only_its_start(app):
    app.open("graph", two_groups(0, rows=4000), question={"treatment": "near", "outcome": "y"})
    press(app, "It began on a date")
    expect(app.main).to_contain_text("say when it began")
    app.choose("When did it begin", "2022")
    app.click("Estimate the effect")
    expect(app.main.locator(".wf-sentence").first).to_contain_text("among those who got it, from “year” 2022 on")
    expect(app.main.locator(".st-key-actual")).to_contain_text("Without the treatment")


def test_a_rollout_gets_a_rate_and_then_a_scorecard(app):
    frame = per_visit(rollout, 0).eval("y = y + 20 * visits")
    app.open("data", frame, question={"treatment": "on", "outcome": "y", "unit": "unit", "time": "period"})
    app.main.get_by_role("button", name="Not a plain average?").click()
    with app.rerun():
        app.page.get_by_text("A rate, such as per visit").click()
    app.choose("Per what", "visits")
    app.go("effect")
    expect(app.main.locator(".wf-sentence").first).to_contain_text("raises “y” per “visits”")
    app.click("Add more metrics")
    app.click("Higher is better")
    app.pick_all("Other metrics", "visits")
    expect(app.main.locator(".wf-answer")).to_contain_text("No other metric moved")
