import re

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.base.refusal import Refusal
from core.graph.formats import dagitty, gml
from core.graph.formats.dagitty import read
from core.graph.formats.exchange import import_graph
from core.graph.graph import Edge, Graph, Node
from core.present.graph.exports import TEXT_FORMATS

AWKWARD = ["a b", 'say "hi"', "back\\", 'a\\"b', "a->b", "âge (années)", "(x)", "[y]", "a,b;c", "graph", "node", "edge"]
AWKWARD += ["100%25", "1.", "=SUM(A1)", "-1", "two\nlines", "体重", "&amp;", "exposure_age", "{", "#1", "//", "end:"]
NAMES = st.sampled_from(AWKWARD) | st.text('ab1 "\\%&;,:(){}[]<>-=@#é', min_size=1).map(str.strip).filter(bool)
MARKS = st.sampled_from(["->", "<->", "--", "@->", "@--", "@-@"])


@st.composite
def graphs(draw):
    names = draw(st.lists(NAMES, min_size=2, max_size=5, unique=True))
    nodes = [Node(name, latent=draw(st.booleans())) for name in names]
    return Graph.of(
        nodes, [Edge(names[draw(st.integers(0, at))], name, draw(MARKS)) for at, name in enumerate(names[1:])]
    )


@pytest.mark.parametrize("form", TEXT_FORMATS, ids=lambda form: form.title)
@settings(max_examples=60)
@given(graph=graphs())
def test_every_format_round_trips_awkward_names(form, graph):
    assert import_graph(form.write(graph)).graph == graph


@pytest.mark.parametrize("form", TEXT_FORMATS, ids=lambda form: form.title)
def test_every_listed_name_survives_a_file_saved_on_windows(form):
    graph = Graph.of(edges=[Edge(name, "y") for name in AWKWARD if "\n" not in name])
    assert import_graph("\ufeff" + re.sub("\r?\n", "\r\n", form.write(graph))).graph == graph


def test_dagitty_text_keeps_everything():
    nodes = [
        Node("a", adjusted=True, group="my g", apart=True, position=(-1.5, 2), note="one\ntwo", extras=(("k", None),))
    ]
    graph = Graph.of(
        nodes, [Edge("a", "b", "->", True, "why", "search", (("pos", "1,2"),))], "pdag", (("bb", "0,0,1,1"),)
    )
    assert read(dagitty.write(graph)) == graph


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("DAG name{a->b<-c;d}", "a -> b  c -> b  d"),
        ("z -> { a -> b }", "z -> a  z -> b  a -> b"),
        ('"a" + "b" -> "c\\\nd"', "ab -> cd"),
        ("{ x [e] } -> y  y [o] y [l s]", "x [exposure]  y [outcome,latent,selected]  x -> y"),
        ("a <-@ b  c --@ d  f <-> e", "b @-> a  d @-- c  e <-> f"),
        ("a [latent=false]", "a [u]"),
        ('strict digraph "g" { // why\n U [observed="no"]; U -> {t, é}; /* more */ }', 'U [u]  U -> { t "é" }'),
        ("digraph { a -> b [arrowtail=odot, arrowhead=normal]; subgraph s { c -> d [dir=both] } }", "a @-> b  c <-> d"),
        ("digraph { edge [doubtful=true]; a -> b }", "a -> b [doubtful]"),
        ("a%20b E @0,1\ny O\nu U\n\nu y @1,1\na%20b y\ny a%20b", '"a b" [e,pos="0,1"] y [o] u [u]  u -> y <-> "a b"'),
        ("a 1\nb A\n\n0 1\n0 0", "b [a]  a -> b"),
        (
            "Graph Nodes:\na;(u) [s]\n\nGraph Edges:\n1. a o-> b dd nl\n2. b <-- u [no edge]:0.3\n3. a ... s\n\n"
            "Graph Attributes:\nScore: 1",
            "u [u] s [s]  a @-> b <- u",
        ),
        ('graph[directed 1 node[id "t" label "&#233;"] node[id 2 label "y"] edge[source "t" target 2]]', '"é" -> y'),
        ("Cause;Effect;mark;weight\na; b;o-o;1\n\nc;;;", "a @-@ b  c"),
        (",a,b,c\na,0,0.5,0\nb,0,0,1\nc,0,1,0", "a -> b -- c"),
        ("a b\n0 1\n-1 0\n", "b -> a"),
    ],
)
def test_other_spellings_give_the_same_graph(text, same):
    assert import_graph(text).graph == read(same)


def test_a_matrix_can_be_read_the_other_way():
    assert import_graph("a,b\n0,1\n0,0", transposed=True).graph == read("b -> a")


