import numpy as np
import pandas as pd
import pytest
from scipy import stats

from core.data.options import Rename
from core.present.report.build import build_report, report_workbook
from core.present.report.findings import Findings
from core.present.report.html import report_html
from core.present.scorecard.words import reading
from core.present.summary import summary
from core.study.steps.data import profile
from core.study.steps.scorecard import scorecard
from core.study.steps.scorecard_edits import with_columns, with_experiment
from core.study.steps.step_edits import with_step
from tests.scorecard.worlds import QUESTION, cell, experiment, scored
from tests.support import analyse, run

UNEVEN = {"old": 80, "blue": 10, "green": 10}


def leaking():
    frame = experiment(12_000)
    return frame[(frame.arm != "blue") | (frame.spend > 16)]


def test_the_split_is_tested_against_the_intended_one():
    frame = experiment(shares=[0.8, 0.1, 0.1])
    declared = scored(frame, split=UNEVEN)["scorecard"]
    counts = frame.arm.value_counts()[list(UNEVEN)]
    assert declared["valid"]
    assert declared["split"]["p_value"] == pytest.approx(stats.chisquare(counts, [4800, 600, 600]).pvalue)
    assert not scored(frame)["scorecard"]["valid"]


def test_an_unknown_split_gives_verdicts_and_says_that_it_was_not_tested():
    card = scored(experiment(shares=[0.8, 0.1, 0.1]), split_unknown=True)["scorecard"]
    assert card["valid"] and card["split"]["status"] == "warn" and "p_value" not in card["split"]
    assert not scored(experiment(), split=UNEVEN, split_unknown=True)["scorecard"]["valid"]


def test_a_mismatch_dominates_the_card_the_checks_and_the_report():
    study = {"question": QUESTION, "scorecard": {"metrics": [{"column": "wait"}]}, "checks": {"run": ["overlap"]}}
    output = run(leaking(), **study)
    assert {it["verdict"] for line in output["scorecard"]["metrics"] for it in line["arms"].values()} == {"void"}
    assert output["checks"]["split"]["status"] == "fail"
    assert "split" in [warning["code"] for warning in output["warnings"]]
    cover = build_report(Findings(analyse(leaking(), **study, report={"omit": ["scorecard", "checks"]}))).cover
    assert cover.status == "fail" and cover.answer.startswith("“blue” has") and cover.action.startswith("Do not act")


def test_a_later_column_passed_off_as_an_earlier_value_voids_the_card():
    honest, mistaken = (scored(experiment(), {"baseline": [name]}) for name in ("spend before", "wait"))
    assert cell(honest)["verdict"] == "win" and cell(mistaken)["verdict"] == "void"
    assert any(it["code"] == "earlier_values" and "“wait”" in it["text"] for it in mistaken["warnings"])


def test_the_other_metrics_may_differ_between_arms_without_failing_balance():
    checked = run(
        experiment(), question=QUESTION, scorecard={"metrics": [{"column": "wait"}]}, checks={"run": ["balance"]}
    )
    assert checked["checks"]["balance"]["status"] == "pass"


def test_users_seen_in_two_arms_are_reported():
    frame = pd.concat([experiment(900).assign(user=range(900))] * 2, ignore_index=True)
    frame.loc[:19, "arm"] = frame.arm[:20].map({"old": "blue", "blue": "green", "green": "old"})
    split = next(it for it in scored(frame, {"cluster": "user"})["warnings"] if it["code"] == "split")
    assert split["text"].startswith("20 of the 900 values of “user” appear in more than one arm.")


def test_pure_noise_seldom_claims_a_win():
    names, wins = [f"m{at}" for at in range(6)], 0
    for seed in range(60):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(5, 1, (300, 7)), columns=["spend", *names])
        frame["arm"] = np.tile(["old", "blue", "green"], 100)
        card = analyse(frame, question=QUESTION, scorecard={"metrics": [{"column": it} for it in names]}).get(scorecard)
        wins += any(it.verdict == "win" for line in card.lines for it in line.cells)
    # Uncorrected, 14 comparisons would give about 17.
    assert wins <= 6


@pytest.mark.parametrize(
    ("options", "label"),
    [
        ({}, "It made a difference"),
        ({"better": "higher"}, "It worked"),
        ({"better": "higher", "metrics": [{"column": "wait"}]}, "It worked, and more changed"),
        ({"better": "higher", "metrics": [{"column": "wait", "better": "higher"}]}, "It worked, at a cost"),
        ({"better": "lower"}, "It made things worse"),
    ],
)
def test_the_verdict_in_words(options, label):
    analysis = analyse(experiment(arms=("old", "blue")), question=QUESTION, scorecard=options)
    read = reading(analysis.study, analysis.get(scorecard))
    assert read.label == label and read.headline.startswith("“blue” raised “spend” by")


def test_an_open_result_says_how_many_rows_in_the_summary_and_the_report():
    frame = experiment(60, 3).replace({"green": "<b>green</b>"})
    analysis = analyse(frame, question=QUESTION, scorecard={"metrics": [{"column": "wait"}]})
    said = summary(analysis, ())["Scorecard"]
    assert said[0].startswith("Not settled yet.") and "more rows on top of these 60" in said[1]
    report = build_report(Findings(analysis))
    assert "Collect about" in report.cover.action and report_workbook(report)
    assert "<b>green" not in report_html(report, plotly_url="charts.js")


def test_the_pages_edits_guess_earlier_values_and_never_keep_one_that_became_a_metric():
    frame = experiment(300).assign(arm=lambda rows: rows.arm.map({"old": 0, "blue": 1, "green": 2}))
    analysis = analyse(frame.rename(columns={"wait": "load_time"}), scorecard={})
    columns = analysis.get(profile)
    study = with_columns(with_experiment(analysis.study, columns, "arm", "spend"), columns, ["load_time"])
    assert study.question.baseline == ("spend before",) and study.scorecard.metrics[0].better is None
    assert study.question.control is None
    study = study.changed_in("question", control=0, treated=1)
    assert [it.arm for it in analysis.of(study).get(scorecard).primary.cells] == ["arm = 1", "arm = 2"]
    assert with_columns(study, columns, ["spend before"]).question.baseline == ()
    swapped = with_experiment(study, columns, "arm", "load_time")
    assert swapped.scorecard.metrics[0].baseline == ("spend before",)


def test_segments_treat_nobody_when_the_arm_raises_a_metric_that_should_fall():
    question = {**QUESTION, "baseline": ["spend before"]}
    frame = experiment(400, arms=("old", "blue"))
    for better, share in (("higher", 1), ("lower", 0)):
        output = run(frame, question=question, scorecard={"better": better}, segments={"learner": "auto"})
        assert output["segments"]["policy"]["share"] == pytest.approx(share, abs=0.05)


def test_a_renamed_column_keeps_its_place_on_the_card():
    metrics = [{"column": "clicks", "denominator": "visits", "baseline": ["spend before"]}]
    study = analyse(experiment(50), question=QUESTION, scorecard={"metrics": metrics}).study
    for old in ("clicks", "visits", "spend before"):
        study = with_step(study, Rename(step="rename", column=old, to=old.upper()), [old])
    (metric,) = study.scorecard.metrics
    assert (metric.name, metric.baseline) == ("CLICKS / VISITS", ("SPEND BEFORE",))
