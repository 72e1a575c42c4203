"""Each export, loaded by the program that it is for."""

import io
import json
import os
import subprocess
from dataclasses import replace

import networkx as nx
import pandas as pd
import pytest

from core.graph import edits
from core.graph.formats import dagitty, dot, gml, tetrad
from core.graph.formats.dagitty import read
from core.graph.formats.exchange import import_graph
from core.present.graph.exports import TEXT_FORMATS
from core.present.graph.scene import pinned, tidied
from core.study.assumed_graph import marked
from core.study.identified import identification
from core.study.steps.graph_edits import edited
from core.study.study import Study
from tests.graph.random_graphs import random_graph

FOR_DOWHY = pytest.mark.parametrize("write", [dot.write, gml.write], ids=["DOT", "GML"])
FROM_DAGITTY = """dag { bb="-1,-1,3,2"
"blood pressure" [outcome,pos="2,1"]  diet [exposure,pos="0,1"]  age [pos="1,0"]
diet <- age -> "blood pressure"  diet -> "blood pressure" [pos="1,1.5"] }"""
# DAGitty is under the GPL, so it is no dependency. Its R package has the script, as js/dagitty-alg.js.
needs_dagitty = pytest.mark.skipif("DAGITTY" not in os.environ, reason="DAGITTY does not name dagitty-alg.js")
_PARSE = """
const fs = require("fs");
require("vm").runInThisContext(fs.readFileSync(process.env.DAGITTY, "utf8"));
console.log(JSON.stringify(JSON.parse(fs.readFileSync(0, "utf8")).map((text) => {
  const graph = DAGitty.GraphParser.parseGuess(text);
  return {
    frame: graph.getBoundingBox(),
    positions: Object.fromEntries(graph.getVertices().map((it) => [it.id, [it.layout_pos_x, it.layout_pos_y]])),
    sets: DAGitty.GraphAnalyzer.listMsasTotalEffect(graph).map((set) => set.map((it) => it.id).sort()),
    text: graph.toString(),
  };
})));
"""


def in_dagitty(*studies):
    texts = json.dumps([dagitty.write(marked(study)) for study in studies])
    return json.loads(
        subprocess.run(["node", "-e", _PARSE], input=texts, capture_output=True, text=True, check=True).stdout
    )


def study_of(graph, treatment="x", outcome="y"):
    return Study.of({"graph": graph, "question": {"treatment": treatment, "outcome": outcome}})


def after_a_drag(x, y):
    study = study_of(FROM_DAGITTY, "diet", "blood pressure")
    return edited(study, lambda graph: edits.move(pinned(graph), {"age": (x, y)}))


def dowhy_can_adjust(text, graph, treatment="x", outcome="y"):
    from dowhy import CausalModel

    model = CausalModel(pd.DataFrame(0, [0], graph.measured), treatment, outcome, graph=text)
    found = model.identify_effect(method_name="exhaustive-search", proceed_when_unidentifiable=True)
    return found.estimands["backdoor"] is not None


@FOR_DOWHY
@pytest.mark.filterwarnings("ignore:.*(assumed unobserved|set_parse_action)")
@pytest.mark.parametrize(
    ("text", "can"),
    [
        ("x -> y  x <-> y", False),
        ("x -> y  x <-> z  z <-> y  z -> y  z -> x", False),
        ('x -> y  x <-> "blood pressure" -> y', True),
        ("a [latent,group=g]  b [latent,group=g]  a -> x -> y <- b", False),
    ],
)
def test_dowhy_sees_every_hidden_cause(write, text, can):
    assert dowhy_can_adjust(write(read(text)), read(text)) is can
    assert bool(identification(study_of(text)).minimal_sets) is can


@FOR_DOWHY
def test_hidden_causes_and_groups_come_back_as_they_left(write):
    graph = read(
        'a [group=g]  b [group=g]  c -> a -> x <-> b  x <-> y [doubtful,note="why"]  "hidden cause of x and y"'
    )
    assert import_graph(write(graph)).graph == graph


def test_a_hidden_cause_that_was_given_another_effect_stays_a_node():
    text = dot.write(read("x <-> y")).replace("}", '"hidden cause of x and y" -> z }')
    assert [edge.head for edge in import_graph(text).graph.edges] == ["x", "y", "z"]


def test_causal_learn_reads_our_tetrad_text(tmp_path):
    from causallearn.utils.TXT2GeneralGraph import txt2generalgraph

    (file := tmp_path / "graph.txt").write_text(tetrad.write(read("a -> b <-> c @-> d -- e")))
    edges = {str(edge) for edge in txt2generalgraph(str(file)).get_graph_edges()}
    assert edges == {"a --> b", "b <-> c", "c o-> d", "d --- e"}


def test_networkx_reads_our_edge_list():
    (edge_list,) = (form for form in TEXT_FORMATS if form.title == "Edge list")
    frame = pd.read_csv(io.StringIO(edge_list.write(read('"a, b" -> c <-> d'))), keep_default_na=False)
    found = nx.from_pandas_edgelist(frame, "from", "to", "mark", nx.DiGraph)
    assert list(found.edges(data="mark")) == [("a, b", "c", ""), ("c", "d", "<->")]


def test_an_edit_scales_the_frame_and_the_bends_with_the_positions():
    graph = marked(after_a_drag(50, -20))
    scale = graph.by_name["diet"].position[1]
    (bend,) = (dict(edge.extras)["pos"] for edge in graph.edges if edge.extras)
    assert scale > 20 and graph.by_name["blood pressure"].position == (2 * scale, scale)
    assert [float(it) / scale for it in f"{dict(graph.extras)['bb']},{bend}".split(",")] == [-1, -1, 3, 2, 1, 1.5]


def test_the_frame_grows_round_a_node_dragged_out_of_it_and_goes_with_the_layout():
    study = after_a_drag(-900, 4000)
    left, _, _, bottom = map(float, dict(marked(study).extras)["bb"].split(","))
    assert left < -900 and bottom > 4000
    tidy = marked(edited(study, tidied))
    assert not tidy.extras and not any(edge.extras for edge in tidy.edges)


@needs_dagitty
def test_dagitty_shows_every_node_after_an_edit_and_hands_the_graph_back():
    studies = after_a_drag(50, -20), after_a_drag(-900, 4000)
    for study, found in zip(studies, in_dagitty(*studies), strict=True):
        left, top, right, bottom = found["frame"]
        assert all(left <= x <= right and top <= y <= bottom for x, y in found["positions"].values())
        assert replace(read(found["text"]), extras=()) == replace(marked(study), extras=())


@needs_dagitty
def test_dagitty_finds_the_same_adjustment_sets_in_our_export():
    drawn = (random_graph(seed) for seed in range(200))
    studies = [study_of(dagitty.write(graph), treatment, outcome) for graph, treatment, outcome in drawn]
    for study, found in zip(studies, in_dagitty(*studies), strict=True):
        assert sorted(map(tuple, found["sets"])) == sorted(identification(study).minimal_sets), study.graph
