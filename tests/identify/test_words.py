import re

import pytest

from core.identify.parts import parts
from core.present import theme
from core.present.graph.colouring import roles_of, strokes_of
from core.present.identify.explain import explanations
from core.present.identify.formula import LATEX, in_symbols
from core.present.identify.paths import separation_text
from core.present.identify.summary import summary
from core.study.assumed_graph import graph_of
from core.study.identified import estimand_of, identification
from core.study.steps.sorting import sorted_as, with_special
from tests.support import analyse


def asked(graph=None, **question):
    return analyse(graph=graph, question={"treatment": "x", "outcome": "y", **question})


def test_each_variable_is_told_its_part():
    graph = "age -> { x y }  x -> m -> y -> later  x -> c <- y  offer -> x  skill -> y  x <-> bait <-> y"
    wanted = {"age": "confounder", "m": "mediator", "later": "consequence", "c": "collider", "offer": "instrument"}
    wanted |= {"skill": "predictor", "bait": "opener"}
    assert wanted.items() <= parts(identification(asked(graph).study)).items()


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        ("x <- a -> b -> y <- x", "Adjust for “b”.* also do to adjust for “a”"),
        ("x -> y", "Only if it was randomised"),
        ("x y", "No effect, by assumption"),
        ("u [u]  u -> { x -> y }", "x ← u → y. .* if you measured “u”"),
        ("x -> y <-> x", "measured the hidden common cause of “x” and “y”"),
        ("z -> x -> y <-> x", "“z” as an instrument.* must also assume"),
        ("x -> y -> s  s [s]", "selected on “s”"),
        ("x -> m -> y  m [a]", "Adjusting for “m” distorts"),
    ],
)
def test_the_summary_says_how_or_why_not(graph, words):
    assert re.search(words, " ".join(summary(asked(graph))))


def test_formulas_are_written_out():
    door, many = asked("x -> m -> y <-> x").study, asked(confounders=list("abcd")).study
    assert in_symbols(estimand_of(door), door.asked) == "P(y | do(x)) = Σ[m] P(m | x) Σ[x'] P(y | x', m) P(x')"
    assert in_symbols(estimand_of(many), many.asked) == "P(y | do(x)) = Σ[Z] P(y | x, Z) P(Z)"
    assert LATEX.name("$a_}") == r'\text{{\char"24}a{\char"5F}{\char"7D}}'


def test_only_paths_that_stay_open_are_red():
    strokes = strokes_of(asked("u [u]  { u a } -> { x -> y }").study)
    assert {key[:2]: stroke.colour for key, stroke in strokes.items()} == {
        ("x", "y"): theme.TREATMENT,
        ("u", "x"): theme.FAIL,
        ("u", "y"): theme.FAIL,
    }


def test_a_question_of_independence_is_answered_with_the_open_path():
    graph = graph_of(asked("x -> c <- y").study)
    assert separation_text(graph, "x", "y", set()).startswith("Yes")
    assert separation_text(graph, "x", "y", {"c"}).endswith("x → c ← y.")


def test_emptying_the_list_does_not_declare_an_experiment():
    chosen = sorted_as(asked().study, {"a": "before", "b": "unsure"})
    assert (chosen.asked.confounders, chosen.asked.unsure) == (("a",), ("b",))
    assert sorted_as(chosen, {"a": "after"}).asked.confounders is None
    experiment = sorted_as(chosen, {}, randomised=True)
    assert (experiment.asked.confounders, experiment.asked.baseline) == ((), ("a",))
    assert sorted_as(experiment, {}, randomised=False) == chosen


def test_a_column_named_as_an_instrument_is_no_longer_adjusted_for():
    estimand = estimand_of(with_special(asked(confounders=["a", "z"]).study, ["z"], "instruments"))
    assert (estimand.strategy, estimand.instruments, estimand.adjust) == ("instrument", ("z",), ("a",))


def test_an_instrument_in_use_is_labelled_and_not_called_harmless_to_adjust_for():
    needed, spare = asked("z -> x -> y  x <-> y").study, asked("z -> x -> y").study
    assert (roles_of(needed).get("z"), roles_of(spare).get("z")) == ("instrument", None)
    assert "magnify" in explanations(identification(needed))["z"][1]
    assert "only add noise" in explanations(identification(spare))["z"][1]
