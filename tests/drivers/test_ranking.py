import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.base.work import Cancelled, Work
from core.drivers import rank
from core.present.report.build import build_report, report_workbook
from core.present.report.findings import Findings
from core.present.summary import summary
from core.study.identified import estimand_of
from core.study.replay import as_object, replay
from core.study.steps.data import table
from core.study.steps.drivers import ranking, study_of, with_outcome, with_tier
from core.study.steps.estimate import estimate
from tests.support import analyse, run

OPTIONS = {"outcome": "usage", "background": ["age"], "tiers": [["call", "plan"], ["seats"], ["badge"]]}


def customers(rows=2500, seed=0):
    """A call adds 1 directly and 1 through seats, each seat 0.5, and the rarest plan 1.5. A badge only marks age."""
    random = np.random.default_rng(seed)
    age = random.normal(size=rows)
    call, plan = random.logistic(size=rows) < age / 2, random.choice(["basic", "plus", "top"], rows, p=[0.5, 0.3, 0.2])
    seats = 2 * call + random.normal(size=rows)
    badge = random.logistic(size=rows) < age
    usage = 2 * age + call + 0.5 * seats + 1.5 * (plan == "top") + random.normal(size=rows)
    return pd.DataFrame(
        {"age": age, "call": 1 * call, "plan": plan, "seats": seats, "badge": 1 * badge, "usage": usage}
    ).round(4)


@pytest.fixture(scope="module")
def analysis():
    return analyse(customers(), drivers=OPTIONS)


def by_name(analysis):
    return {it["name"]: it for it in as_object(replay(analysis))["drivers"]["ranking"]}


def test_each_driver_gets_its_true_effect_and_a_mere_correlate_comes_last(analysis):
    found = by_name(analysis)
    step = found["seats"]["treated"] - found["seats"]["control"]
    for name, truth in {"call": 2, "plan": 1.5, "seats": 0.5 * step, "badge": 0}.items():
        assert found[name]["low"] < truth < found[name]["high"]
    assert step == pytest.approx(2.2 * customers().seats.std(), rel=0.05)
    assert (found["plan"]["control"], found["plan"]["treated"]) == ("basic", "top")
    assert [it["standing"] for it in found.values()] == ["lead", "lead", "lead", "unclear"]
    assert next(iter(found)) == "call" and found["badge"]["correlation"] > 0.25


def test_nothing_later_is_adjusted_for_and_ties_adjust_for_each_other(analysis):
    assert {name: it["adjust"] for name, it in by_name(analysis).items()} == {
        "call": ["age", "plan"],
        "plan": ["age", "call"],
        "seats": ["age", "call", "plan"],
        "badge": ["age", "call", "plan", "seats"],
    }


def test_on_straight_lines_it_agrees_with_least_squares_and_pearson(analysis):
    frame, found = customers(), by_name(analysis)
    for name, terms in {"call": "age + plan", "seats": "age + plan + call"}.items():
        theirs, step = (
            smf.ols(f"usage ~ {name} + {terms}", frame).fit(),
            found[name]["treated"] - found[name]["control"],
        )
        assert found[name]["effect"] == pytest.approx(step * theirs.params[name], abs=found[name]["se"])
        assert found[name]["se"] == pytest.approx(step * theirs.bse[name], rel=0.15)
        assert found[name]["correlation"] == pytest.approx(frame[name].corr(frame.usage))


def test_intervals_are_widened_for_every_level_looked_at(analysis):
    found = analysis.get(ranking)
    assert found.comparisons == 5
    # Šidák's multiplier for five independent comparisons is 2.57.
    assert all(2.45 < (it.effect.high - it.effect.value) / it.effect.se < 2.65 for it in found.drivers)


def test_each_drivers_study_gives_the_same_answer_also_when_models_learn_from_part_of_the_rows(monkeypatch):
    monkeypatch.setattr(rank, "LEARN_ROWS", 1000)
    frame = customers(1500)
    frame.loc[::9, "seats"] = None
    analysis = analyse(frame, drivers=OPTIONS, seed=4)
    found = analysis.get(ranking)
    for driver in found.drivers:
        assert analysis.of(study := study_of(analysis.study, found, driver)).get(estimate).interval == driver.alone
    assert analysis.of(study.changed(estimate={})).get(estimate).effect != driver.alone.value


def test_a_driver_with_nothing_before_it_is_not_passed_off_as_randomised():
    analysis = analyse(customers(300), drivers={"outcome": "usage", "tiers": [["call"]]})
    found = analysis.get(ranking)
    study = study_of(analysis.study, found, found.drivers[0])
    assert not estimand_of(study).randomised and [it.code for it in found.notices] == ["no_background"]
    assert analysis.of(study).get(estimate).interval == found.drivers[0].effect


