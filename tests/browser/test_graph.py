from itertools import combinations

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from core.graph.formats.dagitty import read
from tests.browser.canvas import Canvas
from tests.browser.keyboard import tab_to

QUESTION = {"treatment": "x", "outcome": "y"}
ODD = "<b>a</b> ![i](http://example.invalid/i)"


def table(*names):
    return pd.DataFrame(np.random.default_rng(0).integers(2, size=(200, len(names) + 2)), columns=[*names, "x", "y"])


def says(app, words):
    expect(app.main.locator(".wf-answer").first).to_contain_text(words)


def paste(app, text):
    with app.rerun():
        app.main.get_by_label("Paste a graph").fill(text)
        app.page.keyboard.press("Control+Enter")


def test_sorting_sixty_columns_takes_a_few_clicks(app):
    names = [ODD, *(f"c{number}" for number in range(59))]
    app.open("graph", table(*names), question=QUESTION)
    says(app, "Nothing assumed yet")

    def sort(row, side, **how):
        app.page.get_by_role("group", name=row, exact=True).get_by_role("button", name=side).click(**how)

    sort("c0", "After")
    sort("c3", "After", modifiers=["Shift"])
    sort("c4", "Unsure")
    sort("Sort many columns", "Before")
    says(app, ODD)
    app.settle()
    question = app.study.asked
    assert (question.later, question.unsure, len(question.confounders)) == (("c0", "c1", "c2", "c3"), ("c4",), 55)
    app.main.get_by_text("It was randomised").click()
    says(app, "“x” was randomised")
    app.settle()
    assert (app.study.asked.confounders, len(app.study.asked.baseline)) == ((), 55)


def test_ten_quick_edits_all_arrive_and_can_be_undone(app):
    app.open("graph", table(*"abcd"), question=QUESTION)
    canvas = Canvas(app)
    canvas.add(*"abcd")
    arrows = [("d", "x"), *combinations("abcxy", 2)][:-1]
    canvas.draw(*arrows)
    assert set(read(app.study.graph).arrows) == canvas.arrows == {*arrows, ("x", "y")}
    says(app, "Adjust for “a”, “b” and “c”")

    canvas.draw(("y", "a"))
    expect(app.main.get_by_role("alert")).to_contain_text("form a cycle")
    assert len(canvas.arrows) == 11

    before = read(app.study.graph).by_name["a"].position
    canvas.drag("a", -20, -40)
    assert read(app.study.graph).by_name["a"].position[1] < before[1] - 10
    canvas.click("c")
    expect(canvas.frame).to_contain_text("A confounder: adjusted for")
    app.page.keyboard.press("Delete")
    says(app, "Adjust for “a” and “b”")
    canvas.settle()
    app.page.keyboard.press("Control+z")
    says(app, "“b” and “c”")
    canvas.press("Redo edit")
    says(app, "“a” and “b”")


def test_arrows_are_marked_reversed_and_hidden_causes_give_bounds(app):
    app.open("graph", table("a"), graph="a -> x -> y <- a", question=QUESTION)
    canvas = Canvas(app)
    canvas.click_arrow("a", "x")
    canvas.press("Doubtful")
    canvas.settle()
    canvas.frame.get_by_label("Note").fill("ask Ann")
    app.page.keyboard.press("Enter")
    canvas.settle()
    canvas.press("Reverse")
    canvas.settle()
    assert read(app.study.graph).edges == read('x -> a [doubtful,note="ask Ann"]  { a x } -> y').edges
    canvas.press("Hidden cause")
    canvas.draw(("x", "y"))
    says(app, "Cannot be answered")
    expect(app.main).to_contain_text("percentage points")


def test_a_graph_is_drawn_and_changed_without_a_pointer(app):
    app.open("graph", table("a"), graph='a [pos="0,0"] x [pos="1,1"] y [pos="2,0"] a -> y <- x', question=QUESTION)
    canvas = Canvas(app)
    tab_to(app, canvas.element)
    expect(canvas.frame).to_contain_text("Press Enter on a cause")
    canvas.keys("ArrowRight", "Enter", "ArrowRight")
    expect(canvas.frame).to_contain_text("a → x?")
    canvas.keys("Enter")
    says(app, "Adjust for “a”")

    before = read(app.study.graph).by_name["y"].position
    canvas.keys("ArrowRight", "Shift+ArrowDown")
    assert read(app.study.graph).by_name["y"].position[1] > before[1]
    canvas.keys("ArrowDown")
    expect(canvas.frame).to_contain_text("a → y.")
    canvas.keys("Delete")
    assert set(read(app.study.graph).arrows) == {("a", "x"), ("x", "y")}
    canvas.keys("ArrowDown", "Tab", "Enter")
    assert set(read(app.study.graph).arrows) == {("a", "x"), ("y", "x")}


def test_the_analyst_chooses_a_set_and_edits_by_keyboard(app):
    app.open("graph", table("a", "b"), graph="x <- a -> b -> y <- x", question=QUESTION)
    app.choose("Adjust for", "“a”")
    assert app.study.identify.adjust == ("a",)
    app.unfold("Arrows and variables as tables")
    grid = app.main.get_by_test_id("stDataFrame").first.get_by_test_id("data-grid-canvas")
    grid.focus()
    for column in (2, 3, 4):
        app.page.keyboard.press("ArrowRight")
        expect(grid.locator(f"#glide-cell-{column}-0")).to_be_focused()
    app.page.keyboard.press("Enter")
    expect(app.page.get_by_role("option", name="doubtful")).to_be_visible()
    app.page.keyboard.type("doubt")
    app.page.keyboard.press("Enter")
    expect(grid.locator("#glide-cell-4-0")).to_have_text("doubtful")
    app.click("Apply the tables")
    assert [edge.key[:2] for edge in read(app.study.graph).edges if edge.doubtful] == [("a", "b")]


