import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks.designs import CUTOFF, PANEL, SERIES, cities, long, one_series, rollout, scores
from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.base.work import Work
from core.present.data.columns import overview
from core.present.demo import views
from core.present.demo.stories import slides_of
from core.present.report.build import build_report, report_workbook
from core.present.report.findings import Findings
from core.present.report.html import report_html
from core.question.assignments.designs import OverTime
from core.study.examples import EXAMPLES
from core.study.file import open_study
from core.study.steps.checks import checks, quick_checks
from core.study.steps.data import profile
from core.study.steps.estimate import estimate
from core.study.steps.question_edits import with_assignment
from core.study.study import Study
from tests.support import analyse, run

NAMED = rollout(0).assign(unit=lambda it: it["unit"].map("region {:.0f}".format))
FIRST = NAMED["unit"] == "region 0"


@pytest.mark.parametrize(
    ("frame", "study", "message"),
    [
        (pd.concat([NAMED, NAMED.head(2).assign(on=1)]), {}, "several rows.*region 0.*such as 0, and only some"),
        (NAMED, {"question": {**PANEL, "start": 6, "end": 4}}, "comes before the start"),
        (NAMED.assign(on=NAMED["period"]), {}, "never changes for some units more"),
        (NAMED.assign(on=NAMED["period"]), {"estimate": {"method": "twfe"}}, "leave nothing of “on”"),
        (NAMED.assign(on=NAMED["on"] * NAMED["period"]), {"scorecard": {}}, "is a dose"),
        (NAMED.assign(on=1 * FIRST), {}, "no period before.*region 0"),
        (NAMED.assign(period=NAMED["period"].map(lambda it: "abcdefghijkl"[int(it)])), {}, "order in time"),
        (NAMED, {"estimate": {"method": "synthetic_control"}}, "start together"),
        (NAMED, {"checks": {"run": ["overlap"]}}, "no check for this design"),
        (cities(0, 2, 1, 5), {}, "too few untreated units.*8 periods"),
        (NAMED, {"question": {**PANEL, "time": None}}, "which column holds the time"),
        (scores(0), {"question": {**CUTOFF, "population": "treated"}}, "rows at it"),
        (scores(0), {"question": {"outcome": "y", "running": "score", "cutoff": 5}}, "each side of 5"),
    ],
)
def test_what_cannot_be_answered_is_refused_with_its_cause(frame, study, message):
    with pytest.raises(Refusal, match=message):
        run(frame, **{"question": PANEL, **study})


def test_a_unit_without_a_before_period_is_named_and_left_out():
    found = run(NAMED.assign(on=NAMED["on"].mask(FIRST, 1)), question=PANEL)
    assert found["estimate"]["effect"] == approx(run(NAMED[~FIRST], question=PANEL)["estimate"]["effect"])
    assert any("region 0" in warning["text"] for warning in found["warnings"])


@pytest.mark.parametrize("period", [5, 27])
def test_a_period_that_is_blank_for_all_is_as_if_it_were_not_there(period):
    frame = cities(0)
    blank = run(frame.assign(y=frame["y"].mask(frame["period"] == period)), question=PANEL)["estimate"]
    without = run(frame[frame["period"] != period], question=PANEL)["estimate"]
    assert blank["method"] == "synthetic_forecast" and blank["effect"] == approx(without["effect"])


def test_segments_say_why_they_do_not_apply():
    assert "one effect for a group" in str(run(NAMED, question=PANEL, segments={}))


def test_the_analysts_doubts_travel_with_the_answer():
    found = run(NAMED, question={**PANEL, "spillover": True, "other_changes": True})
    assert {"spillover", "other_changes"} <= {warning["code"] for warning in found["warnings"]}


_MONTHS = pd.date_range("2022-01-01", periods=30, freq="MS")


@pytest.mark.parametrize(
    "labels",
    [
        *(_MONTHS.strftime(form) for form in ("%Y-%m", "%b %Y", "%b-%y", "%d/%m/%Y")),
        [f"{2015 + at // 4} Q{at % 4 + 1}" for at in range(30)],
        [f"week {at + 1}" for at in range(30)],
        [str(1990 + at) for at in range(30)],
        pd.date_range("1999-01-01", periods=30, freq="MS").strftime("%b-%y"),
    ],
    ids=lambda labels: labels[24],
)
def test_a_wide_sheet_with_a_launch_gives_the_answer_of_the_long_one(labels):
    frame = cities(0, units=12, treated=2)
    wide = frame.pivot(index="unit", columns="period", values="y").set_axis(labels, axis=1)
    start = "2024-01-01" if "/" in labels[24] else labels[24]
    prepare = [
        {"step": "wide_to_long", "keep": ["unit"], "value": "y"},
        {
            "step": "launch",
            "name": "on",
            "unit": "unit",
            "units": ["city 0", "city 1"],
            "time": "period",
            "start": start,
        },
    ]
    found = run(wide.rename(index="city {:.0f}".format).reset_index(), prepare=prepare, question=PANEL)
    assert found["estimate"]["effect"] == approx(run(frame, question=PANEL)["estimate"]["effect"])


@pytest.mark.parametrize(
    ("name", "chart"),
    [("castle", "year by year"), ("texas", "What the blend is made of"), ("transfers", "The jump at the cutoff")],
)
def test_an_example_reaches_the_report_and_the_slides(name, chart):
    findings = Findings(open_study(EXAMPLES[name].file, Work()))
    report = build_report(findings)
    assert chart in report_html(report, plotly_url="charts.js")
    assert report_workbook(report).startswith(b"PK")
    assert findings.answer.headline in [slide.view(findings).sentence for slide in slides_of(findings.study)]


