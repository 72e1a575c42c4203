import re

from playwright.sync_api import expect

from tests.browser.test_questions import ask
from tests.fairness.test_gap import cells


def test_from_start_to_a_verdict_that_follows_the_marks_and_on_to_the_report(app):
    frame = cells({(0, "a"): (160, 96), (0, "b"): (40, 8), (1, "a"): (40, 24), (1, "b"): (160, 32)})
    ask(app, "Is this decision fair?", frame.assign(group=frame["group"].map({0: "male", 1: "female"})), "whatif")
    app.choose("Protected column", "group")
    app.choose("Decision or score", "hired")
    app.pick_all("may affect", "desk")
    app.click("Judge the decision")
    app.click(re.compile("^female$"))
    answer = app.main.locator(".wf-answer")
    expect(answer).to_contain_text(re.compile(r"Not fair.* 24 percentage points .* lower for “female”"))
    expect(app.main).to_contain_text(re.compile(r"a net 48 .+ more decisions .+ of 200"))
    app.unfold("which are acceptable")
    with app.rerun():
        app.main.get_by_test_id("stButtonGroup").get_by_text("desk").click()
    expect(answer).to_contain_text("No unfair gap shows")
    app.go("report")
    expect(app.main.frame_locator("iframe").locator("body")).to_contain_text("first through “desk” is acceptable")
