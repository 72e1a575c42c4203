"""Tying a drawn graph to the rest of the study: which column each variable is, and which two are asked about."""

from collections.abc import Collection
from functools import partial

from core.graph import edits
from core.study.assumed_graph import canvas_of, ends_of
from core.study.steps.data_edits import without_section_aims
from core.study.steps.graph_edits import edited, renamed, with_valid_choice
from core.study.study import Study


def free_columns(study: Study, name: str, columns: Collection[str]) -> list[str]:
    """The columns that the variable could be, the likeliest first.

    A column may be on the canvas and yet free: the treatment and the outcome always are there, linked or not.
    """
    graph, ends = canvas_of(study), ends_of(study)
    links = ({edge.tail, edge.head} for edge in graph.edges)
    taken = {end for link in links if link != set(ends) for end in link}.union(ends if name in ends else ())
    marks = graph.by_name[name].exposure, graph.by_name[name].outcome
    likely = [end for end, is_marked in zip(ends, marks, strict=False) if is_marked]
    return sorted((column for column in columns if column not in taken), key=lambda column: column not in likely)


def matched_to(study: Study, name: str, column: str) -> Study:
    if column in canvas_of(study):
        study = edited(study, partial(edits.merge, name=name, into=column))
    return renamed(study, name, column)


def unmeasured(study: Study, name: str) -> Study:
    return edited(study, partial(edits.change_variable, name=name, latent=True))


def asking(study: Study, treatment: str, outcome: str) -> Study:
    """Another question of the same graph. The levels that were contrasted belong to the old treatment."""
    study = study if outcome in ends_of(study)[1:] else without_section_aims(study)
    levels = {} if treatment in ends_of(study)[:1] else {"treated": None, "control": None}
    return with_valid_choice(study.changed_in("question", treatment=treatment, outcome=outcome, **levels))
