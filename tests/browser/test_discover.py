import re

from playwright.sync_api import expect

from core.study.assumed_graph import drawing_of
from tests.discover.worlds import chain, collider, triangle

ASKING = ".st-key-which-first"


def press(app, within, label):
    with app.rerun():
        app.main.locator(within).get_by_role("button", name=label).first.click()


def test_from_a_bare_file_through_discovery_to_an_effect(app):
    app.upload("habits.csv", triangle().to_csv(index=False).encode())
    app.go("discover")
    expect(app.main).to_contain_text("The data suggest 4 links among 4 columns, 3 of them with a direction.")
    expect(app.main.locator(".wf-legend")).to_contain_text("linked, direction unknown")
    app.click("Choose them")
    app.choose("Treatment", "exercise")
    app.choose("Outcome", "sleep")
    app.go("discover")
    expect(app.main).to_contain_text(re.compile(r"runs from \+(0\.9|1\.0)\d* to \+(1\.9|2\.0)"))
    expect(app.main.locator(".st-key-effects-under-graphs")).to_be_visible()
    with app.rerun():
        app.main.get_by_role("button", name="Skip").click()
    assert "1 link remains open. It can change the effect of “exercise”." in app.text()
    press(app, ASKING, "mood")
    expect(app.main).to_contain_text("Adjusts for “mood” and “rain”.")
    app.click("Accept this graph and see the effect")
    expect(app.page).to_have_url(re.compile("/effect"))
    expect(app.main.locator(".wf-sentence").first).to_contain_text(re.compile(r"by (0\.9|1\.0)"))
    assert len(drawing_of(app.study).edges) == 4


def test_an_order_is_proposed_corrected_and_confirmed(app):
    app.open("discover", triangle().rename(columns={"mood": "age"}), discover={"resamples": 0})

    def lane(title):
        return app.main.get_by_role("group", name=title)

    expect(lane("Fixed from the start")).to_contain_text("age")
    lane("At any time").get_by_role("button", name="sleep").drag_to(lane("Step 2"))
    expect(lane("Step 2")).to_contain_text("sleep")
    (rain := app.main.get_by_role("button", name="rain", exact=True)).press("Enter")
    expect(rain).to_have_attribute("aria-pressed", "true")
    app.main.get_by_role("button", name="A new step before step 1").press("Enter")
    expect(lane("Step 1")).to_contain_text("rain")
    app.click("Confirm this order")
    expect(app.main).to_contain_text("all with a direction")
    assert (app.study.discover.background, app.study.discover.tiers) == (("age",), (("rain",), ("sleep",)))


def test_questions_settle_the_links_and_an_experiment_is_named_for_the_rest(app):
    app.open("discover", chain(), discover={"resamples": 0})
    expect(app.main.locator(ASKING)).to_contain_text("2 links remain open")
    press(app, ASKING, "Can’t say")
    press(app, ASKING, "Nobody knows")
    expect(app.main.locator(ASKING)).to_contain_text("Setting “y” at random would tell most")
    press(app, ASKING, re.compile("^[xz]$"))
    expect(app.main.locator(ASKING)).to_contain_text("No link remains open")


def test_a_cancelled_search_leaves_the_rest_of_the_report(app):
    question = {"treatment": "exercise", "outcome": "sleep", "confounders": ["mood"]}
    study = {"estimate": {"method": "regression"}, "checks": {"run": ["overlap"]}}
    app.open("data", triangle(), question=question, discover={"method": "anm", "resamples": 500}, **study)
    app.page.locator(".st-key-nav-discover a").click()
    expect(app.main.get_by_role("button", name="Confirm this order")).to_be_visible()
    app.cancel("Searching for a graph", "Repeating the search")
    app.go("report")
    assert "What the data suggest is left out. The search was cancelled" in app.text()
    expect(app.main.frame_locator("iframe").locator("body")).to_contain_text("What is the effect of “exercise”")


def test_arrows_are_accepted_one_by_one_or_all_in_one_edit(app):
    app.open("discover", collider().rename(columns={"a": "<b>a</b> *1*"}), graph="d -> c")
    expect(app.main).to_contain_text("You required 1.")
    with app.rerun():
        app.main.get_by_text("Test my assumptions").click()
    assert "The search has c → d, against the direction in your own graph." in app.text()
    with app.rerun():
        app.main.get_by_text("Against my graph").click()
    assert "differ in 3 links: 2 found but not drawn, 1 pointing the other way" in app.text()
    app.click("Accept all")
    assert len(drawing_of(app.study).edges) == 3
    with app.rerun():
        app.page.get_by_role("button", name="Undo").click()
    assert drawing_of(app.study).arrows == (("d", "c"),)
    app.unfold("Accept links one by one")
    assert "<b>a</b> *1* → c" in app.text()
    press(app, ".st-key-link-2", "Accept")
    expect(app.main.locator(".st-key-link-2")).to_contain_text("In your graph")
    ((arrow),) = drawing_of(app.study).edges
    assert (arrow.tail, arrow.head, "search of the data" in arrow.origin) == ("c", "d", True)


def test_knowledge_is_set_by_pointing_and_from_a_file_and_contradictions_are_refused(app):
    app.open("discover", triangle())
    app.unfold("What you already know")
    app.choose("Arrow from", "exercise")
    app.choose("Arrow to", "mood")
    app.click("Require")
    expect(app.main).to_contain_text("all with a direction")
    app.click("Forbid")
    expect(app.main).to_contain_text("is both required and forbidden")
    app.main.get_by_role("button", name="Read a Tetrad knowledge file").click()
    with app.rerun():
        file = {"name": "k.txt", "mimeType": "text/plain", "buffer": b"/knowledge\r\nforbiddirect\r\nrain sleep\r\n"}
        app.page.locator("input[type=file]").set_input_files(file)
    expect(app.main.locator(".st-key-stated-forbidden")).to_contain_text("rain → sleep")
    assert app.study.discover.required == (("exercise", "mood"),)


def test_a_named_method_states_its_doubts_and_is_compared(app):
    app.open("discover", collider(), discover={"compare": ["pc"]})
    assert "Both methods find 3 of the 3 links" in app.text()
    app.unfold("More: other methods")
    app.choose("Method", "DirectLiNGAM")
    expect(app.main).to_contain_text("directions mean nothing")
    app.choose("Method", "Which of two is the cause")
    expect(app.main).to_contain_text("at most 2 columns")
    assert app.study.discover.method == "pairwise"
