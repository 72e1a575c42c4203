import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.test_data import begin_step, customers, drop, fill, shows, tab

QUESTION = {"treatment": "coupon", "outcome": "spend", "confounders": ["age"]}


def press(app, number, label):
    with app.rerun():
        app.main.locator('[class*="st-key-data-step-"]').nth(number - 1).get_by_role("button", name=label).click()


def test_steps_are_edited_and_moved_and_a_join_keeps_its_file(app):
    steps = [
        {"step": "derive", "name": "net", "formula": "spend - 100"},
        {"step": "filter", "keep": "net > 0 and age >= 18"},
        {"step": "rename", "column": "town", "to": "city"},
    ]
    app.open("data", customers(), question={**QUESTION, "outcome": "net"}, prepare=steps)
    tab(app, "Prepare")
    begin_step(app, "Join a file")
    drop(app, "towns.csv", "city;shops\nBern;12\nChur;3\nZug;1\n")
    shows(app, "Key in the second file")
    app.click("Add step")
    shows(app, "208 of 208 rows found a match")

    press(app, 1, "Edit")
    expect(app.main.get_by_label("Formula", exact=True)).to_have_value("spend - 100")
    fill(app, "New column’s name", "profit")
    app.click("Save step")
    shows(app, "Keep the rows where profit > 0")
    assert app.study.asked.outcome == "profit"

    press(app, 2, "Up")
    shows(app, "Step 2 uses “profit”, which step 1 makes")
    press(app, 4, "Up")
    shows(app, "3. Join “towns.csv” on “town”")
    press(app, 3, "Up")
    shows(app, "240 of 240 rows found a match")

    press(app, 2, "Edit")
    fill(app, "Count the rows in a new column", "listed")
    app.click("Save step")
    shows(app, "208 rows and 7 columns")
    join = app.study.prepare[1]
    assert (join.key, join.file_key, join.count) == ("town", "city", "listed")

    stale = {"step": "filter", "keep": "stores > 1"}
    app.edit_elsewhere(lambda study: study.changed(prepare=(*study.prepare, stale)))
    app.visit(f"data?study={app.study_id}")
    app.choose("The study uses “stores”", "shops")
    shows(app, "7 columns")


def test_data_is_not_done_without_the_outcome(app):
    step = {"step": "derive", "name": "net", "formula": "spend - 100"}
    app.open("data", customers(), question={**QUESTION, "outcome": "net"}, prepare=[step])
    expect(app.state("data")).to_contain_text("done")
    tab(app, "Prepare")
    press(app, 1, "Remove")
    shows(app, "The study uses “net”, which the data lack")
    expect(app.state("data")).to_contain_text("to do")
    app.choose("Outcome", "spend")
    expect(app.state("data")).to_contain_text("done")


def test_a_renamed_column_is_asked_about_after_a_reload_and_going_back_leaves_no_steps(app):
    frame = customers()
    app.open("data", frame, question=QUESTION, prepare=[{"step": "filter", "keep": "age >= 18"}])
    first = app.study.prepare
    tab(app, "File")
    drop(app, "April.csv", frame.rename(columns={"age": "years", "spend": "sales"}).to_csv(index=False))
    shows(app, "What changed with the new file")
    app.visit(f"data?study={app.study_id}")
    app.choose("The study uses “age”", "years")
    app.choose("The study uses “spend”", "sales")
    shows(app, "“April.csv” gives 208 rows")
    tab(app, "File")
    drop(app, "May.csv", frame.to_csv(index=False))
    shows(app, "“May.csv” gives 208 rows")
    assert app.study.prepare == first


def test_churn_from_two_dates_keeps_those_who_are_still_there(app):
    joined = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(200) % 50, "D")
    left = (joined + pd.to_timedelta(10 + np.arange(200), "D")).where(np.arange(200) % 3 == 0)
    frame = pd.DataFrame({"offer": np.arange(200) % 2, "joined": joined, "left": left, "gone": 1 * left.notna()})
    question = {"treatment": "offer", "outcome": "days", "event": "gone", "confounders": []}
    step = {"step": "days_between", "name": "days", "start": "joined", "end": "left"}
    app.open("data", frame, question=question, prepare=[step])
    shows(app, "“left” is blank in 133 rows")
    app.click("the last date there")
    assert app.study.prepare[0].until == f"{left.max():%Y-%m-%d}"
    tab(app, "Prepare")
    press(app, 1, "Edit")
    fill(app, "If that is blank, until", "2025-12-31")
    app.click("Save step")
    shows(app, "Counted until 31 December 2025: 133 rows")


def test_rows_are_counted_and_each_store_gets_its_own_start(app):
    store, week = np.indices((6, 8)).reshape(2, -1)
    mondays = pd.date_range("2025-01-06", periods=8, freq="7D")
    frame = pd.DataFrame({"store": [f"s{n}" for n in store], "week": mondays[week], "sales": store + week})
    app.open("data", frame.assign(live=mondays[store + 2].where(store < 3)))
    app.click("Say who got it")
    begin_step(app, "A column has each unit’s own start")
    app.choose("Column of starts", "live")
    app.choose("Column of times", "week")
    app.click("Add step")
    shows(app, "“launch” is “yes” in 15 rows")

    begin_step(app, "One row for each unit")
    app.choose("One row for each", "store")
    app.choose("Numbers get their", "last value")
    app.choose("First and last go by", "week")
    fill(app, "Count the rows in a new column", "weeks")
    app.click("Add step")
    shows(app, "in the order of “week”")
    shows(app, "6 rows and 6 columns")


def test_the_century_is_asked_for(app):
    app.open("data", customers(11).assign(born=[f"25/03/{year}" for year in range(35, 46)]))
    shows(app, "“born” can be read two ways")
    app.click("25 March 1935")
    assert app.study.reading.century == "past"