@pytest.mark.parametrize("form", ["Q{quarter}{year}", "{year} Q{quarter}", "week {at}"])
def test_a_long_table_may_label_its_periods_and_lack_a_label(form):
    frame = NAMED.assign(period=NAMED["period"].mask(NAMED.index == 0))
    labels = {at: form.format(quarter=at % 4 + 1, year=2010 + at // 4, at=at) for at in range(12)}
    found = run(frame.assign(period=frame["period"].map(labels)), question=PANEL)
    assert found["estimate"]["effect"] == approx(run(frame, question=PANEL)["estimate"]["effect"])


def test_a_repeated_date_is_named():
    frame = NAMED.assign(period=_MONTHS[NAMED["period"].astype(int)])
    found = run(pd.concat([frame, frame.iloc[[1]]]), question=PANEL)
    assert "“region 0” have the same “period”, such as 2022-02-01." in str(found["warnings"])


def test_a_wide_sheet_is_pointed_to_its_step():
    wide = NAMED.pivot(index="unit", columns="period", values="y")
    for names, is_wide in ((_MONTHS[:12].strftime("%b %Y"), True), ([f"x{at}" for at in range(12)], False)):
        said = overview(analyse(wide.set_axis(names, axis=1).reset_index()).get(profile))
        assert ("Periods from columns to rows" in said) == is_wide


def test_the_finest_label_of_a_wide_sheet_is_taken_for_the_unit():
    stack = {"step": "wide_to_long", "keep": ["country", "region", "total"]}
    study = Study.of({"prepare": [stack], "question": {"treatment": "on", "outcome": "value"}})
    kinds = {"country": "category", "region": "category", "total": "number"}
    assert with_assignment(study, OverTime, kinds).asked.unit == "region"


def test_one_series_has_a_quick_check():
    checked = analyse(one_series(0), question=SERIES).get(quick_checks)
    assert len(checked.having("pass", "warn", "fail")) == 1


def test_the_relative_change_rests_on_the_rows_that_were_compared():
    # All units are treated in the end, and those last periods, far higher, have nothing to be compared with.
    outcome = np.random.default_rng(0).normal([10] * 6 + [1000] * 3, 0.01, (24, 9))
    found = Findings(analyse(long(outcome, [3, 6] * 12), question=PANEL)).answer.estimate
    assert found.scales.relative.value == approx(0.2, abs=0.01)


def test_the_advice_at_a_cutoff_keeps_to_the_rows_near_it():
    report = build_report(Findings(analyse(scores(0), question=CUTOFF)))
    assert "is near 0; further away it may differ" in report_html(report, plotly_url="charts.js")


def test_the_slide_of_a_launchs_checks_names_its_rows():
    slide = views.checks(Findings(analyse(cities(0, units=12, treated=2), question=PANEL, checks={})))
    assert "With the false date" in slide.picture.to_json()


@pytest.mark.parametrize("first", ["2024-01", "2024-10"])
@pytest.mark.parametrize("wide", ["oldest first", "newest first", None])
def test_months_need_no_year(first, wide):
    frame, months = (
        cities(0, units=12, treated=2, periods=12),
        pd.date_range(first, periods=12, freq="MS").strftime("%b"),
    )
    start = months[int(frame.query("on == 1")["period"].min())]
    prepare = [{"step": "launch", "name": "on", "unit": "unit", "units": [0, 1], "time": "period", "start": start}]
    sheet = frame.drop(columns="on").assign(period=months[frame["period"].astype(int)])
    if wide:
        sheet = sheet.pivot(index="unit", columns="period", values="y")[
            months[:: -1 if wide == "newest first" else 1]
        ].reset_index()
        prepare.insert(0, {"step": "wide_to_long", "keep": ["unit"], "value": "y"})
    found = run(sheet, prepare=prepare, question=PANEL)
    assert found["estimate"]["effect"] == approx(run(frame, question=PANEL)["estimate"]["effect"])


def test_months_out_of_order_need_their_year():
    sheet = pd.DataFrame([["a", 1, 2, 3], ["b", 4, 5, 7]], columns=["unit", "Feb", "Jan", "Mar"])
    with pytest.raises(Refusal, match="have no year"):
        run(sheet, prepare=[{"step": "wide_to_long", "keep": ["unit"]}])


def test_each_donor_that_is_left_out_is_named_in_the_chart():
    analysis = analyse(cities(0, units=12, treated=2), question=PANEL, checks={"run": ["leave_one_out"]})
    (result,) = analysis.get(checks).results
    assert f"Without “{analysis.get(estimate).details['Donor'][0]}”" in result.evidence.picture.intervals


def test_a_typo_in_a_flag_makes_no_dose():
    frame = rollout(0)
    frame.loc[frame["on"].idxmax(), "on"] = 11
    with pytest.raises(Refusal, match="0 or 1 except in 1 row, such as 11"):
        run(frame, question=PANEL)


def test_metrics_stacked_in_one_column_are_asked_about():
    frame = rollout(0)
    analysis = analyse(pd.concat([frame.assign(metric="sales"), frame.assign(metric="staff", y=1)]), question=PANEL)
    with pytest.raises(Unsettled, match="Which “metric”") as asked:
        analysis.get(estimate)
    every, sales, _ = (analysis.study.replied(reply) for reply in asked.value.replies)
    effect = analyse(frame, question=PANEL).get(estimate).effect
    assert [analysis.of(it).get(estimate).effect for it in (sales, every)] == approx([effect, effect / 2])


def test_a_rollout_without_its_unit_is_asked_for_it():
    with pytest.raises(Unsettled, match="Who or where") as asked:
        run(rollout(0), question={**PANEL, "unit": None})
    assert [reply.keys for reply in asked.value.replies] == [{"question": {"unit": PANEL["unit"]}}]
