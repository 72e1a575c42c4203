"""Words among an outcome's numbers are asked about, since their rows are seldom a random part."""

import numpy as np
import pandas as pd
import pytest

from core.base.unsettled import Unsettled
from core.study.analysis import Analysis
from core.study.file import FilesBeside, study_of
from core.study.steps.estimate import estimate
from tests.support import analyse

ROWS = 2000
STUDY = {"question": {"treatment": "t", "outcome": "y", "confounders": []}, "estimate": {"method": "difference"}}


def waits():
    t = np.arange(ROWS) % 2
    return pd.DataFrame({"t": t, "y": (np.random.default_rng(0).exponential(200, ROWS) * (1 + t)).round(1)})


def written(frame, word, rows):
    return frame.assign(y=frame.y.astype(str).mask(rows, word))


def gap(frame):
    return frame.groupby("t").y.mean().diff()[1]


def effect_after(analysis, *labels):
    for label in labels:
        with pytest.raises(Unsettled) as raised:
            analysis.get(estimate)
        (reply,) = [reply for reply in raised.value.replies if reply.label.startswith(label)]
        analysis = analysis.of(analysis.study.replied(reply))
    return analysis.get(estimate).effect


@pytest.mark.parametrize("word", [">600", "> 600", "≥600", "600+", "over 600", "600 or more"])
def test_a_limit_read_as_its_number_gives_the_effect_on_the_capped_outcome(word):
    frame = waits()
    found = effect_after(analyse(written(frame, word, frame.y > 600), **STUDY), "A value past")
    assert found == pytest.approx(gap(frame.assign(y=frame.y.clip(upper=600))))


def test_each_reply_gives_its_own_reading_of_a_word():
    frame = waits()
    analysis, measured = analyse(written(frame, "timeout", frame.y > 600), **STUDY), frame.y.where(frame.y <= 600)
    for label, filled in [("More than", measured.max()), ("Nothing", 0), ("Not known", np.nan)]:
        assert effect_after(analysis, label) == pytest.approx(gap(frame.assign(y=measured.fillna(filled))))


def test_limits_and_then_a_word_are_asked_about_behind_a_formula_and_a_new_name():
    frame = waits()
    table = written(written(frame, "<10", frame.y < 10), "timeout", frame.y > 600).rename(columns={"y": "wait"})
    steps = [{"step": "derive", "name": "y", "formula": "wait / 60"}, {"step": "rename", "column": "wait", "to": "w"}]
    capped = frame.y.clip(10, frame.y[frame.y <= 600].max())
    found = effect_after(analyse(table, prepare=steps, **STUDY), "A value past", "More than")
    assert found == pytest.approx(gap(frame.assign(y=capped / 60)))


def test_the_reply_about_a_joined_outcome_goes_to_its_own_file(tmp_path):
    frame = waits().assign(id=np.arange(ROWS))
    written(frame, ">600", frame.y > 600)[["id", "y"]].to_csv(tmp_path / "waits.csv", index=False)
    frame[["id", "t"]].to_csv(tmp_path / "people.csv", index=False)
    study = study_of({"data": "people.csv", "prepare": [{"step": "join", "file": "waits.csv", "key": "id"}], **STUDY})
    found = effect_after(Analysis(study, FilesBeside(tmp_path)), "A value past")
    assert found == pytest.approx(gap(frame.assign(y=frame.y.clip(upper=600))))


@pytest.mark.parametrize(("word", "every"), [("unknown", 10), ("Not recorded", 10), ("oops", 500), (">600", 500)])
def test_a_slip_or_a_word_for_not_known_is_a_gap_unasked(word, every):
    frame = waits()
    rows = frame.index % every == 0
    assert effect_after(analyse(written(frame, word, rows), **STUDY)) == pytest.approx(gap(frame[~rows]))
