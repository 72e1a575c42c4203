"""An edit in words, for Undo and Redo."""

from collections.abc import Iterator
from contextlib import suppress

from core.base.refusal import Refusal
from core.base.words import counted, listed, quoted
from core.graph.graph import Edge, Graph
from core.present.data.steps import described
from core.present.labels import label
from core.study.assumed_graph import canvas_of
from core.study.changes import changed_keys, is_graph_edit
from core.study.study import Study

_MOST_PHRASES = 2


def edit_in_words(before: Study, after: Study) -> str:
    """Such as: adding the step “Keep the rows where age > 18”. The first phrases are the edit; the rest followed."""
    keys = changed_keys(before, after)
    phrases = list(_of_steps(before, after))
    if "graph" in keys and is_graph_edit(before, after):
        phrases, keys = ["changing the graph"], []
        # The question's lists may contradict each other, and then there is no graph to compare.
        with suppress(Refusal):
            phrases = list(_of_graph(canvas_of(before), canvas_of(after))) or phrases
    if "data" in keys:
        phrases.append("replacing the file" if before.data else "adding the file")
    if "question" in keys:
        phrases.append("choosing the question" if after.question else "removing the question")
    kinds = [name for name in before.columns | after.columns if before.columns.get(name) != after.columns.get(name)]
    if kinds and not phrases:
        phrases.append(f"changing the kind of {listed(kinds, 3)}")
    return (
        " and ".join(phrases[:_MOST_PHRASES]) or f"changing {listed(dict.fromkeys(map(label, keys)), 3) or 'nothing'}"
    )


def _of_steps(before: Study, after: Study) -> Iterator[str]:
    added = [described(step) for step in after.prepare if step not in before.prepare]
    removed = [described(step) for step in before.prepare if step not in after.prepare]
    # Later steps follow a changed name, so the first is the one that was edited.
    if removed and len(added) == len(removed):
        yield f"changing the step {quoted(removed[0])}"
    elif added or removed:
        for verb, steps in (("adding", added), ("removing", removed)):
            if steps:
                yield f"{verb} the step {quoted(steps[0])}" if len(steps) == 1 else f"{verb} {len(steps)} steps"
    elif before.prepare != after.prepare:
        yield "changing the order of the steps" if len(before.prepare) == len(after.prepare) else "repeating a step"


def _of_graph(before: Graph, after: Graph) -> Iterator[str]:
    old, new = before.folded(), after.folded()
    if old.by_name.keys() != new.by_name.keys():
        for verb, one, other in (("adding", new, old), ("removing", old, new)):
            if names := [name for name in one.by_name if name not in other]:
                yield f"{verb} {listed(names, 3)}"
        return
    was, now = ({edge.key: edge for edge in graph.edges} for graph in (old, new))
    for verb, edges in (
        ("drawing", [edge for key, edge in now.items() if key not in was]),
        ("removing", [edge for key, edge in was.items() if key not in now]),
        ("changing", [edge for key, edge in now.items() if key in was and _said(edge) != _said(was[key])]),
    ):
        if edges:
            yield f"{verb} {_edge(edges[0]) if len(edges) == 1 else counted(len(edges), 'arrow')}"
    pairs = list(zip(old.bare().nodes, new.bare().nodes, strict=True))
    noted = [name for name, node in new.by_name.items() if node.note != old.by_name[name].note]
    if names := noted + [one.name for one, other in pairs if one != other]:
        yield f"changing {listed(names, 3)}"
    elif list(map(_said, old.edges)) == list(map(_said, new.edges)):
        yield "rearranging the graph"


def _said(edge: Edge) -> tuple[object, ...]:
    return edge.key, edge.doubtful, edge.note


def _edge(edge: Edge) -> str:
    ends = quoted(edge.tail), quoted(edge.head)
    if edge.mark == "->":
        return "the arrow from {} to {}".format(*ends)
    return ("the link between {} and {}" if edge.undecided else "the hidden cause of {} and {}").format(*ends)
