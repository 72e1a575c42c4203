"""Finding, copying and moving among studies; what a reload keeps; what Undo and refusals say."""

import re

from playwright.sync_api import expect

from core.graph.formats.dagitty import read
from core.workspace.people import LOCAL_OWNER
from tests.browser.canvas import Canvas
from tests.browser.test_graph import QUESTION, table
from tests.browser.test_questions import add, ask
from tests.drivers.test_ranking import customers
from tests.scorecard.worlds import experiment


def reload(app):
    app.page.reload()
    app.settle()


def test_the_canvas_undoes_only_the_graph_and_every_undo_says_what_it_changed(app):
    app.open("graph", table("a"), graph="a -> x -> y", question=QUESTION)
    app.edit_elsewhere(lambda study: study.changed(prepare=[{"step": "filter", "keep": "a < 5"}]))
    canvas, news = Canvas(app), app.page.locator(".wf-undone")
    canvas.draw(("a", "y"))
    canvas.press("Undo edit")
    expect(news).to_have_text("Undone: drawing the arrow from “a” to “y”.")
    canvas.press("Undo edit")
    expect(app.main.get_by_role("alert")).to_contain_text(re.compile("not to the graph.*Keep the rows where a"))
    assert len(app.study.prepare) == 1 and len(read(app.study.graph).edges) == 2
    for button, said, steps in (("Undo", "Undone", 0), ("Redo", "Redone", 1)):
        with app.rerun():
            app.page.locator(".st-key-history").get_by_role("button", name=button).click()
        expect(news).to_have_text(f"{said}: adding the step “Keep the rows where a < 5”.")
        assert len(app.study.prepare) == steps


def test_an_old_study_is_found_and_duplicated(app):
    app.open("data", table("a"), title="Café opening hours", question=QUESTION)
    origin = app.study_id
    for number in range(3):
        app.store.create(
            LOCAL_OWNER, lambda files, number=number: app.study.changed(title=f"Other {number}", data=None)
        )
    app.visit()
    expect(app.page.locator(f".st-key-open-{origin}")).to_have_count(0)
    app.main.get_by_label("Search: your studies").fill("no such study")
    expect(app.main).to_contain_text("No study’s title")
    app.main.get_by_label("Search: your studies").fill("HOURS cafe")
    expect(app.page.locator(f".st-key-open-{origin}")).to_be_visible()
    app.settle()
    app.page.locator(f".st-key-more-{origin} button").first.click()
    app.page.locator(f".st-key-duplicate-{origin} button").click()
    expect(app.page.locator(".wf-question")).to_contain_text("Café opening hours (copy)")
    app.settle()
    assert app.study_id != origin
    app.store.delete(LOCAL_OWNER, origin)
    app.go("data")
    expect(app.main).to_contain_text("200 rows")


def test_half_marked_drivers_outlast_a_reload_and_a_lead_leads_back_to_its_ranking(app):
    ask(app, "What drives this number?", customers(400), "drivers")
    app.choose("Outcome: what do you want to move?", "usage")
    add(app, "Step 1", "call")
    reload(app)
    app.click("Rank the drivers")
    ranking, chart = app.page.url, app.main.locator(".st-key-drivers")
    app.main.get_by_role("button", name="call", exact=True).click()
    expect(app.main.locator(".wf-heading")).to_contain_text("Effect")
    app.settle()
    lead = app.page.url
    assert lead.partition("?")[2] != ranking.partition("?")[2]

    app.page.go_back()
    expect(chart).to_be_visible()
    expect(app.page).to_have_url(ranking)
    app.settle()
    app.page.go_forward()
    expect(app.page.locator(".wf-question")).to_contain_text("Does “call” change")
    expect(app.page).to_have_url(lead)
    reload(app)
    app.page.get_by_role("link", name="Back to the ranking").click()
    expect(chart).to_be_visible()
    expect(app.page).to_have_url(ranking)


def test_a_reload_keeps_the_entrance_and_the_open_tab(app):
    ask(app, "What does price do", experiment(100), "data")
    with app.rerun():
        app.main.get_by_role("tab", name="Prepare").click()
    reload(app)
    expect(app.main).to_contain_text("which column is the price")
    expect(app.main.get_by_role("tab", name="Prepare")).to_have_attribute("aria-selected", "true")

    app.open("graph", table("a"), question=QUESTION)
    Canvas(app)
    reload(app)
    expect(app.main.locator(".dag")).to_be_visible()


def test_refusals_use_the_pages_words(app):
    question = QUESTION | {"confounders": ["a"]}
    app.open("effect", table("a"), question=question, estimate={"method": "iv"})
    alert = app.main.get_by_role("alert").first
    expect(alert).to_contain_text("Choose one of")
    assert not re.search(r"“iv”|auto\b|ipw", alert.inner_text())

    frame = table().assign(score=lambda it: 1_234_500 + it.index)
    app.open("graph", frame, question={"outcome": "y", "running": "score", "cutoff": 1_234_567})
    assert "1,234,567" in app.text()
