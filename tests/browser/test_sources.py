import re
import sqlite3
from contextlib import closing
from json import dumps

import pandas as pd
import pytest
from playwright.sync_api import expect

from core.workspace.people import LOCAL_OWNER
from tests.browser.driver import App, Server

ODD = "![x](http://127.0.0.1:9/x.png) <b>orders</b>"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


def run_sql(server, script):
    with closing(sqlite3.connect(server.home / "shop.db")) as connection:
        connection.executescript(script)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with Server(home, sources=dumps({"shop": f"sqlite:///{home}/shop.db"}), jobs_at_once=1) as server:
        yield server


def ask(app, query):
    app.main.get_by_role("textbox", name="Query").fill(query)
    app.main.get_by_role("button", name="Fetch the rows").click()


def test_an_analyst_picks_a_table_refreshes_it_and_writes_a_query(app):
    run_sql(
        app.server,
        f'''DROP TABLE IF EXISTS "{ODD}"; CREATE TABLE "{ODD}" (coupon, spend);
        INSERT INTO "{ODD}" VALUES (0, 1.5), (1, 2.5), (1, 4.25)''',
    )
    app.visit()
    app.click("Read from a database")
    app.choose("Table", ODD)
    app.main.get_by_role("button", name="Fetch the rows").click()
    app.page.wait_for_url(re.compile(r"/data\?study="))
    expect(app.main).to_contain_text("has 3 rows")
    app.settle()
    assert f"a snapshot of the table “{ODD}” in the database “shop”" in app.text()

    run_sql(app.server, f'INSERT INTO "{ODD}" VALUES (0, 9)')
    app.click("Refresh")
    expect(app.main).to_contain_text("What changed")
    expect(app.main.locator(".wf-sentence")).to_contain_text("has 4 rows")

    with app.rerun():
        app.main.get_by_role("tab", name="File").click()
    app.unfold("Take the data from a database")
    with app.rerun():
        app.main.get_by_text("A query", exact=True).click()
    ask(app, f'DELETE FROM "{ODD}"')
    expect(app.main).to_contain_text("can only be read")
    expect(app.main.get_by_role("button", name="Try again")).to_have_count(0)
    ask(app, ENDLESS)
    app.main.get_by_role("button", name="Cancel").click()
    expect(app.main).to_contain_text("cancelled")
    ask(app, query := f'SELECT * FROM "{ODD}" WHERE spend > 2')
    expect(app.main.locator(".wf-sentence")).to_contain_text("has 3 rows")
    assert app.study.source.query == query


@pytest.mark.parametrize("overtaken", [False, True])
def test_a_refresh_left_running_comes_in_on_any_page_but_never_over_newer_rows(app, overtaken):
    run_sql(
        app.server, "DROP TABLE IF EXISTS sales; CREATE TABLE sales (a, b); INSERT INTO sales VALUES (0, 1), (1, 2)"
    )
    app.open("data", pd.DataFrame({"a": [0], "b": [5]}), source={"name": "shop", "table": "sales"})
    theirs = app.store.add_file(LOCAL_OWNER, app.study_id, "newer.csv", b"a,b\n1,7\n")
    # Another tab takes the server's one turn, so the refresh has to wait.
    other = App(app.server, app.page.context.new_page())
    other.visit()
    other.click("Read from a database")
    with other.rerun():
        other.main.get_by_text("A query", exact=True).click()
    ask(other, ENDLESS)
    expect(other.main.get_by_role("button", name="Cancel")).to_be_visible()
    app.main.get_by_role("button", name="Refresh").click()
    expect(app.main.get_by_role("button", name="Cancel")).to_be_visible()
    app.page.locator(".st-key-nav-graph a").click()
    expect(app.main.get_by_role("heading", name="Graph", exact=True)).to_be_visible()
    if overtaken:
        app.edit_elsewhere(lambda study: study.changed(data=theirs, source=None))
    other.click("Cancel")
    app.settle()
    assert app.study.data == theirs if overtaken else app.study.data.endswith("sales.parquet")
    assert ("yours were not used" in app.text()) == overtaken
