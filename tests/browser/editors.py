"""Two people editing one study at random, over a slow line, and the account that must then add up."""

import random
from dataclasses import dataclass, field
from itertools import count, pairwise

import sqlalchemy as sa
from playwright.sync_api import expect

from core.study.file import study_of
from core.workspace.clashes import written
from core.workspace.schema import revisions

# Holds back each message in either direction, in order, as a loaded server or a poor network does.
_SLOW_LINE = """(() => {
    let seed = %d;
    const lane = () => {
        let last = Promise.resolve();
        return (deliver) => {
            seed = (seed * 48271) %% 2147483647;
            const due = new Promise((resume) => setTimeout(resume, seed %% 3 ? 0 : seed %% 400));
            last = last.then(() => due).then(deliver).catch(reportError);
        };
    };
    window.WebSocket = class extends WebSocket {
        out = lane();
        in = lane();
        send(data) { const copy = data.slice(); this.out(() => super.send(copy)); }
        addEventListener(type, listener) {
            super.addEventListener(type, type === "message" ? (event) => this.in(() => listener(event)) : listener);
        }
    };
})()"""
BOXES = {"title": "Title", "report.author": "Author", "report.notes": "Your notes"}
SWITCH = "report.rows"


def slow_down(app, seed):
    """A quick hand on a slow line."""
    app.page.add_init_script(_SLOW_LINE % seed)
    app.hurry()


@dataclass
class Editor:
    name: str
    app: object
    # Every value that they gave a key, in order, less those that the page told them were not saved.
    made: list = field(default_factory=list)

    def box(self, key):
        """While a colleague's edit is drawn, the old box lingers after the new."""
        return self.app.page.get_by_role("textbox", name=BOXES[key]).first

    @property
    def switch(self):
        return self.app.page.get_by_test_id("stCheckbox").filter(has_text="Show the data").first

    def type(self, key, text):
        self.box(key).fill(text)
        self.made.append((key, text))

    def send(self, key, chance):
        if chance.random() < 0.5:
            self.app.page.keyboard.press("Control+Enter" if key == "report.notes" else "Enter")
        else:
            self.box(key).blur()

    def flip(self):
        self.made.append((SWITCH, 0 if self.switch.locator("input").is_checked() else 20))
        self.switch.locator("label").first.click()


def edit_at_random(editors, store, edits, seed):
    """Nobody waits within a round. After each, the saved revisions must be exactly what the two did."""
    chance, texts, done, clashes = random.Random(seed), (f"text {number}" for number in count()), 0, 0
    while done < edits:
        since = _last_revision(store, editors[0])
        if contested := chance.random() < 0.25:
            _both_on_one_box(editors, chance, texts)
        else:
            _each_on_their_own(editors, chance, texts)
        for editor in editors:
            editor.app.settle()
        done += sum(len(editor.made) for editor in editors)
        refused = [editor for editor in editors if _was_refused(editor)]
        assert len(refused) == contested
        clashes += contested
        _check_revisions(store, editors, since)
        _check_pages(store, editors)
    return done, clashes


def _each_on_their_own(editors, chance, texts):
    owners = {key: chance.choice(editors) for key in (*BOXES, SWITCH)}
    typing = {}
    for key in chance.choices(list(owners), k=chance.randint(4, 10)):
        editor = owners[key]
        if unsent := typing.pop(editor.name, None):
            editor.send(unsent, chance)
        if key == SWITCH:
            editor.flip()
        else:
            editor.type(key, next(texts))
            typing[editor.name] = key
    for key in typing.values():
        owners[key].send(key, chance)


def _both_on_one_box(editors, chance, texts):
    key = chance.choice(list(BOXES))
    for editor in editors:
        editor.type(key, next(texts))
    for editor in editors:
        editor.app.settle()
    for editor in chance.sample(editors, 2):
        editor.send(key, chance)


def _was_refused(editor):
    if "was not saved" not in editor.app.text():
        return False
    assert f"Yours was: {editor.made.pop()[1]}" in editor.app.text()
    editor.app.main.get_by_role("button", name="Dismiss").dispatch_event("click")
    editor.app.settle()
    # A click outside the panel may close it.
    if not editor.box("title").count():
        editor.app.main.get_by_role("button", name="Notes and sections").click()
    return True


def _revisions(store, editor):
    query = sa.select(revisions).where(revisions.c.study == editor.app.study_id).order_by(revisions.c.number)
    with store.database.reading() as connection:
        return connection.execute(query).all()


def _last_revision(store, editor):
    return _revisions(store, editor)[-1].number


def _check_revisions(store, editors, since):
    """Two quick edits of one key may arrive as the later alone. Nothing else may be missing, and nothing added."""
    rows = [row for row in _revisions(store, editors[0]) if row.number >= since]
    saved = {editor.name: [] for editor in editors}
    for before, after in pairwise(rows):
        saved[after.author or editors[0].name] += written(study_of(before.body), study_of(after.body)).items()
    now = _values(study_of(rows[-1].body))
    for editor in editors:
        for key in {key for key, _ in saved[editor.name] + editor.made}:
            meant = [value for it, value in editor.made if it == key]
            remaining = iter(meant)
            assert all(value in remaining for it, value in saved[editor.name] if it == key), (key, saved, editor.made)
            assert now[key] == meant[-1], (key, saved, editor.made)
        editor.made.clear()


def _check_pages(store, editors):
    now = _values(store.load(editors[0].name, editors[0].app.study_id).study)
    for editor in editors:
        for key in BOXES:
            expect(editor.box(key)).to_have_value(now[key])
        expect(editor.switch.locator("input")).to_be_checked(checked=bool(now[SWITCH]))
        editor.app.settle()


def _values(study):
    report = study.report
    return {"title": study.title, "report.author": report.author, "report.notes": report.notes, SWITCH: report.rows}
