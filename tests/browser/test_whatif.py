import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from core.whatif.starter import STARTER
from core.whatif.written import drawn_table

MODEL = {
    "heat": "round(normal(20, 4), 1)",
    "price": "round(heat / 4 + normal(0, 1), 1)",
    "sales": "round(200 + 5 * heat - 10 * price + normal(0, 2), 1)",
}
GRAPH = "dag { heat -> price -> sales  heat -> sales }"


@pytest.fixture(scope="module")
def frame():
    frame = drawn_table(MODEL, 3000, (), 0, {}).frame
    frame.loc[17] = {"heat": 20, "price": 15, "sales": 150}
    return frame


def tab(app, name):
    with app.rerun():
        app.main.get_by_role("tab", name=name).click()


def test_a_slider_moves_the_answer_and_the_scenario_is_saved(app, frame):
    app.open("whatif", frame, graph=GRAPH)
    card = app.main.locator(".wf-sentence")
    expect(card).to_have_text(
        re.compile(r"If “price” were 6\.5, the average of “sales” would be 235\.\d instead of 250")
    )
    expect(app.main).to_contain_text("Seeing is not doing")
    app.main.get_by_role("slider").press("ArrowLeft")
    expect(card).to_contain_text("were 6.4, the average of “sales” would be 236")
    expect(box := app.main.get_by_label("price, exactly")).to_have_value("6.4")
    box.fill("6.437")
    box.press("Enter")
    expect(card).to_contain_text("were 6.437")
    app.click("Save this scenario")
    assert app.study.whatif[0].do == {"price": 6.437}
    tab(app, "Scenarios")
    expect(app.main.locator(".st-key-scenarios-0")).to_contain_text("6.4")
    app.click("Remove")
    assert app.study.whatif == ()


def test_a_draft_outlasts_another_tab_and_a_goal_takes_over_its_slider(app, frame):
    app.open("whatif", frame, graph=GRAPH)
    card = app.main.locator(".wf-sentence")
    app.main.get_by_role("slider").press("ArrowLeft")
    expect(card).to_contain_text("were 6.4")
    tab(app, "Why")
    with app.rerun():
        app.main.get_by_text("Was a cause needed?").click()
    expect(card).to_contain_text("“sales” is not one")
    tab(app, "Everyone")
    expect(card).to_contain_text("were 6.4")
    app.unfold("Reach a goal")
    app.main.get_by_label("Goal for sales").fill("260")
    app.main.get_by_label("Goal for sales").press("Enter")
    expect(card).to_contain_text("would be 260")
    expect(app.main.get_by_role("slider")).to_have_count(0)


def test_a_row_is_imagined_and_explained(app, frame):
    app.open("whatif", frame, graph=GRAPH)
    tab(app, "One row")
    app.main.get_by_label("Row", exact=True).fill("17")
    app.main.get_by_label("Row", exact=True).press("Enter")
    expect(app.main.locator(".wf-sentence")).to_have_text(
        re.compile(r"For row 17, .* would have been 250\.\d instead of 150")
    )
    expect(app.main.get_by_text("What would have")).to_be_visible()
    tab(app, "Why")
    with app.rerun():
        app.main.get_by_text("Why is a row unusual?").click()
    expect(app.main.locator(".wf-sentence")).to_have_text(re.compile(r"In row 17, “sales” is 150.* arose in “price”"))
    assert app.study.explain.row == 17


def test_a_mechanism_is_overruled(app, frame):
    app.open("whatif", frame, graph=GRAPH)
    tab(app, "Model")
    expect(app.main).to_contain_text("2 mechanisms, fitted to 3,000 rows")
    app.choose("Shape", "Curves and interactions")
    assert app.study.model.variables["sales"].shape == "flexible"


def test_a_model_is_written_and_a_slip_loses_nothing(app):
    app.open("whatif", mechanisms=STARTER)
    box = app.main.get_by_role("textbox", name="Mechanisms")
    box.fill("rain = bernoulli(0.3)\nwet = bernoulli(0.1 + 0.8 * rian)")
    app.click("Use this model")
    expect(app.main).to_contain_text("Did you mean “rain”")
    expect(box).to_have_value(re.compile("rian"))
    assert app.study.mechanisms == STARTER
    box.fill("rain = bernoulli(0.3) # a guess\nwet = bernoulli(0.1 + 0.8 * rain)")
    app.click("Use this model")
    assert app.study.model.comments == {"rain": "a guess"}
    tab(app, "Everyone")
    expect(app.main.locator(".wf-sentence")).to_contain_text("would be 90.0% instead of 34.0%")


