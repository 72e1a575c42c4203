"""What holds for every check in the table."""

import pickle
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from benchmarks import follow_up_worlds, outcome_worlds
from benchmarks.checks import BROKEN, SOUND, drawn, instrumented, shop
from core.base.work import Work
from core.checks.methods.table import CHECKS
from core.present.checks.cards import figure
from core.present.units import Scale
from core.study.steps.checks import checks
from core.study.steps.data import table
from tests.checks.worlds import adjusted, analysis_of, confounded, evidence, random

WORLDS = outcome_worlds.WORLDS | follow_up_worlds.WORLDS


def with_gaps():
    frame = shop(random(), 600)
    return drawn(frame.assign(age=frame.age.mask(frame.index % 7 == 0), y=frame.y.mask(frame.index % 11 == 0)), "ipw")


def three_arms():
    frame = confounded(400)
    arms = np.where(frame.index % 3 == 0, "other", frame.t.map({0: "old", 1: "new"}))
    return adjusted(frame.assign(t=arms), treated="new", control="old")


def doubting():
    frame, study = drawn(shop(random(), 600), "regression")
    return frame, {**study, "graph": study["graph"].replace("age -> member", "age -> member [doubtful]")}


def of_kind(name, rows):
    return WORLDS[name].frame(3, rows), {"question": WORLDS[name].question, "checks": {}}


STUDIES = {
    "the default": lambda: drawn(shop(random(), 500, curved=True)),
    "a dose and a yes/no outcome": lambda: drawn(shop(random(), 500, dose=True, binary=True), "regression"),
    "gaps": with_gaps,
    "three arms": three_arms,
    "a doubtful arrow": doubting,
    "no noise at all": lambda: adjusted(confounded(300).eval("y = 2 * t + x")),
    **{name: lambda name=name: SOUND[name](random()) for name in ("stores randomised", "front door")},
    "a ratio": lambda: of_kind("ratio, confounded", 600),
    "a duration": lambda: of_kind("duration, confounded, competing event", 600),
    "a late start and late entry": lambda: of_kind("late start, late entry, competing event", 500),
    "a price": lambda: of_kind("price, 60 products", 900),
    "two instruments": lambda: instrumented(random(), rows=400),
}


@cache
def examined(name):
    analysis = analysis_of(STUDIES[name]())
    before = analysis.get(table).frame.copy()
    results = analysis.get(checks)
    pd.testing.assert_frame_equal(analysis.get(table).frame, before)
    return analysis.study, pickle.loads(pickle.dumps(results))


@pytest.mark.parametrize("name", STUDIES)
def test_a_sound_study_fails_nothing_and_every_card_is_whole(name):
    study, found = examined(name)
    assert [result.evidence.text for result in found.having("fail")] == []
    assert {result.name for result in found.results} == {check.name for check in CHECKS} - {"dowhy"}
    for result in found.results:
        assert result.evidence.text.endswith(".") and result.detects and result.misses
        assert not re.search(r"\b(nan|inf|prove[sdn]?|confirm\w*)\b|could not be run", result.evidence.text)
        assert (figure(result, study, Scale()) is None) == (result.status == "skipped")


def test_every_check_applies_somewhere():
    ran = {result.name for name in STUDIES for result in examined(name)[1].having("pass", "warn")}
    assert ran == {check.name for check in CHECKS} - {"dowhy"}


@pytest.mark.parametrize("name", ["gaps", "stores randomised"])
def test_threads_change_no_figure(name):
    again = replace(analysis_of(STUDIES[name]()), work=Work(threads=3)).get(checks)
    assert [result.evidence.figures for result in again.results] == [
        result.evidence.figures for result in examined(name)[1].results
    ]


def test_units_change_no_verdict():
    frame, study = doubting()
    scaled = analysis_of((frame.assign(y=frame.y * 1e4 + 1e7, income=frame.income / 1e3), study)).get(checks)
    plain = examined("a doubtful arrow")[1]
    assert [result.status for result in scaled.results] == [result.status for result in plain.results]


@pytest.mark.parametrize(("check", "fault"), BROKEN)
def test_a_broken_study_fails_the_check_that_should_see_it(check, fault):
    assert evidence(BROKEN[check, fault](random()), check).status == "fail"
