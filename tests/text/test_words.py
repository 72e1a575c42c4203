import sys

import numpy as np
import pandas as pd
import pytest

from benchmarks.reviews import EFFECT, confounded, reviews
from core.base.refusal import Refusal
from core.present.report.build import build_report
from core.present.report.findings import Findings
from core.present.report.html import report_html
from core.present.summary import summary
from core.study.steps.data import table
from core.study.steps.step_edits import with_step
from core.study.study import Study
from core.text.words import mentions, without, words_of
from tests.support import analyse, run

ASKED = {"treatment": "voucher", "outcome": "spend", "confounders": ["review", "visits"]}
MENTION = {"step": "mentions", "name": "polite", "column": "review", "words": ["please", "thank*"]}
POLITE = {"treatment": "polite", "outcome": "spend", "confounders": ["review"]}


def vouchers(rows=1500, seed=0):
    written = reviews(rows, seed)
    return confounded(written["review"], written["upset"], seed)


def politeness(endings=(" Please!", " Thanks.", ", thank"), rows=2000):
    """Being polite adds 1. Upset writers are less often polite, and spend 2 less."""
    rng, written = np.random.default_rng(1), reviews(rows, 1)
    polite = rng.random(rows) < 0.7 - 0.4 * written["upset"]
    review = written["review"] + np.where(polite, rng.choice(endings, rows), "")
    return pd.DataFrame({"review": review, "spend": polite - 2 * written["upset"] + rng.normal(size=rows)})


@pytest.mark.parametrize(
    ("text", "phrase", "found"),
    [
        ("A REFUND, now", "refund", 1),
        ("It was refunded", "refund", 0),
        ("It was refunded", "refund*", 1),
        ("nonrefundable", "refund*", 0),
        ("my money\n back!", "Money back", 1),
        ("I can’t go", "can't", 1),
        ("axb", "a.b", 0),
        ("我要退款谢谢", "退款", 1),
        ("Très déçu", "DÉÇU", 1),
    ],
)
def test_mentions_are_whole_words_in_any_case(text, phrase, found):
    assert mentions(pd.Series([text]), [phrase]).tolist() == [found]


def test_vowel_signs_stay_in_their_word():
    assert words_of("बहुत अच्छा।") == ["बहुत", "अच्छा"]


def test_a_phrase_is_taken_out_without_a_trace():
    texts = pd.Series(["Fix it, please!", "Fix it.", "Thank you. Fix it", None], dtype="str")
    assert without(texts, ["thank", "please", "thank you"]).fillna("gap").tolist() == [*["fix it"] * 3, "gap"]


def test_columns_are_made_from_a_text_and_gaps_stay_gaps():
    frame = pd.DataFrame({"review": ["Thanks a lot", None, "no", "Please, please"], "x": range(4)})
    length = {"step": "length", "name": "size", "column": "review"}
    made = analyse(frame, prepare=[MENTION, length]).get(table)
    assert made.frame["polite"].dropna().to_dict() == {0: "yes", 2: "no", 3: "yes"}
    assert made.frame["size"].dropna().to_dict() == {0: 3, 2: 1, 3: 2}
    with pytest.raises(Refusal, match="“x” holds numbers"):
        analyse(frame, prepare=[{**length, "column": "x"}]).get(table)
    with pytest.raises(Refusal, match="at least one word"):
        analyse(frame, prepare=[{**MENTION, "words": ["*"]}])
    absent = analyse(frame, prepare=[{**MENTION, "words": ["plese"]}]).get(table)
    assert "Check the spelling" in absent.notices_about(["polite"])[0].text


def test_words_remove_confounding_that_is_put_in_many_ways():
    found = [run(vouchers(1000, seed), question=ASKED)["estimate"] for seed in range(4)]
    assert np.mean([it["naive"] for it in found]) < EFFECT - 0.6
    assert np.mean([it["effect"] for it in found]) == pytest.approx(EFFECT, abs=0.13)


