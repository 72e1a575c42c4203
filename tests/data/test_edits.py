import pandas as pd
import pytest

from core.base.refusal import Refusal
from core.data.options import Derive, Filter, Rename
from core.data.profile import ColumnProfile
from core.study.steps import data, data_edits, stand_ins, step_edits
from core.study.study import Study
from tests.support import analyse

QUESTION = {"treatment": "t", "outcome": "y", "confounders": ["x"]}
COLUMNS = ("t", "y", "x")


def labelled(name, *levels):
    return ColumnProfile(name, "category", 0, len(levels), levels=levels)


def test_a_rename_is_followed_everywhere_and_back():
    study = Study.of({"data": "a.csv", "question": QUESTION, "columns": {"x": "ordinal"}, "segments": {"by": ["x"]}})
    study = study.changed(whatif=[{"name": "x", "target": "y", "do": {"x": "x"}}])
    renamed = step_edits.with_step(study, Rename(step="rename", column="x", to="age"), COLUMNS)
    assert (renamed.asked.confounders, renamed.segments.by, renamed.columns) == (("age",), ("age",), {"age": "ordinal"})
    assert (renamed.whatif[0].name, renamed.whatif[0].do) == ("x", {"age": "x"})
    assert step_edits.without_step(renamed, 0) == study


def test_a_step_that_would_break_the_study_is_refused():
    study = step_edits.with_step(Study(), Derive(step="derive", name="z", formula="x + 1"), COLUMNS)
    with pytest.raises(Refusal, match="no column “North”"):
        step_edits.with_step(study, Filter(step="filter", keep="x == North"), COLUMNS)
    with pytest.raises(Refusal, match="already a column"):
        step_edits.with_step(study, Derive(step="derive", name="x", formula="1"), COLUMNS)
    with pytest.raises(Refusal, match="Step 2 uses “z”"):
        step_edits.without_step(step_edits.with_step(study, Filter(step="filter", keep="z > 1"), ["z"]), 0)


def test_randomisation_is_never_inferred_or_carried_over():
    study = Study.of({"question": QUESTION})
    assert data_edits.with_question(study, labelled("t"), "x").asked.confounders is None
    assert data_edits.with_question(study, labelled("t"), "z").asked.confounders == ("x",)
    randomised = study.changed_in("question", confounders=())
    assert data_edits.with_question(randomised, labelled("t"), "z").asked.confounders == ()
    assert data_edits.with_question(randomised, labelled("other"), "y").asked.confounders is None


def test_the_first_choice_of_control_goes_by_its_name_and_never_by_its_size():
    arms = labelled("t", ("Email", 9), ("No email", 3), ("Text", 5))
    assert data_edits.likely_contrast(arms) == {"control": "No email", "treated": "Email"}
    assert data_edits.likely_contrast(labelled("t", ("blue", 2), ("red", 9))) == {}


def test_layout_answers_go_with_a_new_file_only_if_its_format_is_the_same():
    study = Study.of({"data": "a.csv", "reading": {"header_row": 3, "decimal": ","}, "question": QUESTION})
    assert data_edits.with_file(study, "b.csv") == study.changed(data="b.csv")
    assert data_edits.with_file(study, "b.xlsx").reading == study.reading.changed(header_row=None)


def test_a_file_that_goes_back_to_an_old_name_needs_no_stand_in():
    study = Study.of({"data": "a.csv", "question": QUESTION})
    shouting = stand_ins.with_names_matched(study, ["t", "Y", "x"])
    assert len(shouting.prepare) == 1
    assert stand_ins.with_names_matched(shouting, COLUMNS) == study


def test_names_in_another_case_are_matched():
    frame = pd.DataFrame({"T": [0, 1, 1], "Y": [1, 2, 4], "X": [1, 2, 3], "Other": 1})
    table = stand_ins.matched(analyse(frame, question=QUESTION, columns={"x": "category"})).get(data.table)
    assert table.kinds == {"t": "binary", "y": "number", "x": "category", "Other": "number"}


def renaming(column, to):
    return {"step": "rename", "column": column, "to": to}


DOUBLED = {"step": "derive", "name": "y", "formula": "2 * x"}
JOINED = {"step": "join", "file": "b.csv", "key": "x"}


def test_later_steps_and_the_question_follow_an_edited_name():
    study = Study.of({"question": QUESTION, "prepare": [DOUBLED, {"step": "filter", "keep": 'y > 1 and t != "y"'}]})
    edited = step_edits.with_step_replaced(study, 0, study.prepare[0].changed(name="net y"), ["t", "x"])
    assert (edited.prepare[1].keep, edited.asked.outcome) == ('`net y` > 1 and t != "y"', "net y")
    with pytest.raises(Refusal, match="already a column called “t”"):
        step_edits.with_step_replaced(study, 0, study.prepare[0].changed(name="t"), ["t", "x"])


def test_a_step_that_passes_a_rename_reads_the_same_column():
    study = Study.of({"prepare": [JOINED, renaming("x", "id")]})
    moved = step_edits.with_step_moved(study, 1, -1, COLUMNS)
    assert (moved.prepare[0], moved.prepare[1].key, moved.prepare[1].file_key) == (study.prepare[1], "id", "x")
    assert step_edits.with_step_moved(moved, 0, 1, COLUMNS).prepare[0].key == "x"
    assert step_edits.without_step(moved, 0).prepare[0].key == "x"


@pytest.mark.parametrize("first", [DOUBLED, JOINED])
def test_a_step_cannot_pass_the_one_that_makes_its_column(first):
    study = Study.of({"prepare": [first, {"step": "filter", "keep": "y > 1"}]})
    with pytest.raises(Refusal, match="Step 2 uses “y”, which step 1 makes"):
        step_edits.with_step_moved(study, 1, -1, ["t", "x"])


def test_stand_ins_do_not_pile_up():
    study = first = Study.of({"question": QUESTION})
    for names in (["t", "years", "sales"], ["T", "age", "sales"]):
        study = stand_ins.with_names_matched(study, names)
        while found := stand_ins.lacks(study, lambda steps, names=names: names):
            study = stand_ins.with_stand_in(study, names[2 if found[0].name == "y" else 1], found[0].name)
    assert {(step.column, step.to) for step in study.prepare} == {("T", "t"), ("age", "x"), ("sales", "y")}
    assert stand_ins.with_names_matched(study, COLUMNS) == first


def test_a_column_that_a_join_no_longer_brings_is_renamed_after_the_join():
    study = Study.of({"question": QUESTION, "prepare": [JOINED]})
    [lack] = stand_ins.lacks(study, [["t", "x"], ["t", "x", "sales"]].__getitem__)
    assert (lack.name, lack.spare, lack.place_for("sales", ["t", "x"])) == ("y", ("sales",), 1)
