"""“Did my launch work?”, from the Start page to a checked answer."""

from playwright.sync_api import expect

from benchmarks.designs import wandering
from tests.browser.test_designs import wide_sheet
from tests.browser.test_questions import ask


def test_a_single_series_goes_from_the_start_page_to_its_checked_answer(app):
    frame = wandering(0, 150, 21).eval("sales = y + 20 * on")[["period", "sales"]]
    ask(app, "Did my launch work?", frame, "data")
    app.choose("First period with the launch", "2024-06-30")
    app.click("See the answer")
    answer = app.main.locator(".wf-answer")
    expect(answer).to_contain_text("Having “launch” raises “sales” by 2")
    expect(answer).to_contain_text("(quick checks)")
    expect(app.main.locator(".st-key-actual")).to_contain_text("Total so far")


def test_a_wide_sheet_needs_only_who_and_when(app):
    app.visit()
    app.main.get_by_role("button", name="Did my launch work?").click()
    file = {"name": "sales.csv", "mimeType": "text/csv", "buffer": wide_sheet()}
    app.page.get_by_role("dialog").locator("input[type=file]").set_input_files(file)
    expect(app.main).to_contain_text("Who got it?")
    app.settle()
    app.choose("First period with the launch", "2024-07-01")
    app.pick_all("Who got it?", "North", "South")
    app.click("See the answer")
    expect(app.main.locator(".wf-answer")).to_contain_text("raises “value” by 1")
    expect(app.main.locator(".wf-answer")).to_contain_text("North")
