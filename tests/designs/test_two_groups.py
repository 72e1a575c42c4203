"""A treatment column that marks a group in every period, with a start."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from benchmarks.designs import GROUPS, PANEL, cities, two_groups
from core.base.refusal import Refusal
from core.present.report.build import build_report
from core.present.report.findings import Findings
from core.present.report.html import report_html
from core.study.steps.designs import possible_starts
from tests.support import analyse, run


def effect(frame, **question):
    return run(frame, question={**GROUPS, **question})["estimate"]


@pytest.mark.parametrize("columns", [[], ["size"]])
@pytest.mark.parametrize("cluster", [None, "street"])
def test_two_periods_give_the_textbook_regression(columns, cluster):
    frame = two_groups(0, periods=(2021, 2022))
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": frame[cluster]}} if cluster else {"cov_type": "HC2"}
    fit = smf.ols(" + ".join(["y ~ near * year", *columns]), frame.assign(year=frame["year"] - 2021)).fit(**errors)
    found = effect(frame, confounders=columns, cluster=cluster)
    assert found["method"] == "two_groups"
    assert found["effect"] == approx(fit.params["near:year"])
    assert found["se"] == approx(fit.bse["near:year"], rel=0.01)


def test_many_periods_find_the_truth_and_a_drift_is_noticed():
    frame = two_groups(2, rows=6000)
    sound = run(frame, question={**GROUPS, "confounders": ["size"]}, checks={})
    assert sound["estimate"]["low"] < 2 < sound["estimate"]["high"] < 2.6
    drifting = run(frame.assign(y=frame["y"] + frame["near"] * (frame["year"] - 2019)), question=GROUPS, checks={})
    for name in ("pre_trend", "placebo"):
        statuses = [each["checks"][name]["status"] for each in (sound, drifting)]
        assert statuses == ["pass", "fail"]


@pytest.mark.parametrize(
    ("early", "late"),
    [("Before", "After"), ("Q42021", "Q12022"), ("2021-03-01", "2022-03-01"), (202112, 202201), (0, 1)],
)
def test_every_start_on_offer_works_however_the_periods_are_written(early, late):
    frame = two_groups(0, periods=(2021, 2022))
    written = frame.assign(year=np.where(frame["year"] == 2022, late, early))
    (start,) = analyse(written, question=GROUPS).get(possible_starts)
    assert effect(written, start=start)["effect"] == approx(effect(frame)["effect"])


def test_with_units_the_start_switches_the_group_on():
    frame = cities(0, 30, 12, 5)
    marked = frame.assign(on=frame.groupby("unit")["on"].transform("max"))
    switched = run(marked, question={**PANEL, "start": int(frame["period"][frame["on"] == 1].min())})
    assert switched["estimate"]["effect"] == approx(run(frame, question=PANEL)["estimate"]["effect"])


def test_a_period_with_one_group_is_counted_and_left_out():
    frame = two_groups(0)
    lone = frame[frame["near"] == 1].head(5).assign(year=2030, y=1e6)
    found = effect(pd.concat([frame, lone]))
    assert (found["effect"], [*found["left_out"].values()]) == (approx(effect(frame)["effect"]), [5])


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"start": None}, "Several rows"),
        ({"start": 2019}, "No row has a “year” before 2019"),
        ({"start": 2040}, "at or after 2040"),
        ({"treatment": "on"}, "before the start has rows with both"),
    ],
)
def test_what_cannot_be_compared_is_refused(question, message):
    frame = two_groups(0)
    with pytest.raises(Refusal, match=message):
        effect(frame.assign(on=frame["near"] * (frame["year"] >= 2022)), **question)


def test_the_report_names_the_group_and_the_assumption():
    analysis = analyse(two_groups(0), question=GROUPS, checks={})
    text = report_html(build_report(Findings(analysis)), plotly_url="charts.js")
    assert "among those who got it, from “year” 2022 on" in text and "in step with the other" in text
