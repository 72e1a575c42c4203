import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulation import analyse
from core.base.refusal import Refusal
from core.base.words import plural, with_article
from core.base.work import Work
from core.estimate.inference import Interval
from core.present.estimate.headline import with_headline
from core.present.forest import Row, forest
from core.present.report.build import build_report
from core.present.report.findings import Findings
from core.present.report.html import report_html
from core.present.units import Scale
from core.present.vocabulary import Vocabulary, vocabulary_of
from core.present.whatif.summary import scenarios
from core.study.file import open_study
from core.study.steps.data_edits import following
from core.study.steps.estimate import estimate
from core.study.study import Study

QUESTION = {"treatment": "t", "outcome": "y", "confounders": []}
WORDS = {"row": "account", "labels": {"t": "a call", "y": "spend"}}


def trial(effect=5.0):
    rng = np.random.default_rng(0)
    t = np.arange(400) % 2
    return pd.DataFrame(
        {
            "t": t,
            "y": 50 + effect * t + rng.normal(size=400),
            "seat": np.tile(["front row", "back", "back", "front row"], 100),
        }
    )


def headline(analysis):
    return vocabulary_of(analysis).said(Findings(analysis).answer.headline)


def test_the_first_page_is_in_the_analysts_words_and_the_appendix_in_the_columns():
    analysis = analyse(trial(), question=QUESTION, wording=WORDS, outcome_unit="$")
    report = build_report(Findings(analysis))
    assert (
        report.cover.answer == f"A call raises an account’s spend by ${analysis.get(estimate).effect:.2f}, on average."
    )
    assert "for each account treated" in report.cover.action
    assert report.cover.picture.figure.layout.xaxis.title.text == "Change in spend ($)"
    assert "A is “t”" in report.sections[-1].blocks[0].frame["Value"][1]
    bare = analysis.of(analysis.study.changed(wording={}))
    assert bare.fingerprint(estimate) == analysis.fingerprint(estimate)


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("A row of 30 more rows. Rows differ.", "An account of 30 more accounts. Accounts differ."),
        ("Row 5 has a narrow, row-level “row”.", "Row 5 has a narrow, row-level “row”."),
        ("“seat” is front row in 3 rows", "“seat” is front row in 3 accounts"),
        ("where “sex” is 1 and “age” is over 1,000.5", "where “sex” is a woman and age is over 1,000.5 years"),
        ("“sex” is 10 or “sex” is 1.5", "“sex” is 10 or “sex” is 1.5"),
        ("It fell. “age” is blank", "It fell. Age is blank"),
        ("one more unit of “y” a period", "one more unit of spend a period"),
    ],
)
def test_only_our_own_words_are_replaced(written, said):
    own = {"labels": {"age": "age", "y": "spend"}, "units": {"age": "years"}, "levels": {"sex": {"1": "a woman"}}}
    analysis = analyse(trial(), question=QUESTION, wording={"row": "account", "unit": "store", **own})
    assert vocabulary_of(analysis).said(written) == said


def test_a_label_stays_text():
    hostile = "<img src=x> %{y} \\1 </script>"
    words = Vocabulary(Study.of({"wording": {"labels": {"a<b": hostile}}}))
    chart = words.on(forest([Row("a<b", Interval.around(1, 1))], Scale(), "Change in “a<b”"))
    assert all(
        "&lt;img" in it and "%{" not in it for it in (chart.layout.xaxis.title.text, *chart.layout.yaxis.ticktext)
    )
    analysis = analyse(trial(), question=QUESTION, wording={"row": hostile, "labels": {"y": hostile}})
    assert "<img src=x" not in report_html(build_report(Findings(analysis)), plotly_url="x")


@pytest.mark.parametrize(("ending", "write"), [("dta", pyreadstat.write_dta), ("sav", pyreadstat.write_sav)])
def test_a_statistical_files_labels_are_used_unless_the_analyst_has_others(tmp_path, ending, write):
    write(trial(), str(tmp_path / f"a.{ending}"), column_labels=["Got a call", "Spend in May", "Got a call"])
    study = f'data = "a.{ending}"\n[question]\ntreatment = "t"\noutcome = "y"\nconfounders = []\n'
    (file := tmp_path / "a.toml").write_text(study)
    analysis = open_study(file, Work())
    assert headline(analysis).startswith("Having “t” raises “Spend in May” by")
    assert "raises spend by" in headline(analysis.of(analysis.study.changed(wording={"labels": {"y": "spend"}})))


