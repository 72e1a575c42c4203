"""Features that meet in one study."""

import numpy as np
import pandas as pd
import pytest

from core.base.refusal import Refusal
from core.checks.methods import agreement
from core.estimate.kinds.follow_up import censoring
from core.present.estimate.kinds.table import answer_of
from core.study.history import differences, tried
from core.study.steps.drivers import ranking, study_of
from core.study.steps.estimate import estimate
from core.study.steps.sample import sample
from core.study.steps.segments import evidence
from core.text.encoder import Meanings
from tests.support import analyse, codes, run

WORDS = np.array(
    ["the", "parcel", "came", "on", "time", "and", "was", "well", "packed", "but", "late", "broken", "cheap"]
)


def shops(count=150, size=4):
    """The shop confounds “offer”, and moves its effect. “mail” is a coin."""
    rng = np.random.default_rng(0)
    shop, trait = np.repeat(np.arange(count), size), np.repeat(rng.normal(size=count), size)
    offer, mail = (rng.logistic(size=len(shop)) < 1.5 * trait).astype(int), np.tile([0, 1], len(shop) // 2)
    spend = (1 + 2 * trait) * offer + 2 * trait + rng.normal(size=len(shop))
    return pd.DataFrame({"shop": [f"s{at}" for at in shop], "offer": offer, "mail": mail, "spend": spend})


def notes(rows=400):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"note": [" ".join(rng.choice(WORDS, 8)) for _ in range(rows)]})
    frame = frame.assign(offer=rng.integers(2, size=rows), visits=rng.poisson(5, rows) + 1, age=rng.normal(size=rows))
    wait, followed = rng.exponential(10, rows), rng.exponential(15, rows)
    spend = np.exp(3 + 0.5 * frame["offer"] + rng.normal(size=rows))
    return frame.assign(spend=spend, days=np.minimum(wait, followed), left=(wait < followed).astype(int))


@pytest.fixture
def encoder(monkeypatch):
    """Stands in for the sentence encoder, and lists the columns that it is given."""
    read = []

    def meanings_of(texts, work):
        read.append(texts.name)
        different = pd.Index(texts.unique())
        vectors = np.random.default_rng(0).normal(size=(len(different), 6)).astype(np.float32)
        return Meanings(different, vectors, *np.zeros((2, len(different)), bool))

    monkeypatch.setattr("core.study.steps.data.meanings_of", meanings_of)
    return read


@pytest.mark.parametrize("gaps", [0, 8])
def test_a_large_category_that_confounds_one_driver_leaves_each_the_error_of_its_own_study(gaps):
    frame = shops()
    frame["mail"] = frame["mail"].mask(frame.index < gaps)
    drivers = {"outcome": "spend", "tiers": [["offer"], ["mail"]], "background": ["shop"]}
    analysis = analyse(frame, columns={"shop": "category"}, drivers=drivers)
    found = analysis.get(ranking)
    assert len(found.drivers) == 2
    for driver in found.drivers:
        assert driver.effect.se == pytest.approx(analysis.of(study_of(analysis.study, found, driver)).get(estimate).se)


def test_segments_allow_for_a_large_category_as_the_estimate_does():
    question = {"treatment": "offer", "outcome": "spend", "confounders": ["shop"]}
    analysis = analyse(shops(), columns={"shop": "category"}, question=question)
    assert analysis.get(evidence).effect().se == pytest.approx(analysis.get(estimate).se, rel=0.04)


def test_drivers_use_the_encoder_and_hand_it_on_to_their_studies(encoder):
    drivers = {"outcome": "spend", "tiers": [["offer", "age"]], "background": ["note"]}
    analysis = analyse(notes(200), columns={"note": "text"}, text={"encode": ["note"]}, drivers=drivers)
    found = analysis.get(ranking)
    assert encoder == ["note"]
    own = analysis.of(study_of(analysis.study, found, found.drivers[0]))
    assert "note" in own.get(sample).meanings
    assert own.get(estimate).effect == pytest.approx(found.drivers[0].effect.value)


def test_the_hazards_of_a_duration_see_the_meanings_and_follow_the_seed(encoder, monkeypatch):
    seen, fit = [], censoring.fit_hazard
    monkeypatch.setattr(censoring, "fit_hazard", lambda rows, *rest: seen.append(rows) or fit(rows, *rest))
    question = {"treatment": "offer", "outcome": "days", "event": "left", "confounders": ["note"]}
    analyse(notes(150), columns={"note": "text"}, text={"encode": ["note"]}, question=question, seed=7).get(sample)
    assert {(len(rows.features.embeddings), rows.seed) for rows in seen} == {(1, 7)}


