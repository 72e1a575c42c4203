"""The command names a study's keys; the pages use their own labels, and say what an edit did."""

import re
from pathlib import Path

import pytest

from core.base.refusal import Refusal
from core.estimate.methods.table import METHODS
from core.graph import edits
from core.present.changes import edit_in_words
from core.present.graph.scene import tidied
from core.present.labels import LABELS, on_page, value_label
from core.study.changes import is_graph_edit
from core.study.steps.graph_edits import edited
from core.study.study import Study
from tests.scorecard.worlds import experiment
from tests.support import run

ROOT = Path(__file__).parents[2]
STUDY = Study.of({"question": {"treatment": "x", "outcome": "y", "confounders": ["a"]}})
FILTER = {"step": "filter", "keep": "age > 18"}


def refused(action):
    with pytest.raises(Refusal) as caught:
        action()
    return str(caught.value), " ".join(on_page(caught.value.cause, caught.value.remedy))


@pytest.mark.parametrize(
    ("keys", "key", "shown"),
    [
        (
            {"segments": {"value": 0.0}},
            "segments.value",
            "“Value of one unit” cannot be 0. It should be greater than 0.",
        ),
        ({"scorecard": {"split": {"a b": 0.0}}}, "scorecard.split.a b", "“Intended share” cannot be 0."),
        ({"discover": {"alpha": 1e20}}, "discover.alpha", "level” cannot be 100,000,000,000,000,000,000."),
        ({"seed": -1}, "seed", "“Seed” cannot be -1."),
    ],
)
def test_a_refused_value_goes_by_its_key_in_the_command_and_by_its_label_on_a_page(keys, key, shown):
    in_command, on_the_page = refused(lambda: Study.of(keys))
    assert f"“{key}”" in in_command and shown in on_the_page and "key" not in on_the_page


def test_methods_go_by_their_titles_on_a_page():
    question = {"treatment": "arm", "outcome": "spend", "confounders": []}
    frame = experiment(100, arms=(0, 1))
    in_command, on_the_page = refused(lambda: run(frame, question=question, estimate={"method": "iv"}))
    assert "The method “iv”" in in_command and "Choose one of: auto, " in in_command
    assert f"The method “{METHODS['iv'].title}”" in on_the_page and f"of: “{METHODS['auto'].title}”, " in on_the_page
    assert not re.search(r"auto\b|ipw|_", on_the_page)


def test_a_key_in_brackets_is_dropped_and_users_names_are_left_alone():
    assert on_page("Say when (“start”).", 'Read it so ([columns] "pay (net)" = "category").') == [
        "Say when.",
        "Read it so.",
    ]
    for text in ("“time” and “start” have gaps.", "The key “customer” repeats (“C1”).", "The data have no “auto”."):
        assert on_page(text) == [text]


@pytest.mark.parametrize(
    "text",
    [
        "It raises “weight (unit = kg)” by 2.",
        "No row meets “age > 18 and (time == 1)”.",
        "Some rows found no match (“unit”: “A1” and “B2”).",
    ],
)
def test_brackets_that_hold_users_text_are_kept(text):
    assert on_page(text) == [text]


def test_every_label_belongs_to_a_key():
    schema = Study.model_json_schema()
    for key in LABELS:
        section, _, name = key.partition(".")
        assert section in schema["properties"], key
        if name:
            model = re.search(r"\$defs/(\w+)", str(schema["properties"][section]))[1]
            assert name in schema["$defs"][model]["properties"], key


def test_stored_values_are_shown_in_words():
    assert value_label("estimate.method", "ipw") == METHODS["ipw"].title
    assert value_label("prepare", FILTER) == "Keep the rows where age > 18"
    assert value_label("question.outcome", "ipw") == "ipw"


def test_no_sentence_formats_a_number_so_that_it_may_get_an_exponent():
    files = [file for folder in ("core", "components", "pages") for file in (ROOT / folder).rglob("*.py")]
    assert [file.name for file in files if re.search(r":[,+]?g\}", file.read_text("utf-8"))] == [], "Use `exact`."


@pytest.mark.parametrize(
    ("after", "words", "of_the_graph"),
    [
        (STUDY.changed(prepare=[FILTER]), "adding the step “Keep the rows where age > 18”", False),
        (STUDY.changed(columns={"a": "ignore"}), "changing the kind of “a”", False),
        (STUDY.changed_in("segments", budget=0.5), "changing “Budget”", False),
        (STUDY.changed_in("question", outcome="z"), "changing “Outcome”", False),
        (STUDY.changed_in("question", later=["b"]), "changing “Columns after the treatment”", True),
        (
            edited(STUDY, lambda it: edits.add_arrow(it, "x", "y", "<->")),
            "drawing the hidden cause of “x” and “y”",
            True,
        ),
        (edited(STUDY, lambda it: edits.remove_arrow(it, "a", "x")), "removing the arrow from “a” to “x”", True),
        (edited(STUDY, lambda it: edits.remove_variable(it, "a")), "removing “a”", True),
        (edited(STUDY, lambda it: edits.change_variable(it, "a", latent=True)), "changing “a”", True),
        (edited(STUDY, tidied), "rearranging the graph", True),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_edit_is_put_in_words(after, words, of_the_graph):
    assert (edit_in_words(STUDY, after), is_graph_edit(STUDY, after)) == (words, of_the_graph)


def test_steps_that_follow_a_changed_name_are_not_the_edit():
    before, after = (
        STUDY.changed(prepare=[{"step": "derive", "name": name, "formula": "y - 1"}, FILTER | {"keep": f"{name} > 0"}])
        for name in ("net", "profit")
    )
    assert edit_in_words(before, after) == "changing the step “Make “net” = y - 1”"
