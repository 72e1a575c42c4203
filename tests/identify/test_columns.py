"""The graph's variables and the data's columns: matching them, and columns that are set to be ignored."""

import numpy as np
import pandas as pd
import pytest

from core.base.refusal import Refusal
from core.graph.formats.dagitty import read
from core.present.identify.verdict import verdict_of
from core.study.assumed_graph import canvas_of, ends_of
from core.study.identified import identification
from core.study.steps.matching import asking, free_columns, matched_to, unmeasured
from core.study.study import Study
from tests.support import run

QUESTION = {"treatment": "x", "outcome": "y"}
CHAIN = "x <- a -> b -> y <- x"


def study_of(graph, ignored=(), **rest):
    return Study.of({"graph": graph, "question": QUESTION, "columns": dict.fromkeys(ignored, "ignore"), **rest})


@pytest.mark.parametrize("edited_first", [False, True])
def test_variables_are_matched_to_the_treatment_and_the_outcome(edited_first):
    study = study_of("Smoking [exposure]  { age gene } -> { Smoking -> Cancer }")
    study = unmeasured(study, "gene") if edited_first else study
    assert free_columns(study, "Smoking", ["age", "y", "z", "x"]) == ["x", "y", "z"]
    study = matched_to(study, "Smoking", "x")
    assert free_columns(study, "Cancer", ["age", "y", "z", "x"]) == ["y", "z"]
    study = matched_to(study, "Cancer", "y")
    assert canvas_of(study).arrows == read("{ age gene } -> { x -> y }").arrows and ends_of(study) == ("x", "y")


def test_the_question_follows_a_variable_to_a_column_that_is_on_the_canvas():
    study = study_of("Smoking -> y  x", question={"treatment": "Smoking", "outcome": "y"})
    assert free_columns(study, "Smoking", "xy") == ["x"]
    study = matched_to(study, "Smoking", "x")
    assert (ends_of(study), canvas_of(study).bare()) == (("x", "y"), read("x -> y"))


def test_another_set_takes_the_place_of_an_ignored_column():
    rng = np.random.default_rng(0)
    a, noise = rng.normal(size=(2, 2000))
    frame = pd.DataFrame({"a": a, "b": a + noise, "x": a + rng.normal(size=2000) > 0})
    frame["y"] = 2 * frame.x + frame.b + rng.normal(size=2000)
    found = run(frame, graph=CHAIN, question=QUESTION, columns={"b": "ignore"}, estimate={"method": "regression"})
    assert (found["identify"]["adjust"], found["identify"]["minimal_sets"]) == (["a"], [["a"]])
    assert found["estimate"]["effect"] == pytest.approx(2, abs=0.2)
    assert "ignored" in [warning["code"] for warning in found["warnings"]]


@pytest.mark.parametrize(
    ("study", "named"),
    [
        (study_of(CHAIN, "ab"), "a"),
        (study_of(CHAIN, "y"), "y"),
        (study_of(CHAIN, "b", identify={"adjust": ["b"]}), "b"),
        (study_of(None, "a", question=QUESTION | {"confounders": ["a", "b"]}), "a"),
    ],
)
def test_no_verdict_rests_on_an_ignored_column(study, named):
    with pytest.raises(Refusal, match=f"needs “{named}”, which is set to be ignored"):
        verdict_of(study)


def test_an_ignored_column_is_not_blamed_for_a_hidden_cause():
    study = study_of("x <- b -> y <- x <-> y", "b")
    assert identification(study).estimand is None and verdict_of(study).label == "Cannot be answered"


def test_a_graphs_own_question_does_not_inherit_which_way_was_good_for_the_old_outcome():
    study = study_of(CHAIN, segments={"more_is_better": False})
    assert asking(study, "a", "y").segments.more_is_better is False
    assert asking(study, "x", "b").segments.more_is_better is None