def test_the_interval_holds_where_two_traits_confound_only_together():
    written = reviews(3000, 3)
    found = run(confounded(written["review"], written["food"] * written["upset"], 3), question=ASKED)["estimate"]
    assert found["naive_high"] < found["low"] < EFFECT < found["high"] < found["low"] + 0.5
    # It is stretched away from the plain comparison only.
    assert found["effect"] - found["low"] < 2 * found["se"] < found["high"] - found["effect"]


@pytest.mark.parametrize(("rows", "warned"), [(300, True), (2000, False)])
def test_words_too_rare_to_learn_from_are_warned_of(rows, warned):
    assert ("rare_words" in [it["code"] for it in run(vouchers(rows), question=ASKED)["warnings"]]) == warned


def test_a_dose_is_adjusted_for_words_too():
    rng, written = np.random.default_rng(2), reviews(1500, 2)
    dose = written["food"] + rng.normal(size=1500)
    frame = written.assign(dose=dose, spend=dose - 3 * written["food"] + rng.normal(size=1500))
    found = run(frame, question={"treatment": "dose", "outcome": "spend", "confounders": ["review"]})
    assert found["estimate"]["naive"] < 0.5
    assert found["estimate"]["effect"] == pytest.approx(1, abs=0.12)


def test_a_text_that_has_no_bearing_costs_no_precision():
    frames = [confounded(reviews(500, seed)["review"], pd.Series(np.zeros(500)), seed) for seed in range(5)]
    with_text, bare = (
        np.mean([run(frame, question=ASKED | {"confounders": names})["estimate"]["se"] for frame in frames])
        for names in (["review", "visits"], ["visits"])
    )
    assert with_text < 1.1 * bare


def test_a_mention_is_the_treatment_while_the_rest_of_its_text_is_adjusted_for():
    found = run(politeness(), prepare=[MENTION], question=POLITE)
    assert found["estimate"]["naive"] > 1.6
    assert found["estimate"]["effect"] == pytest.approx(1, abs=0.17)
    assert [warning["code"] for warning in found["warnings"]] == ["text", "text_in_part"]
    assert not {"please", "thanks"} & {it["word"] for it in found["text"]["review"]["words"]}


def test_the_mention_is_followed_through_renames_and_formulas():
    steps = [
        MENTION,
        {"step": "rename", "column": "review", "to": "note"},
        {"step": "derive", "name": "kind", "formula": 'polite == "yes"'},
    ]
    question = POLITE | {"treatment": "kind", "confounders": ["note"]}
    direct = run(politeness(rows=500), prepare=[MENTION], question=POLITE)["estimate"]["effect"]
    assert run(politeness(rows=500), prepare=steps, question=question)["estimate"]["effect"] == pytest.approx(direct)


def test_the_graphs_that_doubtful_arrows_allow_take_the_mention_out_too():
    graph = "dag { review -> polite  review -> spend  polite -> spend  age -> spend [doubtful] }"
    frame, question = politeness(rows=800).assign(age=range(800)), {"treatment": "polite", "outcome": "spend"}
    found = run(frame, prepare=[MENTION], question=question, graph=graph, checks={"run": ["doubtful_arrows"]})
    check, own = found["checks"]["doubtful_arrows"], found["estimate"]["effect"]
    assert min(abs(check[end] - own) for end in ("least", "most")) < 1e-9


def test_a_mention_that_its_neighbours_give_away_is_refused():
    frame = politeness([" Thanks ever so kindly."], 800)
    with pytest.raises(Refusal, match="gives the treatment away"):
        run(frame, prepare=[MENTION], question=POLITE)
    whole = run(frame, prepare=[MENTION | {"words": ["thanks ever so kindly"]}], question=POLITE)["estimate"]
    assert whole["low"] < 1 < whole["high"]


