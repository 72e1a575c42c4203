from dataclasses import replace

import pytest

from core.base.refusal import Refusal
from core.base.work import Work
from core.checks.methods.table import chosen
from core.checks.options import ChecksOptions
from core.present.checks.summary import summary
from core.present.checks.verdict import overall
from core.study.steps.checks import checks, quick_checks
from tests.checks.worlds import adjusted, analysis_of, confounded
from tests.support import run


def test_the_output_has_a_status_and_a_text_for_each_check_asked_for():
    frame, study = adjusted(confounded())
    found = run(frame, **study, checks={"run": ["subset", "graph"]})["checks"]
    assert {name: check["status"] for name, check in found.items()} == {
        "graph": "skipped",
        "subset": "pass",
        "leftover": "pass",
    }
    assert "no claim" in found["graph"]["text"]
    assert found["subset"]["refits"] == 100


def test_dowhy_waits_to_be_asked():
    def names(**options):
        return [check.name for check in chosen(ChecksOptions(**options))]

    assert "dowhy" not in names()
    assert names(dowhy=True) == [*names(), "dowhy"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"run": ["plasebo"]}, "Did you mean “placebo”"),
        ({"negative_outcome": "befor"}, "Did you mean “before”"),
        ({"negative_outcome": "y"}, "part of the question"),
        ({"benchmark": "age"}, "no column “age”"),
    ],
)
def test_a_mistaken_option_is_refused_by_name(options, words):
    with pytest.raises(Refusal, match=words):
        analysis_of(adjusted(confounded(200)), **options).get(checks)


def test_naming_a_yardstick_repeats_one_check_only():
    analysis = analysis_of(adjusted(confounded(300)))
    before = analysis.get(checks).results
    after = analysis.of(analysis.study.changed_in("checks", benchmark="z")).get(checks).results
    assert [new.name for old, new in zip(before, after, strict=True) if new is not old] == ["sensitivity"]


def test_results_are_shared_as_they_finish():
    shared = []
    analysis = analysis_of(adjusted(confounded(300)), run=["overlap", "placebo"])
    replace(analysis, work=Work(on_partial=shared.append)).get(checks)
    assert [(len(part.results), part.waiting) for part in shared] == [
        (0, ("Comparable rows", "Placebo")),
        (1, ("Placebo",)),
    ]


def test_the_quick_checks_run_whatever_the_study_asks_for():
    found = analysis_of(adjusted(confounded()), run=[]).get(quick_checks)
    assert [result.name for result in found.having("pass")] == ["overlap", "balance", "leftover"]


def test_a_question_without_an_answer_still_has_its_graph_checked():
    found = run(
        confounded(), graph="dag { t -> y  t <-> y  x -> y }", question={"treatment": "t", "outcome": "y"}, checks={}
    )
    assert "estimate" not in found
    assert {name: check["status"] for name, check in found["checks"].items()} == {"graph": "fail"}


def test_the_verdict_is_the_worst_finding_and_names_what_no_data_can_test():
    analysis = analysis_of(adjusted(confounded(), "difference"), run=["overlap", "balance"])
    verdict = overall(analysis.get(checks))
    assert (verdict.status, verdict.headline[:20]) == ("fail", "1 of 2 checks failed")
    assert "differ by" in verdict.sentence
    assert verdict.details == (
        "Failed: groups alike. Passed, on the measured columns: comparable rows. "
        "Switched off: the graph against the data, other ways to the answer.",
        "No data can show that nothing unmeasured drives both “t” and “y”.",
    )
    assert summary(analysis)[1].startswith("[fail] Groups alike")


def test_running_nothing_is_no_pass():
    assert overall(analysis_of(adjusted(confounded(200)), run=["instrument"]).get(checks)).label == "Not checked"
