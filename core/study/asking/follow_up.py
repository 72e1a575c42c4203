"""Did every row have equally long for a yes/no outcome to happen?"""

from typing import Any

from core.base.unsettled import Reply, Unsettled
from core.data.table import Table
from core.estimate.kinds.average import unequal_follow_up
from core.estimate.sample import Sample
from core.question.hints import is_time_word
from core.question.measures.mean import Mean
from core.question.question import Question
from core.question.variant import Need
from core.study.assumed_graph import graph_of, is_drawn
from core.study.steps.graph_edits import renamed
from core.study.study import Study

_EQUAL = {"question": {"equal_follow_up": True}}
_MOST_OFFERED = 8


def may_need_asking(study: Study) -> bool:
    """A scorecard cannot turn to a duration, so its metrics keep the warning."""
    return study.asked.has(Need.GRAPH, Need.PLAIN_MEAN) and not _is_equal(study.asked) and study.scorecard is None


def _is_equal(question: Question) -> bool | None:
    return Mean.read(question).equal_follow_up


def follow_up_reads(study: Study) -> tuple[object, ...]:
    """A drawing is read only where it must be rewritten, or moving a node would outdate every yes/no answer."""
    return is_drawn(study), study.graph if _is_equal(study.asked) is False else None


def ask_about_follow_up(rows: Sample, data: Table, drawn: bool, graph: str | None) -> None:
    question = rows.question
    if rows.outcome_kind != "binary":
        return
    if _is_equal(question) is False:
        taken = {question.treatment, question.weights, question.cluster}
        names = [name for name, kind in data.kinds.items() if kind == "number" and name not in taken]
        names.sort(key=lambda name: not is_time_word(name))
        raise Unsettled(
            f"The study says that not every row had equally long for “{question.outcome}” to happen.",
            "Which column holds the time until it happened, or until the row was last seen?",
            [
                *(Reply(f"“{name}”", _as_duration(question, graph, name)) for name in names[:_MOST_OFFERED]),
                Reply("None: all had equally long", _EQUAL),
            ],
        )
    if found := unequal_follow_up(rows, data):
        time, seen = found
        keys = {"question": {"equal_follow_up": False}} if drawn else _as_duration(question, None, time)
        raise Unsettled(
            f"{seen} Less time to show it can make a useless treatment look good.",
            f"Did every row have equally long for “{question.outcome}” to happen?",
            [Reply(f"No, “{time}” says how long", keys), Reply("Yes, equally long", _EQUAL)],
        )


def _as_duration(question: Question, graph: str | None, time: str) -> dict[str, Any]:
    """The yes/no outcome becomes the event, and the time takes its place, in the graph too."""
    keys = Mean.read(question).followed_for(time) | question.lists_without(time)
    study = Study(question=question, graph=graph)
    if is_drawn(study) and time not in (graph_of(study) or ()):
        return {"question": keys, "graph": renamed(study, question.outcome, time).graph}
    return {"question": keys}