def test_clusters_and_weights_reach_the_estimate():
    frame, alone = customers(400).assign(user=range(400)), {"outcome": "usage", "tiers": [["call"]]}
    once = by_name(analyse(frame, drivers=alone))["call"]
    repeated = by_name(analyse(pd.concat([frame] * 4), drivers={**alone, "cluster": "user"}))["call"]
    assert repeated["se"] == pytest.approx(once["se"], rel=0.01)
    weighted = by_name(analyse(frame.assign(w=1 + 2 * frame.badge), drivers={**alone, "weights": "w"}))["call"]
    copied = pd.concat([frame, *[frame[frame.badge == 1]] * 2]).groupby("call").usage.mean()
    assert weighted["effect"] == pytest.approx(copied[1] - copied[0])


def test_a_driver_that_the_background_decides_is_no_lead():
    frame = customers(1500).assign(
        call=lambda rows: 1 * (rows.age > 0), usage=lambda rows: rows.usage + 5 * (rows.age > 0)
    )
    (found,) = by_name(
        analyse(frame, drivers={"outcome": "usage", "background": ["age"], "tiers": [["call"]]})
    ).values()
    assert found["standing"] == "doubtful" and found["checks"]["overlap"]["status"] == "fail"


def test_two_copies_in_one_step_are_not_written_off_as_chance():
    frame = customers(600).assign(copy=lambda rows: rows.call)
    found = by_name(analyse(frame, drivers={"outcome": "usage", "tiers": [["call", "copy"]]}))
    assert [it["standing"] for it in found.values()] == ["doubtful", "doubtful"]


def test_odd_columns_get_a_fair_change_or_a_reason():
    random = np.random.default_rng(1)
    frame = customers(400).assign(
        rare=(random.random(400) < 0.1) * random.integers(1, 9, 400), same=1, level=random.integers(1, 6, 400)
    )
    options = {"outcome": "badge", "tiers": [["rare", "same", "level"]]}
    output = run(frame, drivers=options, columns={"level": "ordinal"})["drivers"]
    changes = {it["name"]: (it["control"], it["treated"]) for it in output["ranking"]}
    assert changes == {"rare": (0, frame.rare[frame.rare > 0].quantile(0.5, "nearest")), "level": (1, 5)}
    assert "does not vary" in output["skipped"]["same"]


def test_the_summary_and_the_report_speak_of_leads(analysis):
    assert summary(analysis, ())["Drivers"][0].startswith(
        "3 leads to test. “call” leads: going from 0 to 1 seems to raise"
    )
    report = build_report(Findings(analysis))
    assert "“badge” goes with “usage” in the raw data" in report.cover.detail
    assert report.sections[0].title == "Leads to test" and report_workbook(report)


def test_it_reports_progress_and_can_be_cancelled_between_drivers(analysis):
    seen = []

    def stop_after_one(done, doing):
        seen.append(done)
        if done:
            raise Cancelled

    with pytest.raises(Cancelled):
        rank.rank(analysis.get(table), analysis.study.drivers, 0, Work(stop_after_one))
    assert seen[-1] == 0.25


def test_the_pages_edits_give_a_column_one_place(analysis):
    assert with_tier(analysis.study, ["seats"]).drivers.tiers == (("call", "plan"), ("badge",), ("seats",))
    assert with_outcome(analysis.study, "badge").drivers.tiers == (("call", "plan"), ("seats",))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"outcome": None}, "what is to be explained"),
        ({"tiers": []}, "0 columns are marked"),
        ({"background": ["call"]}, "“call” is listed twice"),
        ({"tiers": [["cal"]]}, "Did you mean “call”"),
        ({"outcome": "plan", "tiers": [["call"]]}, "no average"),
    ],
)
def test_refusals(changes, cause):
    with pytest.raises(Refusal, match=cause):
        run(customers(100), drivers={**OPTIONS, **changes})


def test_a_straight_effect_is_seldom_read_as_a_curve_when_the_background_bends():
    def seems_curved(seed):
        random = np.random.default_rng(seed)
        size, tenure = random.normal(size=(2, 1000))
        seats = 0.4 * size**2 + random.normal(size=1000)
        usage = 0.2 * seats + 2 * tenure + 0.5 * size**2 + random.normal(size=1000)
        frame = pd.DataFrame({"size": size, "tenure": tenure, "seats": seats, "usage": usage})
        output = run(frame, question={"treatment": "seats", "outcome": "usage", "confounders": ["size", "tenure"]})
        return any(warning["code"] == "curved" for warning in output["warnings"])

    assert sum(map(seems_curved, range(12))) <= 2


def test_blanks_of_a_whole_group_are_asked_about_once_for_all_drivers():
    frame = customers(1200).assign(region=np.tile(["north", "south", "west"], 400))
    frame.loc[frame.region == "west", "age"] = np.nan
    analysis = analyse(frame, drivers={"outcome": "usage", "background": ["age", "region"], "tiers": [["badge"]]})
    with pytest.raises(Unsettled, match="“age” is blank") as asked:
        analysis.get(ranking)
    (badge,) = analysis.of(analysis.study.replied(asked.value.replies[0])).get(ranking).drivers
    assert badge.standing == "unclear"