def test_gml_is_read_as_dowhy_and_editors_write_it():
    nodes = 'node[ id "y" label "y" note "one\ntwo"]node[ id "t" label "âge"]'
    for start, remarks in (("graph[directed 1", 0), ('\ufeff# 5" wide\ngraph[', 1)):
        found = import_graph(start + nodes + 2 * 'edge[ source "t" target "y"]' + "]")
        assert (list(found.graph.arrows), len(found.remarks)) == ([("âge", "y")], remarks)
    for text in ("graph [ node [ id 0 ] edge [ source 0 target 7 ] ]", "graph [ node 1 ]", "graph [" + "a [" * 9000):
        with pytest.raises(Refusal, match="cannot be read as GML"):
            import_graph(text)


def test_gml_needs_no_quotes_and_may_name_its_nodes_as_igraph_does():
    nodes = 'node [ id 0 label âge observed no ] node [ id "1" label 007 ] node [ id 2 name "x.1" ]'
    graph = gml.read(f'graph [ {nodes} edge [ source "0" target 1 ] edge [ source 1 target 2 ] ]')
    assert set(graph.arrows) == {("âge", "007"), ("007", "x.1")} and graph.by_name["âge"].latent


def test_networkx_reads_our_gml():
    graph = Graph.of(edges=[Edge(name, "y") for name in AWKWARD])
    assert set(nx.parse_gml(gml.write(graph)).edges()) == set(graph.arrows)


@pytest.mark.parametrize(
    ("text", "line", "column"),
    [
        ("dag {\n  a-b -> c }", 2, 3),
        ('dag { "a -> b\n}', 1, 7),
        ("dag { a -> }", 1, 12),
        ("dag { a -> b", 1, 13),
        ("x [e] -> y", 1, 7),
        ("a -> b, c", 1, 7),
        ("dga { a -> b }", 1, 1),
        ("a → b", 1, 3),
        ("dag " + "{" * 9_000, 1, 57),
        ("Graph Nodes:\na;b\n\nGraph Edges:\n1. a ==> b", 5, 6),
        ("a,b\n0,1\n0,x", 3, 2),
    ],
    ids=lambda value: str(value)[:20],
)
def test_text_that_cannot_be_read_is_refused_with_line_and_column(text, line, column):
    with pytest.raises(Refusal, match=f"line {line}, column {column}:"):
        import_graph(text)


def test_a_short_text_cannot_ask_for_a_million_arrows():
    names = " ".join(f"v{number}" for number in range(1_000))
    with pytest.raises(Refusal, match="at most"):
        read(f"{{ {names} }} -> {{ {names} }}")


PIECES = [
    *'{}[]=,;+"\\()%@#\n\r\t \0-',
    "->",
    "<-",
    "o-o",
    "a",
    "1",
    "E",
    "dag",
    "graph",
    "node",
    "edge",
    "subgraph",
    "strict",
]
PIECES += [
    "pos",
    "group",
    "id",
    "source",
    "Graph Nodes:",
    "Graph Edges:",
    "from,to",
    "%00",
    "&#0;",
    "/*",
    "nan",
    "\n\n",
]
SOUND = [form.write(read('a [u,pos="1,2"]  a -> "b c" <-> d')) for form in TEXT_FORMATS]
SOUND += ["", "a E @1,2\nb O\n\na b", "a,b\n0,1\n0,0"]


@settings(max_examples=1_000)
@given(st.sampled_from(SOUND), st.integers(0, 120), st.integers(0, 120), st.lists(st.sampled_from(PIECES), max_size=8))
def test_any_text_gives_a_graph_that_can_be_saved_or_a_refusal(sound, start, cut, pieces):
    try:
        graph = import_graph(sound[:start] + "".join(pieces) + sound[start + cut :]).graph
    except Refusal as refusal:
        assert refusal.cause and refusal.remedy
    else:
        assert read(dagitty.write(graph)).bare() == graph.bare()


def test_names_are_matched_only_where_there_is_no_doubt():
    found = import_graph('"Blood Pressure" -> AGE -> ab  U [u]', ["blood_pressure", "age", "a b", "a_b", "u"])
    assert found.graph == read("blood_pressure -> age -> ab  U [u]")
    assert "AGE → age" in found.remarks[0]


def test_a_flag_that_is_written_as_off_is_off():
    graph = import_graph('digraph { a [latent=False] u [latent=True] u -> a -> b [doubtful="no"] }').graph
    assert graph.measured == ("a", "b") and not any(edge.doubtful for edge in graph.edges)


def test_numbered_nodes_take_their_labels():
    assert import_graph('digraph { 0 [label="age"] 1 [label=pay] 0 -> 1 }').graph.arrows == (("age", "pay"),)


def test_an_edge_list_keeps_the_marks_that_change_an_answer():
    graph = import_graph("dag { x -> y -> s  z -> x  s [selected] z [adjusted] }").graph
    (edge_list,) = (form for form in TEXT_FORMATS if form.title == "Edge list")
    assert import_graph(edge_list.write(graph)).graph == graph
