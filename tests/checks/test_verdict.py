"""What the verdict claims, and where a failure shows."""

import pytest

from benchmarks.leftover import codes
from core.present.checks.verdict import overall
from core.present.demo.stories import slides_of
from core.present.report.build import build_report
from core.present.report.findings import Findings
from core.present.report.html import report_html
from core.present.summary import summary
from core.study.steps.checks import already_run, checks, standing
from tests.checks.worlds import adjusted, analysis_of, confounded, random

OF_THE_METHOD = ["placebo", "random_cause", "subset", "dummy_outcome"]
WRONG_GRAPH = {"graph": "dag { x -> t  z -> t  z -> y  t -> y }", "question": {"treatment": "t", "outcome": "y"}}


@pytest.mark.parametrize(
    ("options", "status", "label", "words"),
    [
        ({"run": OF_THE_METHOD}, "warn", "Only the method was checked", "a confounded answer would pass"),
        ({"run": ["overlap", "graph", "placebo"]}, "warn", "Partly checked", "switches off “Other ways to the answer”"),
        ({}, "pass", "No problem in what was measured", "None tested the assumptions"),
        ({"negative_outcome": "before"}, "pass", "No problem found", "1 check of the assumptions and 5 checks of"),
    ],
)
def test_the_verdict_says_what_was_tested(options, status, label, words):
    verdict = overall(analysis_of(adjusted(confounded()), **options).get(checks))
    assert (verdict.status, verdict.label) == (status, label)
    assert words in verdict.sentence


def test_switching_off_a_check_that_fails_does_not_turn_the_report_green():
    made = confounded(3000), {**WRONG_GRAPH, "estimate": {"method": "regression"}}
    assert build_report(Findings(analysis_of(made, run=["graph"]))).cover.status == "fail"
    cover = build_report(Findings(analysis_of(made, run=["overlap", "agreement"]))).cover
    assert (cover.status, cover.verdict) == ("warn", "Partly checked")
    assert "switches off “The graph against the data”" in cover.trust


def test_a_failure_outlasts_an_edit_that_does_not_bear_on_it():
    analysis = analysis_of((confounded(3000), {**WRONG_GRAPH, "estimate": {"method": "regression"}}), run=["graph"])
    assert already_run(analysis) == []
    analysis.get(checks)
    edited = analysis.of(analysis.study.changed_in("checks", run=["graph", "placebo"]))
    assert not edited.has(checks) and [it.status for it in already_run(edited)] == ["fail"]


def test_a_refused_choice_of_checks_does_not_withhold_the_answer():
    assert already_run(analysis_of(adjusted(confounded()), run=["no such check"])) == []


def test_no_recommendation_stands_without_the_failed_check():
    frame, study = codes(random())
    analysis = analysis_of((frame, {**study, "segments": {"cost": 0.1}}), run=["placebo"])
    assert [it.name for it in standing(analysis).having("fail")] == ["leftover"]
    findings = Findings(analysis)
    last = slides_of(analysis.study)[-1].view(findings)
    assert last.tone == "fail" and "failed the check “Confounding left over”" in last.sentence
    assert "Confounding left over" in " ".join(summary(analysis, ())["Segments"])
    for text in (report_html(build_report(findings)), " ".join([*summary(analysis, ())["Segments"], *last.details])):
        assert "If the checks had passed, treat everybody" in text and "Treat everybody" not in text


@pytest.mark.parametrize("method", ["auto", "difference"])
def test_a_text_that_gives_no_numbers_is_a_doubt_about_balance(method):
    frame = confounded(90).assign(code=[f"{number:08x}k" for number in random().integers(2**32, size=90)])
    found = analysis_of(adjusted(frame, method, ["code"]), run=["overlap", "balance", "leftover", "sensitivity"]).get(
        checks
    )
    assert "“code” says cannot be measured" in found.having("warn")[0].evidence.sentence