def test_a_refused_question_does_not_hold_up_the_report(app, frame):
    scenarios = [{"target": "sales", "do": {"price": 6}}, {"target": "sales", "do": {"gone": 1}}]
    app.open("report", frame, graph=GRAPH, whatif=scenarios, explain={"target": "sales", "cause": "price"})
    expect(app.main.frame_locator("iframe").locator("body")).to_contain_text("If “price” were 6")
    assert "Left out: 1 of 2 saved scenarios" in app.text() and "Why tab is left out" in app.text()
    assert len(app.study.whatif) == 2


def test_without_a_graph_the_page_leads_there(app, frame):
    app.open("whatif", frame)
    expect(app.main.get_by_role("button", name="Draw the graph")).to_be_visible()


def test_a_confounder_changes_by_a_percentage_once_the_others_are_held(app, frame):
    question = {"treatment": "price", "outcome": "sales", "confounders": ["heat", "wind"]}
    app.open("whatif", frame.assign(wind=frame.index % 50), question=question)
    app.pick_all("Change", "heat")
    expect(app.main.get_by_role("alert").first).to_contain_text("whether “heat” affects “wind”")
    app.main.get_by_text(re.compile("Hold.*wind.*unchanged")).first.click()
    expect(app.main.locator(".wf-sentence")).to_contain_text("with “wind” unchanged")
    app.main.get_by_role("radio", name="%").last.click()
    expect(app.main.locator(".wf-sentence")).to_contain_text("“heat” were 10% higher")


def test_a_presentation_passes_over_a_scenario_that_is_refused(app, frame):
    queries = [{"name": name, "target": "sales", "do": {name: 5}} for name in ("gone", "price")]
    app.open("present", frame, graph=GRAPH, whatif=queries)
    app.click("Next")
    expect(app.main.locator(".wf-sentence")).to_contain_text("If “price” were 5")
    expect(app.main).to_contain_text("1 of 2 saved scenarios")


def test_a_change_takes_a_chosen_route_and_is_split_over_its_paths(app, frame):
    app.open("whatif", frame, graph=GRAPH, question={"treatment": "heat", "outcome": "sales"})
    app.main.get_by_role("radio", name="Shift").click()
    expect(app.main.locator(".wf-sentence")).to_contain_text("2 higher")
    app.unfold("By which route?")
    app.main.get_by_text("Split the change over its paths").click()
    # Two degrees more sell 10 directly, and cost 5 through the price.
    expect(app.main).to_contain_text(re.compile(r"\+(10|9)\W+\d+ comes directly and −[45]\W+\d+ through “price”"))
    expect(app.main.locator(".st-key-paths")).to_contain_text("Through “price”")
    app.pick_all("Only through", "price")
    expect(app.main.locator(".wf-sentence")).to_contain_text(re.compile("only through “price”.* would be 24[45]"))
    app.click("Save this scenario")
    assert (app.study.whatif[0].through, app.study.whatif[0].split) == (("price",), True)


def test_an_answer_says_what_it_rests_on_and_the_graph_shows_both_worlds(app, frame):
    app.open("whatif", frame.assign(day=[f"D-{row}" for row in frame.index]), graph=GRAPH)
    expect(app.main.locator(".wf-verdict")).to_contain_text("Rests on the graph")
    app.unfold("The formula")
    expect(app.main).to_contain_text("is the value that is set")
    tab(app, "One row")
    app.pick(app.main.get_by_test_id("stSelectbox").filter(has=app.page.get_by_label("day", exact=True)), "D-2999")
    expect(app.main.locator(".wf-sentence")).to_contain_text("For the row with “day” = D-2999")
    expect(app.main.locator(".wf-verdict")).to_contain_text("Rests on the model’s assumptions")
    app.go("graph")
    app.unfold("beside an imagined one")
    expect(app.main).to_contain_text("“heat” is split in two")
    app.main.get_by_role("radio", name="Twin graph").click()
    expect(app.main.locator(".st-key-worlds img")).to_have_attribute("alt", "Twin graph")


def test_periods_are_ranges_of_dates(app, frame):
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(frame.index // 50, "D")
    app.open("whatif", frame.assign(day=days), graph=GRAPH)
    tab(app, "Why")
    with app.rerun():
        app.main.get_by_text("Why did it move?").click()
    # March has one day.
    expect(app.main.locator(".wf-sentence")).to_contain_text("From 2026-01 to 2026-02")
