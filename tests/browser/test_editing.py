"""An edit is only ever something that a person did, and all that they did is saved or refused to their face."""

import os

import pytest
from playwright.sync_api import expect

from core.data.options import Derive, Filter
from core.study.study import Study
from core.workspace.store import Store
from tests.browser.editors import Editor, edit_at_random, slow_down

EDITS, SEED = int(os.environ.get("EDITS", 24)), int(os.environ.get("SEED", 1))
CSV = b"offer,age,spend\n" + b"".join(b"%c,%d,%d\n" % (b"abc"[row % 3], 20 + row % 41, row % 17) for row in range(90))
QUESTION = {"treatment": "offer", "outcome": "spend", "confounders": [], "treated": "b", "control": "a"}
QUICK = {"question": QUESTION, "estimate": {"method": "regression"}, "checks": {"run": []}}
STEPS = tuple(Filter(step="filter", keep=f"age > {age}") for age in (20, 21, 22))


@pytest.fixture
def editors(new_browser, proxied):
    """Opens a page of a new study of Ann's, for her and then for those with whom she shares it."""

    def editors(page, *others, **study):
        store = Store(proxied.home)
        saved = store.create("ann", lambda files: Study.of({"data": files.add("a.csv", CSV), **study}))
        for name in others:
            store.share("ann", saved.id, name, "editor")
        return [opened(name, f"{page}?study={saved.id}", at) for at, name in enumerate(("ann", *others))]

    def opened(name, path, number):
        app = new_browser(proxied)
        app.page.set_extra_http_headers({"X-User": name})
        # Drawing the report's charts anew for each edit would take most of the time.
        app.page.route("**/report-charts.js", lambda route: route.fulfill(body=""))
        slow_down(app, 2 * SEED + number)
        app.visit(path)
        return Editor(name, app)

    return editors


def study_of(editor):
    return editor.app.store.load(editor.name, editor.app.study_id).study


def open_prepare(editor):
    with editor.app.rerun():
        editor.app.page.get_by_role("tab", name="Prepare").click()


def test_two_people_editing_at_random_lose_nothing_and_add_nothing(editors, proxied):
    """`EDITS=500 SEED=2` makes a long run of it."""
    both = editors("report", "bob", title="Offers", report={"omit": ["segments"]}, **QUICK)
    for editor in both:
        editor.app.main.get_by_role("button", name="Notes and sections").click()
    done, clashes = edit_at_random(both, Store(proxied.home), EDITS, SEED)
    print(f"{done} edits, of which {clashes} were refused as clashes")


def test_a_lone_editors_choice_does_not_flip_back(editors):
    (ann,) = editors("data", **QUICK)
    treated = ann.app.main.get_by_test_id("stSelectbox").filter(has=ann.app.page.get_by_label("Treated")).first
    for number, level in enumerate("cbcbc"):
        ann.app.page.get_by_label("Outcome’s unit").fill(f"unit {number}")
        ann.app.pick(treated, level)
    ann.app.settle()
    assert (study_of(ann).question.treated, study_of(ann).outcome_unit) == ("c", "unit 4")
    expect(treated.get_by_role("combobox")).to_have_value("c")


def test_a_half_filled_form_outlasts_a_colleagues_step(editors):
    ann, bob = editors("data", "bob", prepare=STEPS)
    page = ann.app.page
    open_prepare(ann)
    with ann.app.rerun():
        page.get_by_role("radio", name="Cut at a threshold").click()
    ann.app.choose("Number to cut", "age")
    with ann.app.rerun():
        page.get_by_label("“Yes” at or above").fill("40")
        page.keyboard.press("Enter")

    step = Derive(step="derive", name="double", formula="2 * spend")
    bob.app.store.edit("bob", bob.app.study_id, lambda study: study.changed(prepare=(*study.prepare, step)))
    expect(ann.app.main).to_contain_text("double")
    ann.app.settle()
    page.get_by_label("New column’s name").fill("older")
    page.get_by_role("button", name="Add step").click()
    ann.app.settle()
    *_, theirs, hers = study_of(ann).prepare
    assert (theirs, hers.column, hers.at, hers.name) == (step, "age", 40, "older")