@pytest.mark.parametrize(
    "step",
    [
        {"step": "length", "name": "polite", "column": "review"},
        {"step": "derive", "name": "polite", "formula": 'contains(review, "please")'},
    ],
)
def test_a_treatment_that_cannot_be_taken_out_of_its_text_is_refused(step):
    with pytest.raises(Refusal, match="“polite” is made from “review”"):
        run(politeness(rows=300), prepare=[step], question=POLITE)


def test_a_mention_is_an_outcome_unless_its_text_is_adjusted_for():
    rng = np.random.default_rng(4)
    voucher = rng.integers(0, 2, 3000)
    thanks = np.where(rng.random(3000) < 0.2 + 0.3 * voucher, " Thanks!", "")
    frame = pd.DataFrame({"review": reviews(3000, 4)["review"] + thanks, "voucher": voucher})
    question = {"treatment": "voucher", "outcome": "polite", "confounders": []}
    assert run(frame, prepare=[MENTION], question=question)["estimate"]["effect"] == pytest.approx(0.3, abs=0.04)
    with pytest.raises(Refusal, match="would hide any effect"):
        run(frame, prepare=[MENTION], question=question | {"confounders": ["review"]})


def test_a_text_that_gives_the_treatment_away_fails_the_overlap_check_and_the_word_is_named():
    frame = vouchers(800)
    frame["review"] += np.where(frame["voucher"], " voucher", "")
    found = run(frame, question=ASKED, checks={"run": ["overlap"]})
    assert found["checks"]["overlap"]["status"] == "fail"
    assert "overlap" in [warning["code"] for warning in found["warnings"]]
    first = found["text"]["review"]["words"][0]
    assert first == {"word": "voucher", "control": 0, "treated": pytest.approx(1), "beyond_chance": True}


@pytest.mark.parametrize(("population", "warned"), [("all", True), ("treated", True), ("untreated", False)])
def test_a_word_that_only_some_of_the_treated_use_is_warned_of(population, warned):
    frame = vouchers(500)
    frame.loc[frame.index[frame["voucher"] == 1][:60], "review"] += " redeemed"
    told = [it["text"] for it in run(frame, question=ASKED | {"population": population})["warnings"]]
    assert any(text.startswith("The word “redeemed” is in “review” for") for text in told) == warned


def test_the_report_quotes_no_name_address_or_rare_word():
    frame = vouchers(600)
    given = frame.index[frame["voucher"] == 1]
    frame.loc[given[:100], "review"] += " Okonkwo said overdue, see zq@mailhost.example or 5550199"
    frame.loc[given[100:115], "review"] += " lymphoma"
    analysis = analyse(frame, question=ASKED)
    told = " ".join(summary(analysis, ())["Text"])
    assert "“review” is adjusted for by its words." in told and "okonkwo" in told
    html = report_html(build_report(Findings(analysis))).lower()
    assert "overdue" in html
    assert not [word for word in ("okonkwo", "mailhost", "5550199", "lymphoma") if word in html]


def test_the_encoded_column_follows_a_rename():
    study = Study.of({"question": ASKED, "text": {"encode": ["review"]}})
    (rename,) = Study.of({"prepare": [{"step": "rename", "column": "review", "to": "note"}]}).prepare
    assert with_step(study, rename, ["review"]).text.encode == ("note",)


def test_without_the_extra_the_words_give_the_same_answer_and_the_encoder_is_refused(monkeypatch):
    frame = vouchers(200)
    before = run(frame, question=ASKED)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert run(frame, question=ASKED) == before
    with pytest.raises(Refusal, match="needs the “deep” extra"):
        run(frame, question=ASKED, text={"encode": ["review"]})


def test_the_groups_are_not_called_alike_in_a_text():
    found = run(vouchers(400), question=ASKED, checks={"run": ["balance"]})["checks"]["balance"]
    assert found["status"] == "warn"
    assert "what “review” says cannot be measured" in found["text"]
