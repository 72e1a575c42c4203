from functools import partial

import pandas as pd
import pytest
from pydantic_core import to_json

from core.base.refusal import Refusal
from core.graph import edits
from core.graph.independences import implied
from core.study.assumed_graph import drawing_of, graph_of, is_drawn
from core.study.identified import after_treatment, before_treatment, estimand_of, identification
from core.study.steps import identify
from core.study.steps.graph_edits import edited, renamed, with_unsure
from core.study.study import Study
from tests.support import run


def study(graph=None, adjust=None, method="auto", **question):
    question = {"treatment": "x", "outcome": "y", **question}
    return Study.of(
        {"graph": graph, "question": question, "identify": {"adjust": adjust}, "estimate": {"method": method}}
    )


def test_randomisation_is_declared_and_never_inferred():
    with pytest.raises(Refusal, match="came about"):
        estimand_of(study())
    assert estimand_of(study(confounders=[])).randomised
    assert not estimand_of(study(confounders=["a"])).randomised
    assert not estimand_of(study("x -> y <- a  b -> x")).randomised


def test_earlier_columns_sharpen_an_experiment():
    estimand = estimand_of(study(confounders=[], baseline=["a", "b"]))
    assert (estimand.adjust, estimand.randomised) == (("a", "b"), True)


def test_the_lists_imply_nothing_among_their_members():
    listed = study(confounders=["a", "b", "c"], instruments=["z1", "z2"])
    assert list(implied(graph_of(listed))) == []
    estimand = estimand_of(listed)
    assert (estimand.strategy, estimand.instruments, estimand.adjust) == ("instrument", ("z1", "z2"), ("a", "b", "c"))


def test_a_drawing_and_a_list_add_up_and_the_drawing_wins():
    both = study("b -> x  b -> y  x -> m", confounders=["a", "m"])
    assert estimand_of(both).adjust == ("a", "b")
    assert [notice.code for notice in identify.notices(both)] == ["post_treatment"]
    assert (before_treatment(both), after_treatment(both)) == (("a", "b"), {"m", "y"})


def test_unsure_columns_enter_only_the_variant():
    listed = study(confounders=["a"], unsure=["u"], later=["l"])
    assert estimand_of(listed).adjust == ("a",)
    assert estimand_of(with_unsure(listed)).adjust == ("a", "u")
    assert after_treatment(listed) == {"l", "y"}
    assert with_unsure(study(confounders=["a"])) is None


def test_the_analyst_may_choose_another_valid_set():
    graph = "x <- a -> b -> y  x -> m -> y"
    assert estimand_of(study(graph)).adjust == ("b",)
    assert estimand_of(study(graph, ["a"])).adjust == ("a",)
    for chosen, cause in (([], "back door open"), (["a", "m"], "“m” would distort"), (["c"], "“c”")):
        with pytest.raises(Refusal, match=cause):
            estimand_of(study(graph, chosen))
    outdated = edited(study(graph, ["b"]), partial(edits.add_arrow, tail="a", head="y"))
    assert outdated.identify.adjust is None


def test_mediation_adjusts_for_what_confounds_the_mediator():
    estimand = estimand_of(study("x -> m -> y <- x  m <- w -> y", mediators=["m"], method="mediation"))
    assert (estimand.mediators, estimand.adjust) == (("m",), ("w",))


@pytest.mark.parametrize(
    ("rest", "cause"),
    [("m <-> y", "share a cause"), ("x -> l -> { m y }", "changes “l”"), ("x <-> m", "cannot remove")],
)
def test_natural_effects_that_are_not_identified_are_refused(rest, cause):
    with pytest.raises(Refusal, match=cause):
        estimand_of(study(f"x -> m -> y <- x  {rest}", mediators=["m"], method="mediation"))


def test_positions_and_notes_reach_nothing_that_a_step_reads():
    plain, noted = study("a -> x -> y <- a"), study('a [pos="1,2",note=old]  a -> x -> y <- a [note=why,origin=search]')
    for read in (graph_of, estimand_of):
        assert to_json(read(plain)) == to_json(read(noted))


def test_an_edit_turns_the_lists_into_a_drawing_but_a_move_does_not():
    listed = study(confounders=list("abcdefgh"), later=["l"])
    moved = edited(listed, partial(edits.move, positions={"x": (1, 2), "Before treatment": (90, 9)}))
    assert not is_drawn(moved)
    assert graph_of(moved) == graph_of(listed)
    assert drawing_of(moved).by_name["c"].position == (90, 9)
    drawn = edited(moved, partial(edits.add_arrow, tail="x", head="l"))
    assert (drawn.asked.confounders, drawn.asked.later) == (None, ())
    assert estimand_of(drawn) == estimand_of(listed)


def test_a_rename_reaches_every_mention():
    new = renamed(study("a -> x -> y <- a", ["a"], confounders=["a"], cluster="a"), "a", "a b")
    assert (new.asked.confounders, new.asked.cluster, estimand_of(new).adjust) == (("a b",), "a b", ("a b",))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"graph": "x -> a -> b -> x  x -> y"}, "“a” → “b”.*cycle"),
        ({"graph": "X -> y"}, "“x” is not in the graph. Did you mean “X”"),
        ({"graph": "x -> y  a -- x"}, "which way “a – x” points"),
        ({"graph": "pag { x -> y }"}, "ancestry"),
        ({"graph": "x -> y  x [latent]"}, "latent"),
        ({"confounders": ["y"]}, "both the outcome"),
    ],
)
def test_a_graph_that_cannot_be_analysed_is_refused_with_its_cause(keys, cause):
    with pytest.raises(Refusal, match=cause):
        estimand_of(study(**keys))


def test_a_node_must_be_a_column_even_if_it_is_not_adjusted_for():
    frame = pd.DataFrame({"x": [0, 1] * 9, "y": range(18), "offer": range(18)})
    with pytest.raises(Refusal, match=r"“ofer”\. Did you mean “offer”"):
        run(frame, graph="ofer -> x -> y", question={"treatment": "x", "outcome": "y"})


def test_a_written_model_implies_its_graph():
    mechanisms = {"u": "normal(0, 1)", "x": "u + normal(0, 1)", "y": "x + u + normal(0, 1)"}
    assert estimand_of(study().changed(mechanisms=mechanisms)).adjust == ("u",)
    assert identification(study().changed(mechanisms=mechanisms, hidden=["u"])).measure == (("u",),)


def test_putting_columns_on_the_canvas_assumes_nothing_until_an_arrow_is_drawn():
    begun = edited(study(), partial(edits.add_variables, names=["a", "b"]))
    assert graph_of(begun) is None
    drawn = graph_of(edited(begun, partial(edits.add_arrow, tail="a", head="x")))
    assert (drawn.measured, drawn.arrows) == (("a", "b", "x", "y"), (("a", "x"), ("x", "y")))