def test_a_headline_keeps_its_figures_live_and_is_set_aside_when_the_answer_turns():
    analysis = analyse(trial(), question=QUESTION, wording=WORDS)
    answer = Findings(analysis).answer
    study = with_headline(analysis.study, answer, f"Front rows gain {answer.scale.size(answer.estimate.interval)}!")
    assert study.wording.headline == "Front rows gain {effect}!"
    doubled, turned, gone = (analyse(trial(it), question=QUESTION, wording=study.wording) for it in (10, -5, 0))
    assert headline(doubled) == f"Front rows gain {doubled.get(estimate).effect:.2f}!"
    assert headline(turned).startswith("A call lowers") and headline(gone).startswith("No clear effect")
    renamed = following(study, "y", "paid").wording
    assert renamed.labels["paid"] == "spend" and renamed.headline_for[1] == "paid"
    with pytest.raises(Refusal, match="Its figures can be"):
        study.changed_in("wording", headline="It gains {efect}")


def test_an_unclear_experiment_is_not_told_to_run_one():
    assert "experiment" not in build_report(Findings(analyse(trial(0), question=QUESTION))).cover.action


def test_nouns():
    assert [*map(plural, ["company", "day", "branch", "sales person", "woman", "human"])] == [
        *("companies", "days", "branches", "sales people", "women", "humans")
    ]
    assert [*map(with_article, ["user", "order", "hour"])] == ["a user", "an order", "an hour"]


def test_figures_add_up():
    assert Scale().value(Interval.around(236, 380), signed=True) == "+240"
    assert Scale().tabled.value(Interval.around(236, 380)) == "236"
    assert Scale().in_full(Interval.around(0.0614, 0.3)) == "+0.061 (−0.53 to 0.65)"


@given(st.floats(1e-6, 1e9), st.floats(1e-4, 25), st.sampled_from([(Scale(), 0.05), (Scale().tabled, 0.005)]))
def test_an_estimate_is_never_rounded_past_its_digits(value, noise, case):
    scale, most = case
    shown = scale.value(Interval.around(value, value * noise))
    assert float(shown.replace(",", "")) == pytest.approx(value, rel=most * 1.001)


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("Adds $5.1, or 5.07.", "Adds {effect}, or {effect}."),
        ("Adds $5 in 5 days, not $6.", "Adds {effect} in 5 days, not $6."),
    ],
)
def test_a_rounded_figure_in_a_headline_stays_live(typed, kept):
    frame = trial()
    frame["y"] += frame["t"] * (5.071 - np.diff(frame.groupby("t")["y"].mean())[0])
    analysis = analyse(frame, question=QUESTION, outcome_unit="$")
    assert with_headline(analysis.study, Findings(analysis).answer, typed).wording.headline == kept


def test_the_treatments_levels_do_not_rename_those_of_another_column():
    levels = {"t": {"yes": "a call"}, "plan": {"1": "Gold"}}
    said = Vocabulary(Study.of({"question": QUESTION, "wording": {"levels": levels}})).said
    assert (
        said("If “club” were “yes”, and “plan” were 1, with “yes”.")
        == "If “club” were “yes”, and “plan” were Gold, with a call."
    )


def test_a_difference_of_percentages_is_in_points():
    answer = Findings(analyse(trial(), question=QUESTION, outcome_unit="%")).answer
    assert "percentage points" in answer.headline and "%" not in answer.headline


@pytest.mark.parametrize(
    ("keys", "shown"), [({}, "With a call, the average of spend would be $55"), ({"logged": True}, "log units instead")]
)
def test_a_scenario_is_in_the_analysts_words_and_the_columns_own_unit(keys, shown):
    question, whatif = {**QUESTION, **keys, "logarithm": "ln" if keys else None}, [{"target": "y", "do": {"t": 1}}]
    analysis = analyse(trial(), question=question, outcome_unit="$", wording=WORDS, whatif=whatif)
    assert shown in vocabulary_of(analysis).said(scenarios(analysis)[0].headline)