@pytest.mark.parametrize(("roles", "warned"), [("confounders", True), ("baseline", False)])
def test_an_answer_that_rests_on_a_text_says_that_it_was_read_in_part(roles, warned):
    question = {"treatment": "offer", "outcome": "spend", "confounders": [], roles: ["note"]}
    analysis = analyse(notes(150), columns={"note": "text"}, question=question)
    found = analysis.get(estimate)
    assert any("can be read only in part" in notice.text and notice.serious for notice in found.notices) == warned
    assert ("only in part" in answer_of(analysis.study, found).assumption) == warned


def scored(frame, metric, **study):
    question = {"treatment": "offer", "outcome": "spend", "confounders": []}
    return run(frame, question=question, scorecard={"metrics": [metric]}, **study)


def test_a_metric_is_not_adjusted_for_the_text_that_it_is_made_from():
    prepare = [{"step": "mentions", "name": "late", "column": "note", "words": ["late"]}]
    found = scored(notes(), {"column": "late", "baseline": ["note"]}, columns={"note": "text"}, prepare=prepare)
    assert "is made from “note”" in found["scorecard"]["skipped"]["late"]


def test_a_metric_that_is_a_logarithm_has_no_lift():
    frame = notes().assign(log_spend=lambda it: np.log1p(it["spend"] * it["left"]))
    found = scored(frame, {"column": "log_spend"})
    assert [line["arms"]["1"]["lift"] is None for line in found["scorecard"]["metrics"]] == [False, True]
    assert "log_of_zeros" in codes(found)


def test_a_scorecard_takes_a_baseline_with_more_levels_than_a_line_can_fit():
    frame = shops(size=2).rename(columns={"offer": "other", "mail": "offer"})
    found = scored(frame, {"column": "other", "baseline": ["shop"]}, columns={"shop": "category"})
    assert found["scorecard"]["skipped"] == {}
    arm = found["scorecard"]["metrics"][1]["arms"]["1"]
    assert arm["low"] < 0 < arm["high"]


def test_the_history_tells_a_ratio_from_an_average_and_names_the_encoder():
    analysis = analyse(notes(), question={"treatment": "offer", "outcome": "spend", "confounders": []})
    study, found = analysis.study, analysis.get(estimate)
    variants = study, study.changed_in("question", denominator="visits"), study.changed(text={"encode": ["note"]})
    plain, ratio, encoded = (tried(it, found, "", 1, "") for it in variants)
    assert (plain.shares_axis(encoded), plain.shares_axis(ratio)) == (True, False)
    assert differences(plain, encoded) == [("text.encode", [], ["note"])]


@pytest.mark.parametrize("arrows", ["age -> { offer left }  offer -> { days left }", "offer -> left  age -> days"])
def test_a_graph_that_treats_the_event_otherwise_than_its_time_is_refused(arrows):
    question = {"treatment": "offer", "outcome": "days", "event": "left"}
    with pytest.raises(Refusal, match=r"“left”.*made of both"):
        run(notes(150), question=question, graph=arrows)
    mended = "age -> { offer left days }  offer -> { days left }"
    assert analyse(notes(150), question=question, graph=mended).get(sample).estimand.adjust == ("age",)


@pytest.mark.parametrize(("frame", "name", "kind"), [(notes(200), "note", "text"), (shops(60), "shop", "category")])
def test_a_column_that_is_measured_only_in_part_is_no_yardstick_for_hidden_causes(frame, name, kind):
    question = {"treatment": "offer", "outcome": "spend", "confounders": [name]}
    checks = {"run": ["sensitivity"], "benchmark": name}
    found = run(frame, columns={name: kind}, question=question, checks=checks)["checks"]["sensitivity"]
    assert found["benchmark"] is None
    assert "too many values" in found["text"]


def test_another_adjustment_set_keeps_the_treatments_words_out_of_the_text(monkeypatch):
    given, find = [], agreement.find
    monkeypatch.setattr(agreement, "find", lambda rows, *rest, **keys: given.append(rows) or find(rows, *rest, **keys))
    prepare = [{"step": "mentions", "name": "late", "column": "note", "words": ["late"]}]
    question = {"treatment": "late", "outcome": "spend", "confounders": ["note"], "baseline": ["age"]}
    run(notes(200), columns={"note": "text"}, prepare=prepare, question=question, checks={"run": ["agreement"]})
    assert list(given[-1].covariates) == ["note"]
    assert not given[-1].covariates["note"].str.contains("late").any()


def test_a_search_says_that_it_passes_over_text():
    frame = notes(100)[["note", "age", "spend"]]
    assert "not_searched" in codes(run(frame, columns={"note": "text"}, discover={"method": "pc"}))
