"""What every method in the table must do."""

from functools import cache

import networkx as nx
import pytest

from core.base.refusal import Refusal
from core.base.work import Cancelled, Work
from core.discover.methods import METHODS
from core.study.analysis import Analysis
from core.study.steps.discover import search as search_step
from tests.discover.worlds import chain, codes, edges, found, search
from tests.support import analyse

pytestmark = pytest.mark.parametrize("method", [method.name for method in METHODS])


def table(method):
    frame = chain("uniform", rows=400)
    return frame[["y", "z"]] if method == "pairwise" else frame


@cache
def links_of(method):
    return found(table(method), method=method)


def pairs(links):
    return {frozenset(link.split()[::2]) for link in links}


def test_it_finds_the_links_whatever_the_order_of_the_columns(method):
    frame = table(method)
    links = links_of(method)
    assert pairs(links) == pairs(["z - y", "y - x"][: frame.shape[1] - 1])
    assert found(frame.iloc[:, ::-1], method=method) == links


def test_a_required_arrow_wins_against_the_data(method):
    links = found(table(method), method=method, required=[["y", "z"]])
    assert "y -> z" in links
    assert nx.is_directed_acyclic_graph(nx.DiGraph([link.split()[::2] for link in links if " -> " in link]))


@pytest.mark.parametrize("knowledge", [{"forbidden": [["z", "y"]]}, {"tiers": [["y"], ["z"]]}])
def test_an_arrow_that_is_ruled_out_is_neither_drawn_nor_left_open(method, knowledge):
    links = found(table(method), method=method, **knowledge)
    assert not links & {"z -> y", "z o-> y", "y -- z", "y o-o z"}


def test_a_pair_forbidden_both_ways_is_not_joined(method):
    assert frozenset("yz") not in pairs(found(table(method), method=method, forbidden=[["y", "z"], ["z", "y"]]))


def test_constants_and_copies_are_set_aside(method):
    frame = table(method)
    result = search(frame.assign(year=2020, zz=frame.z * 1000), method=method)
    assert edges(result) == links_of(method)
    assert "set_aside" in codes(result)


def test_gaps_are_reported_or_refused(method):
    frame = table(method)
    frame.loc[::20, "y"] = None
    if method == "var_lingam":
        with pytest.raises(Refusal, match="gaps in “y”"):
            search(frame, method=method)
        return
    result = search(frame, method=method)
    assert "missing" in codes(result)
    assert result["rows"] == (400 if method == "auto" else 380)


def test_resamples_give_each_edge_a_stability(method):
    result = search(table(method), method=method, resamples=2)["discover"]
    assert len(result["stability"]) == len(result["edges"])
    assert max(one["joined"] for one in result["stability"]) == 1


def test_it_reports_progress_and_can_be_cancelled(method):
    def stop(done, doing):
        if doing.startswith("Repeating"):
            raise Cancelled

    given = analyse(table(method), discover={"method": method, "resamples": 2})
    with pytest.raises(Cancelled):
        Analysis(given.study, given.files, work=Work(stop)).get(search_step)
