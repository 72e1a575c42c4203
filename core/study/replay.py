"""A whole study, run in order."""

from importlib import import_module
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from core.base.notice import Notice
from core.base.refusal import Refusal
from core.question.variant import Need
from core.study.analysis import Analysis
from core.study.assumed_graph import graph_of
from core.study.output import Output
from core.study.steps import data, identify
from core.study.study import Study

_OUTPUT_APART = {"segments": "segments_output"}


def areas_of(study: Study) -> list[str]:
    """The modules of `steps` that the study asks for, in the order in which they run."""
    has_data, has_question = study.has_data, study.question is not None
    needing_data = "compare", "checks", "segments", "scorecard", "drivers", "fairness", "discover", "whatif", "explain"
    for section in needing_data:
        if getattr(study, section) not in (None, ()) and not has_data:
            raise Refusal(f"[{section}] needs data, and the study names none.", 'Add a line such as data = "my.csv".')
    for section in ("compare", "checks", "segments", "scorecard", "planned", "hindsight"):
        if getattr(study, section) is not None and not has_question:
            raise Refusal(f"[{section}] needs a question.", "Add [question], with a treatment and an outcome.")
    if not has_data and not has_question and study.plan is None:
        raise Refusal("The study has neither data nor a question.", "Add a data file, a [question], or both.")
    # A search is how a graph comes to be, so with one the question may wait for its graph.
    has_question &= study.discover is None or study.lacks(Need.GRAPH) or graph_of(study) is not None
    asked = {
        # A written model can answer what-if questions without a row being drawn.
        "data": study.data is not None
        or (
            has_data and (has_question or any(it is not None for it in (study.discover, study.drivers, study.fairness)))
        ),
        "identify": has_question,
        "scorecard": study.scorecard is not None,
        "drivers": study.drivers is not None,
        "fairness": study.fairness is not None,
        "plan": study.plan is not None,
        "planned": study.planned is not None,
        "estimate": has_question and has_data,
        "alternatives": has_question and has_data,
        "text_views": has_question and has_data,
        "checks": study.checks is not None or (has_question and has_data),
        "segments": study.segments is not None,
        "hindsight": study.hindsight is not None,
        "discover": study.discover is not None,
        "whatif": bool(study.whatif or study.explain),
    }
    return [area for area, wanted in asked.items() if wanted]


def replay(analysis: Analysis) -> Output:
    # Only the areas in use are imported, which shortens a quick run.
    modules = [_OUTPUT_APART.get(area, area) for area in areas_of(analysis.study)]
    outputs = [import_module(f"core.study.steps.{module}").output(analysis) for module in modules]
    return Output(
        values={key: value for output in outputs for key, value in output.values.items()},
        notices=tuple(dict.fromkeys(notice for output in outputs for notice in output.notices)),
        files={name: content for output in outputs for name, content in output.files.items()},
    )


def input_notices(analysis: Analysis) -> tuple[Notice, ...]:
    """What the data and the graph give cause to say beside any answer that rests on them."""
    return *data.notices(analysis), *identify.output(analysis).notices


def as_object(output: Output) -> dict[str, Any]:
    """The output in plain Python values, with the keys of the command's JSON."""
    warnings = [{"code": notice.code, "text": notice.text} for notice in output.notices]
    return to_jsonable_python(
        {**output.values, "warnings": warnings}, fallback=lambda array: np.asarray(array).tolist()
    )
