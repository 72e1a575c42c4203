from playwright.sync_api import expect

from tests.report.worlds import QUESTION, awkward


def test_a_widget_that_is_folded_away_does_not_redo_what_was_undone(app):
    quick = {"estimate": {"method": "regression"}, "checks": {"run": ["overlap"]}, "report": {"omit": ["segments"]}}
    app.open("report", awkward(200), question=QUESTION, **quick)
    app.main.get_by_role("button", name="Notes and sections").click()
    with app.rerun():
        app.page.get_by_label("Author").fill("Ann")
        app.page.keyboard.press("Enter")
    app.page.keyboard.press("Escape")
    expect(app.page.get_by_label("Author")).to_be_hidden()
    for button in ("Undo", "Pin"):
        with app.rerun():
            app.page.get_by_role("button", name=button).click()
    assert app.study.report.author == ""
