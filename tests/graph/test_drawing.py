import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

from core.graph.edits import add_variables
from core.graph.formats.dagitty import read
from core.graph.graph import Edge, Graph
from core.present.graph.scene import Stroke, pinned, scene
from core.present.graph.svg import svg
from core.present.graph.web_page import web_page
from tests.graph.random_graphs import random_graph

HOSTILE = '</script><script>alert("href")</script> & \x07'


def overlapping(picture):
    return [
        (one.name, other.name)
        for one, other in combinations(picture.boxes, 2)
        if (abs(np.subtract(one.position, other.position)) < np.add(one.size, other.size) / 2).all()
    ]


def boxes_met(picture, curve):
    steps = np.linspace(0, 1, 200)[:, None]
    points = np.hstack([(1 - steps) ** 2, 2 * steps * (1 - steps), steps**2]) @ curve.route.visible
    return {box.name for box in picture.boxes if (abs(points - box.position) < np.divide(box.size, 2)).all(1).any()}


@pytest.mark.parametrize(("size", "density"), [(5, 0.6), (20, 0.15), (60, 0.04)])
def test_causes_stand_left_and_no_arrow_passes_a_node_unnoticed(size, density):
    for seed in range(5):
        picture = scene(random_graph(seed, size, density, confounded=0.01)[0])
        at = {box.name: box.position for box in picture.boxes}
        assert overlapping(picture) == []
        for curve in picture.curves:
            assert curve.mark != "->" or at[curve.edge.tail][0] < at[curve.edge.head][0]
            met = boxes_met(picture, curve)
            assert met <= set(curve.route.crosses)
            assert size > 5 or not met


def drawn_points(path):
    """Along a path of lines and quadratic curves."""
    steps, points = np.linspace(0, 1, 100)[:, None], []
    for command, figures in re.findall(r"([MLQ])([^MLQ]+)", path):
        *controls, end = np.array(re.findall(r"-?[\d.]+", figures), float).reshape(-1, 2)
        start = points[-1][-1] if command != "M" else end
        control = controls[0] if controls else (start + end) / 2
        points.append((1 - steps) ** 2 * start + 2 * steps * (1 - steps) * control + steps**2 * end)
    return np.vstack(points)


def test_a_still_picture_takes_every_edge_round_the_other_nodes():
    blocked = 0
    for seed in range(5):
        picture = scene(graph := random_graph(seed, 14, 0.35)[0])
        blocked += sum(bool(boxes_met(picture, curve)) for curve in picture.curves)
        paths = re.findall(r'<path d="([^"]+)" fill="none"', svg(graph))
        for curve, points in zip(picture.curves, map(drawn_points, paths), strict=True):
            others = (box for box in picture.boxes if box.name not in curve.edge.key[:2])
            assert not any((abs(points - box.position) < np.divide(box.size, 2)).all(1).any() for box in others)
    assert blocked


def test_a_confounder_stands_above_its_effects():
    picture = scene(read("w -> { x -> y }"))
    assert [curve.route.bend for curve in picture.curves] == [0, 0, 0]
    assert min(picture.boxes, key=lambda box: box.position[1]).name == "w"


def test_positions_on_any_scale_keep_their_shape_and_then_stay_put():
    graph = read('a [pos="0,0"] b [pos="0.1,0"] c [pos="0.1,0.2"]  a -> b -> c  d')
    a, b, c, _ = (box.position for box in scene(graph).boxes)
    assert (c[1] - b[1]) / (b[0] - a[0]) == pytest.approx(2, rel=0.02)
    assert overlapping(scene(graph)) == []
    assert scene(pinned(graph)) == scene(graph)


def test_a_caller_can_style_edges_and_add_more_without_moving_a_node():
    graph = read("{ a b } [group=g]  { a b } -> x -> y")
    picture = scene(graph, {"a": "adjusted"}, {("a", "x"): Stroke("#123456", 4, True, "@->")}, [Edge("b", "y", "--")])
    assert [box.position for box in picture.boxes] == [box.position for box in scene(graph).boxes]
    styled, extra, _ = picture.curves
    assert (styled.colour, styled.width, styled.dashed, styled.mark, extra.mark) == ("#123456", 4, True, "@->", "--")
    assert (picture.boxes[0].role, picture.boxes[0].caption) == ("adjusted", "2 variables")


def test_cycles_lone_nodes_and_nothing_can_be_drawn():
    for text, count in (("a -> b -> c -> a -> a", 3), ("a b", 2), ("", 0), ("a <-> b <-> c", 3)):
        assert len(ElementTree.fromstring(svg(read(text))).findall(".//{*}rect")) == count


def test_names_stay_text_in_the_picture_and_the_web_page():
    graph = Graph.of(edges=[Edge(HOSTILE, "y", note=HOSTILE)])
    assert not ElementTree.fromstring(svg(graph)).findall(".//{*}script")
    assert "<script>alert" not in web_page(scene(graph))


def test_columns_added_one_by_one_share_a_row():
    graph = pinned(read("x -> y"))
    for name in "abcd":
        graph = pinned(add_variables(graph, [name]))
    assert len({graph.by_name[name].position[1] for name in "abcd"}) == 1
    assert overlapping(scene(add_variables(graph, ["long name " * (size % 5) + str(size) for size in range(40)]))) == []


def test_an_arrow_squeezes_between_nodes_rather_than_pass_through_one():
    text = "{ black exper married smsa south } -> { educ -> lwage }  { smsa south } -> nearc4 -> educ  educ <-> lwage"
    picture = scene(read(text))
    assert [met for curve in picture.curves if (met := boxes_met(picture, curve))] == []


def test_variables_added_one_by_one_do_not_stand_in_a_line():
    graph = Graph()
    for name in ("age", "x", "y"):
        graph = pinned(add_variables(graph, [name]))
    age, x, y = (node.position for node in graph.nodes)
    assert age[0] < x[0] < y[0] and age[1] == y[1] != x[1]
