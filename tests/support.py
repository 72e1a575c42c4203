"""Runs a study on a frame as the command would, and reads its results."""

import pandas as pd

from benchmarks.simulation import analyse
from core.study.replay import as_object, replay


def run(frame=None, **study):
    return as_object(replay(analyse(frame, **study)))


def codes(found):
    """Of the warnings in the command's output, or of a result's notices."""
    return [it["code"] for it in found["warnings"]] if isinstance(found, dict) else [it.code for it in found.notices]


def t_on_y(frame, method="auto", columns=(), **question):
    """An analysis of the effect of “t” on “y”, adjusted for “x” unless the question says otherwise."""
    question = {"treatment": "t", "outcome": "y", "confounders": ["x"], **question}
    return analyse(frame, question=question, estimate={"method": method}, columns=dict(columns))


def said(table):
    return " ".join(remark.text for remark in table.remarks)


def values(table, name="x"):
    return [None if pd.isna(value) else value for value in table.use([name])[name]]