def test_a_first_graph_comes_from_the_order_in_time_and_groups_fold(app):
    app.open("graph", table("a", "b"), question=QUESTION)
    canvas = Canvas(app)
    app.unfold("Groups, and order in time")
    app.pick_all("Time 1", "a", "b")
    app.click("Draw this order")
    says(app, "Adjust for “a” and “b”")
    app.main.get_by_label("Name of the group").fill("people")
    app.pick_all("Members", "a", "b")
    app.click("Group them")
    expect(app.main.locator(".dag")).to_have_attribute("data-pending", "0")
    assert canvas.arrows == {("people", "x"), ("people", "y"), ("x", "y")}


def test_a_graph_is_imported_matched_and_exported(app, tmp_path):
    app.open("graph", table("blood_pressure", "age"), question=QUESTION)
    app.unfold("Import and export")
    paste(app, "dag { a-b }")
    expect(app.main.get_by_role("alert")).to_contain_text("column 7")
    paste(app, 'digraph { {"Blood Pressure" years} -> {x -> y} }')
    app.click("Use this graph")
    app.choose("“years” is", "age")
    says(app, "Adjust for “age” and “blood_pressure”")

    def download(label):
        with app.page.expect_download() as started:
            app.main.get_by_role("button", name=label).click()
        return started.value.path().read_bytes()

    assert read(download("Download the text").decode()).by_name["x"].exposure
    assert download("Download SVG").startswith(b"<svg")
    assert download("Download PNG").startswith(b"\x89PNG")
    (tmp_path / "graph.html").write_bytes(download("Download an interactive page"))
    page, requests = app.page.context.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "graph.html").as_uri())
    assert page.evaluate("network.body.edgeIndices.length") == 5
    assert [url for url in requests if url.startswith("http")] == []


def test_the_cluster_and_identifiers_are_not_adjusted_for_in_bulk(app):
    frame = table("a", "village").assign(customer=lambda it: "C" + (10_001 + it.index).astype(str))
    app.open("graph", frame, question=QUESTION | {"cluster": "village"})
    app.page.get_by_role("group", name="Sort many columns").get_by_role("button", name="Before").click()
    says(app, "Adjust for “a”.")
    app.page.get_by_role("group", name="village").get_by_role("button", name="Before").click()
    says(app, "Adjust for “a” and “village”.")


def test_a_graph_can_be_drawn_before_there_is_a_question(app):
    app.open("graph", table("a"))
    says(app, "No question yet")
    canvas = Canvas(app)
    canvas.add("a", "x", "y")
    canvas.draw(("a", "x"), ("a", "y"), ("x", "y"))
    for title in ("Arrows and variables as tables", "Groups, and order", "What the graph implies", "Import and export"):
        app.unfold(title)
    expect(app.main.get_by_role("alert")).to_have_count(0)
    app.click("Choose them")
    app.choose("Treatment", "x")
    app.choose("Outcome", "y")
    app.go("graph")
    says(app, "Adjust for “a”")


def test_a_graph_is_drawn_and_asked_about_before_there_are_data(app):
    app.visit()
    app.click("Draw a graph first")
    says(app, "No question yet")
    canvas = Canvas(app)
    canvas.add("age", "x", "y")
    canvas.draw(("age", "x"), ("age", "y"), ("x", "y"))
    app.choose("Treatment", "age")
    app.choose("Outcome", "y")
    says(app, "nothing influences “age”")
    app.choose("Treatment", "x")
    says(app, "Adjust for “age”")
    app.go("effect")
    app.click("Add data")
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": table("age").to_csv(index=False).encode()}
    app.page.locator("input[type=file]").set_input_files(file)
    expect(app.main).to_contain_text("200 rows")
    app.settle()
    app.go("graph")
    says(app, "Adjust for “age”")


def test_the_last_graph_given_is_offered_and_its_variables_match_the_question(app):
    app.open("graph", table("age"), question=QUESTION)
    app.unfold("Import and export")
    app.page.locator("input[type=file]").set_input_files({"name": "old.txt", "mimeType": "", "buffer": b"p -> q"})
    expect(app.main).to_contain_text("has 2 variables")
    paste(app, "Smoking [exposure]  Cancer [outcome]  age -> { Smoking -> Cancer }")
    expect(app.main).to_contain_text("The pasted text has 3 variables")
    app.click("Use this graph")
    app.choose("“Smoking” is", "x")
    app.choose("“Cancer” is", "y")
    says(app, "Adjust for “age”")
    assert read(app.study.graph).bare() == read("age -> { x -> y }")


def test_the_verdict_does_without_an_ignored_column_or_asks_for_it(app):
    app.open("graph", table("a", "b"), graph="x <- a -> b -> y <- x", question=QUESTION, columns={"b": "ignore"})
    says(app, "Adjust for “a”.")
    canvas = Canvas(app)
    canvas.click("b")
    expect(canvas.frame).to_contain_text("set to Ignore on the Data page")
    canvas.click("x")
    says(app, "The answer needs “b”, which is set to be ignored")
