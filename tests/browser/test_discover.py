import re

from playwright.sync_api import expect

from core.study.assumed_graph import drawing_of
from tests.discover.worlds import collider, triangle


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
    press(app, ".st-key-deciding-0", "mood comes first")
    expect(app.main).to_contain_text("Adjusts for “mood” and “rain”.")
    app.click("Accept this graph and see the effect")
    expect(app.page).to_have_url(re.compile("/effect"))
    expect(app.main.locator(".wf-sentence").first).to_contain_text(re.compile(r"by (0\.9|1\.0)"))
    assert len(drawing_of(app.study).edges) == 4


def test_arrows_are_accepted_one_by_one_or_all_in_one_edit(app):
    app.open("discover", collider().rename(columns={"a": "<b>a</b> *1*"}), graph="d -> c")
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
    with app.rerun():
        app.pick(app.main.locator(".st-key-tier-0"), "rain")
    app.page.keyboard.press("Escape")
    app.click("All the others came later")
    assert app.study.discover.tiers == (("rain",), ("mood", "exercise", "sleep"))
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
