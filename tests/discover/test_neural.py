import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from core.base.refusal import Refusal
from core.base.work import Cancelled, Work
from core.discover.averaged import Averaged
from core.discover.columns import Columns
from core.discover.neural.mechanisms import TrainingRows
from core.discover.neural.proposals import by_deci, by_notears
from core.estimate.inference import Interval
from core.estimate.under_graphs import EffectsUnder, GraphEffect, Under
from core.present.discover.summary import summary
from core.present.report.build import build_report
from core.present.report.findings import Findings
from core.present.report.html import report_html
from core.study.analysis import Analysis
from core.study.steps import discover as steps
from tests.discover.worlds import BENT, bent, chain, codes, edges, found, noises, search, triangle
from tests.support import analyse

each_method = pytest.mark.parametrize("method", ["notears_mlp", "deci"])


@each_method
def test_it_finds_links_that_no_correlation_shows_whatever_the_seed_or_the_units(method):
    frame = bent()
    assert found(frame, method=method) == BENT != found(frame, method="pc")
    other = analyse(frame.assign(dose=1e6 + 1e3 * frame.dose), discover={"method": method}, seed=1).get(steps.search)
    assert {f"{edge.a} {edge.mark} {edge.b}" for edge in other.edges} == BENT


@pytest.mark.parametrize("propose", [by_notears, by_deci])
def test_training_alone_ends_on_a_graph_without_loops_that_has_the_curved_link(propose):
    rows = TrainingRows.of(Columns(("dose", "mood", "sleep"), bent().to_numpy().T, np.zeros(3, int)), learn_noise=False)
    anything = ~np.eye(3, dtype=bool)
    graph = propose(rows, anything, np.zeros_like(anything), np.random.default_rng(0), Work()).graph
    assert graph[1, 0] > 0 and nx.is_directed_acyclic_graph(nx.DiGraph(graph))


@each_method
def test_it_finds_causes_that_act_only_together(method):
    a, b, noise = noises(3, 600)
    assert found(pd.DataFrame({"a": a, "b": b, "c": a * b + noise / 3}), method=method) == {"a -> c", "b -> c"}


@each_method
def test_it_finds_nothing_in_noise(method):
    assert found(pd.DataFrame(noises(3, 400).T, columns=list("abc")), method=method) == set()


def test_straight_lines_are_directed_only_by_the_shape_of_their_noise():
    assert found(chain(rows=600), method="deci") == {"x -- y", "y -- z"}
    assert found(chain("uniform", rows=600), method="deci") == {"z -> y", "y -> x"}


def test_a_long_tailed_effect_is_searched_as_a_logarithm_and_a_yes_no_cause_as_such():
    a, chance, noise = noises(3, 800)
    frame = pd.DataFrame({"a": a, "b": (chance > 0).astype(int), "spend": np.exp(a / 2 + (chance > 0) + noise / 2)})
    result = search(frame, method="deci")
    assert edges(result) == {"a -> spend", "b -> spend"}
    assert "log_scale" in codes(result)


def test_arrows_that_meet_in_most_graphs_keep_their_heads():
    result = search(triangle(1000), method="deci")
    assert edges(result) == {"exercise -- mood", "exercise -> sleep", "mood -> sleep", "rain -> sleep"}


def test_every_sampled_graph_obeys_what_is_known_and_has_no_loop():
    known = {"required": [["sleep", "dose"]], "forbidden": [["sleep", "mood"]]}
    sampled = analyse(bent(), discover={"method": "deci", **known}).get(steps.search).sampled
    assert len(sampled) == 200
    for graph in {tuple((edge.a, edge.b) for edge in graph) for graph in sampled}:
        assert ("sleep", "dose") in graph and ("sleep", "mood") not in graph
        assert nx.is_directed_acyclic_graph(nx.DiGraph(graph))


def test_the_effect_is_averaged_over_graphs_as_often_as_they_are_drawn():
    question = {"treatment": "y", "outcome": "x"}
    analysis = analyse(
        chain(rows=600),
        graph="y -> x",
        question=question,
        estimate={"method": "regression"},
        discover={"method": "deci", "effects": True, "test_assumptions": True},
    )
    result = steps.output(analysis).values["discover"]
    link = next(one for one in result["probabilities"] if {one["from"], one["to"]} == {"x", "y"})
    forward = link["same"] if link["from"] == "y" else 1 - link["same"]
    average = result["average"]
    assert link["joined"] == 1 and 0.1 < forward < 0.9
    assert average["effect"] == pytest.approx(0.8 * forward, abs=0.12)
    assert average["low"] == 0 and average["high"] == pytest.approx(0.85, abs=0.1)
    assert "“x” comes first, so the effect is 0" in " ".join(summary(analysis))
    report = report_html(build_report(Findings(analysis)), plotly_url="charts.js")
    assert "How likely each link is" in report and "Averaged over 81 sampled graphs" in report


def test_the_average_of_one_interval_is_that_interval():
    one = Interval.around(2, 0.5)
    mixed = Averaged(EffectsUnder((Under((), None, GraphEffect(one)),) * 3, True), 3).interval
    assert (mixed.value, mixed.se, mixed.low, mixed.high) == pytest.approx((2, 0.5, one.low, one.high), abs=0.01)


@pytest.mark.parametrize("stage", ["Training", "Trying"])
def test_progress_only_rises_and_it_stops_within_either_stage(stage):
    seen = []

    def watch(done, doing):
        seen.append((done, doing or seen[-1][1]))
        if sum(words.startswith(stage) for _, words in seen) == 3:
            raise Cancelled

    given = analyse(bent(), discover={"method": "deci"})
    given.get(steps.table)
    with pytest.raises(Cancelled):
        Analysis(given.study, given.files, given.results, Work(watch)).get(steps.search)
    assert [done for done, _ in seen] == sorted(done for done, _ in seen)


def test_threads_change_no_graph():
    given = analyse(chain(rows=400), discover={"method": "deci"})
    assert Analysis(given.study, given.files, work=Work(threads=3)).get(steps.search) == given.get(steps.search)


@each_method
@pytest.mark.parametrize(("shape", "cause"), [((21, 200), "at most 20 columns"), ((3, 99), "100 complete rows")])
def test_a_table_past_its_limits_is_refused_before_any_training(method, shape, cause, monkeypatch):
    monkeypatch.setitem(sys.modules, "core.discover.neural.searches", None)
    with pytest.raises(Refusal, match=cause):
        search(pd.DataFrame(noises(*shape).T).add_prefix("v"), method=method)
