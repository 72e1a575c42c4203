import numpy as np
import pandas as pd
from playwright.sync_api import expect

IMAGE, BOLD = "![x](http://127.0.0.1:9/x)", "<b>a</b>"


def customers(rows=240):
    random = np.random.default_rng(0)
    coupon = np.arange(rows) % 2
    return pd.DataFrame(
        {
            "coupon": np.where(coupon, "yes", "no"),
            "spend": 2000 + 150 * coupon + random.integers(0, 100, rows),
            "age": 10 + np.arange(rows) % 60,
            "town": np.array(["Bern", "Chur", "Zug"])[np.arange(rows) % 3],
        }
    )


def tab(app, name):
    with app.rerun():
        app.main.get_by_role("tab", name=name).click()


def fill(app, label, text):
    with app.rerun():
        app.main.get_by_label(label, exact=True).fill(text)
        app.page.keyboard.press("Enter")


def drop(app, name, text):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    app.main.locator("input[type=file]").last.set_input_files(file)


def begin_step(app, title):
    with app.rerun():
        app.main.get_by_text(title, exact=True).click()


def shows(app, text):
    app.page.wait_for_function(
        "text => document.querySelector('[data-testid=stMain]').innerText.replaceAll('\\u2060', '').includes(text)",
        arg=text,
    )
    app.settle()


def test_an_analyst_answers_filters_derives_joins_and_swaps(app):
    frame = customers()
    app.upload("March.txt", frame.assign(spend=frame.spend.map("{:,}".format)).to_csv(sep="\t", index=False).encode())
    shows(app, "“spend” can be read two ways")
    with app.rerun():
        app.main.get_by_role("button", name=str(frame.spend[0])).click()
    app.choose("Treatment", "coupon")
    app.choose("Outcome", "spend")
    shows(app, "120 treated rows (“yes”) against 120 (“no”)")
    assert app.study.reading.decimal == "."

    tab(app, "Prepare")
    begin_step(app, "Filter rows")
    fill(app, "Keep the rows where", "aeg >= 18")
    app.click("Add step")
    shows(app, "Did you mean “age”?")
    fill(app, "Keep the rows where", "age >= 18")
    app.click("Add step")
    shows(app, "32 of 240 rows")

    begin_step(app, "Derive a column")
    fill(app, "New column’s name", "decades")
    fill(app, "Formula", "age / 10")
    app.click("Add step")
    shows(app, "208 rows and 5 columns")

    begin_step(app, "Join a file")
    drop(app, "towns.csv", "Town;shops\nBern;12\nChur;3\nBern;14\n")
    shows(app, "Key in the second file")
    app.click("Add step")
    shows(app, "different rows for 1 value of “Town”")
    app.choose("If a key repeats", "sum")
    shows(app, "found no match in “towns.csv” (“town”: “Zug”)")

    before = app.study
    tab(app, "File")
    drop(app, "April.csv", customers(300).rename(columns={"age": "years", "coupon": "Coupon"}).to_csv(index=False))
    shows(app, "“April.csv” has 300 rows; “March.txt” had 240.")
    app.choose("Which column is that now", "years")
    shows(app, "“April.csv” gives 260 rows and 6 columns")
    assert (app.study.question, app.study.prepare[-3:]) == (before.question, before.prepare)

    app.main.get_by_role("button", name="Next: the graph").click()
    app.page.wait_for_url("**/graph*")


def test_levels_the_unit_and_kinds_are_saved_in_the_study(app):
    frame = customers().assign(store=np.arange(240) % 24, w=1 + np.arange(240) % 5)
    app.open("data", frame, question={"treatment": "coupon", "outcome": "spend"})
    app.choose("Treatment", "town")
    app.click("Zug")
    app.choose("Control", "Chur")
    shows(app, "80 treated rows (“Bern”) against 80 (“Chur”). Another 80 have other levels.")
    app.click("Each “store”")
    fill(app, "Outcome’s unit (optional)", "CHF")
    app.choose("Kind of column 6", "Category")
    study = app.study
    assert (study.question.treated, study.question.control, study.question.cluster) == ("Bern", "Chur", "store")
    assert (study.outcome_unit, study.columns) == ("CHF", {"w": "category"})

    app.choose("Treatment", "age")
    fill(app, "Treated dose", "40")
    assert (app.study.question.treated, app.study.question.control) == (40, 10)


def test_a_file_that_cannot_be_read_shows_the_cause_and_the_remedy(app):
    app.upload("shops.csv", "город,выручка\nМосква,1\nЃорче,2\nТверь,4\n".encode("cp1251"))
    shows(app, "is not text in a usual encoding")
    app.choose("Encoding", "Cyrillic")
    shows(app, "Москва")


def test_odd_names_appear_as_typed_on_every_page(app):
    frame = customers().assign(age=lambda frame: frame.age + 9 * (frame.coupon == "yes"))
    frame = frame.rename(columns={"coupon": IMAGE, "spend": BOLD, "age": f"{BOLD}{IMAGE}"})
    frame["town"] = frame["town"].replace({"Bern": IMAGE, "Chur": BOLD})
    question = {"treatment": IMAGE, "outcome": BOLD, "confounders": [f"{BOLD}{IMAGE}", "town"]}
    steps = [{"step": "filter", "keep": f"`{BOLD}{IMAGE}` > 11"}]
    app.open("data", frame, question=question, prepare=steps, estimate={"method": "regression"})
    markup = app.page.locator('img[src*="127.0.0.1:9"], a[href*="127.0.0.1:9"], b:text-is("a")')
    for name in ("Groups", "Prepare", "Left out", "Columns"):
        tab(app, name)
        shows(app, f"{BOLD}{IMAGE}")
        expect(markup).to_have_count(0)
    for link in app.page.locator('[class*="st-key-nav-"] a').all()[2:]:
        with app.rerun():
            link.click()
        expect(app.page.locator(".wf-question")).to_contain_text(f"“{IMAGE}” on “{BOLD}”")
        expect(markup).to_have_count(0)


def test_a_new_treatment_offers_to_keep_the_sorting(app):
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(200, 5)), columns=["old", "new", "y", "a", "b"])
    app.open("data", frame, question={"treatment": "old", "outcome": "y", "confounders": ["a", "new"], "later": ["b"]})
    app.choose("Treatment", "new")
    expect(app.main).to_contain_text("You sorted 2 columns")
    assert app.study.asked.confounders is None
    app.click("Keep that sorting")
    assert (app.study.asked.confounders, app.study.asked.later) == (("a",), ("b",))
    expect(app.main).not_to_contain_text("You sorted")
