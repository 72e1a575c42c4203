import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.estimate.inference import Interval
from core.scorecard.cell import more_rows
from tests.scorecard.worlds import QUESTION, cell, experiment, scored
from tests.support import run

TWO = ("old", "blue")
OTHERS = [{"column": "wait", "better": "lower"}, {"column": "clicks", "denominator": "visits"}]


def test_one_huge_earlier_value_does_not_carry_a_metric_away():
    frame = experiment(1500, arms=TWO)
    frame.loc[0, "spend before"] = 4_718_203_651
    found = cell(scored(frame, {"baseline": ["spend before"]}, metrics=OTHERS), "wait")
    assert -0.2 < found["lift_low"] < -0.1 < found["lift_high"] < 0


def test_it_finds_the_true_lifts_and_calls_each_by_its_direction():
    output = scored(experiment(), metrics=OTHERS)
    for metric, arm, lift, verdict in [
        ("spend", "blue", 0.1, "win"),
        ("spend", "green", 0, "open"),
        ("wait", "blue", -0.1, "win"),
        ("clicks / visits", "blue", 0, "open"),
    ]:
        found = cell(output, metric, arm)
        assert found["lift_low"] < lift < found["lift_high"]
        assert found["verdict"] == verdict
    assert cell(scored(experiment(), better="lower"))["verdict"] == "loss"


@pytest.mark.parametrize("question", [{}, {"baseline": ["spend before"]}, {"denominator": "visits"}])
def test_the_primary_metric_is_the_studys_own_answer(question):
    frame = experiment()
    frame.loc[::7, "spend before"] = None
    output = scored(frame, question)
    assert output["rows"] == len(frame)
    primary = output["scorecard"]["metrics"][0]["arms"]
    for arm, own in output["estimate"]["arms"].items():
        assert {key: primary[arm][key] for key in own} == pytest.approx(own)
    assert primary["blue"]["lift"] == pytest.approx(output["estimate"]["relative"])


def test_it_follows_a_method_that_the_study_names():
    question = {**QUESTION, "baseline": ["spend before"]}
    output = run(experiment(arms=TWO), question=question, scorecard={}, estimate={"method": "difference"})
    assert cell(output)["effect"] == output["estimate"]["effect"] == pytest.approx(output["estimate"]["naive"])


def test_two_arms_match_welch_and_the_lift_solves_fiellers_equation():
    frame = experiment(arms=TWO)
    blue, old = (frame.spend[frame.arm == arm] for arm in ("blue", "old"))
    found, welch = cell(scored(frame)), stats.ttest_ind(blue, old, equal_var=False).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(welch, rel=1e-3)
    for end, side in (("lift_low", 1), ("lift_high", -1)):
        assert stats.ttest_ind(blue, (1 + found[end]) * old, equal_var=False).statistic == pytest.approx(
            1.96 * side, rel=2e-3
        )


def test_earlier_values_match_an_interacted_regression_and_narrow_the_interval():
    frame = experiment(arms=TWO).assign(other=lambda rows: rows.spend)
    output = scored(frame, metrics=[{"column": "other", "baseline": ["spend before"]}])
    centred = frame.assign(x=frame["spend before"] - frame["spend before"].mean(), t=1 * (frame.arm == "blue"))
    theirs, ours = smf.ols("spend ~ t * x", centred).fit(cov_type="HC2"), cell(output, "other")
    assert ours["effect"] == pytest.approx(theirs.params["t"])
    assert ours["se"] == pytest.approx(theirs.bse["t"], rel=0.01)
    assert ours["se"] < 0.6 * cell(output)["se"]


def test_the_primary_correction_is_dunnetts():
    frame = experiment()
    old, *others = (frame.spend[frame.arm == arm] for arm in ("old", "blue", "green"))
    theirs, output = stats.dunnett(*others, control=old, rng=0).confidence_interval(), scored(frame)
    widths = [cell(output, arm=arm)["high"] - cell(output, arm=arm)["low"] for arm in ("blue", "green")]
    assert widths == pytest.approx(theirs.high - theirs.low, rel=0.03)


def test_independent_metrics_are_widened_as_by_sidak_even_with_gaps_and_copies_not_at_all():
    frame, random = experiment(arms=TWO), np.random.default_rng(1)
    apart = {
        f"m{at}": np.where(random.random(len(frame)) < 0.1, np.nan, random.normal(size=len(frame))) for at in range(8)
    }
    copies = {name: frame.wait + at for at, name in enumerate(apart)}
    for columns, reach in ((apart, stats.norm.isf((1 - 0.95 ** (1 / 8)) / 2)), (copies, 1.96)):
        found = cell(scored(frame.assign(**columns), metrics=[{"column": name} for name in columns]), "m3")
        assert (found["high"] - found["effect"]) / found["se"] == pytest.approx(reach, rel=0.02)


def test_a_ratio_is_of_totals_with_the_delta_methods_error():
    frame = experiment(arms=TWO)
    ratios, variances = {}, 0
    for arm, own in frame.groupby("arm"):
        ratios[arm] = own.clicks.sum() / own.visits.sum()
        variances += (own.clicks - ratios[arm] * own.visits).var() / own.visits.mean() ** 2 / len(own)
    found = cell(scored(frame, metrics=OTHERS[1:]), "clicks / visits")
    assert found["effect"] == pytest.approx(ratios["blue"] - ratios["old"])
    assert found["se"] == pytest.approx(variances**0.5, rel=0.01)


def test_repeating_each_users_row_adds_no_certainty_once_the_user_is_named():
    users = experiment(600).assign(user=range(600))
    once = scored(users, metrics=OTHERS)
    repeated = scored(pd.concat([users] * 5), {"cluster": "user"}, metrics=OTHERS)
    for metric in ("spend", "wait", "clicks / visits"):
        assert cell(repeated, metric)["se"] == pytest.approx(cell(once, metric)["se"], rel=0.01)
    assert repeated["scorecard"]["split"] == once["scorecard"]["split"]


def test_there_is_no_lift_over_a_mean_that_may_be_zero():
    found = cell(scored(experiment().assign(spend=lambda rows: rows.spend - 20)))
    assert found["lift"] is None
    assert found["low"] < 2 < found["high"] and found["verdict"] == "win"


def test_the_rows_asked_for_give_four_chances_in_five():
    from statsmodels.stats.power import NormalIndPower

    rows, spread, effect = 2000, 5.0, 0.2
    each = NormalIndPower().solve_power(effect / spread, alpha=0.05, power=0.8)
    assert rows + more_rows(Interval.around(effect, 2 * spread / rows**0.5), rows, 0) == pytest.approx(
        2 * each, rel=1e-3
    )


def test_a_smallest_worthwhile_lift_settles_a_null_or_bounds_the_rows_needed():
    frame = experiment(arms=("old", "green"))
    anything, large, small = (
        cell(scored(frame, {"treated": "green"}, worthwhile=size), arm="green") for size in (None, 0.05, 0.01)
    )
    assert (large["verdict"], large["more_rows"]) == ("flat", None)
    assert small["verdict"] == "open" and 0 < small["more_rows"] <= anything["more_rows"]


def test_a_metric_that_never_varies_is_left_off_with_its_reason():
    output = scored(experiment().assign(crashes=0), metrics=[{"column": "crashes"}, *OTHERS])
    assert "only one value" in output["scorecard"]["skipped"]["crashes"]
    assert len(output["scorecard"]["metrics"]) == 3


@pytest.mark.parametrize(
    ("question", "options", "cause"),
    [
        ({}, {"metrics": [{"column": "wait", "baseline": ["spend"]}]}, "“spend” comes after"),
        ({"baseline": ["visits"]}, {"metrics": OTHERS}, "“visits” comes after"),
        ({"later": ["clicks"]}, {"metrics": [{"column": "wait", "baseline": ["clicks"]}]}, "“clicks” comes after"),
        ({"confounders": ["spend before"]}, {}, "for an experiment"),
        ({"event": "clicks", "horizon": 5}, {}, "follow-up stops early"),
        ({}, {"metrics": [{"column": "spend"}]}, "twice"),
        ({}, {"metrics": [{"column": "waits"}]}, "Did you mean “wait”"),
        ({}, {"split": {"old": 1, "bleu": 1, "green": 1}}, "Did you mean “blue”"),
        ({}, {"split": {"old": 1, "blue": 1}}, "no share for “green”"),
        ({"treatment": "visits", "treated": None, "control": None}, {}, "read as a number"),
    ],
)
def test_refusals(question, options, cause):
    with pytest.raises(Refusal, match=cause):
        scored(experiment(300), question, **options)


def test_another_metric_that_may_be_copies_is_asked_about_and_then_scored():
    frame, rng = experiment(), np.random.default_rng(0)
    arm = pd.factorize(frame[QUESTION["treatment"]])[0]
    frame["paid"] = (rng.choice(rng.uniform(5, 900, 100), len(frame)) * 0.9**arm).round(2)
    with pytest.raises(Unsettled, match="repeat another in “paid”"):
        scored(frame, metrics=[{"column": "paid"}])
    output = scored(frame, {"copies": False}, metrics=[{"column": "paid"}])
    assert output["scorecard"]["metrics"][1]["rows"] == len(frame)


@pytest.mark.parametrize("said", [None, True])
def test_copies_that_the_primary_metric_shows_do_not_narrow_a_yes_or_no_metric(said):
    rng = np.random.default_rng(0)
    frame = experiment().iloc[:900].assign(spend=rng.normal(size=900), bought=rng.integers(2, size=900))
    once, copied = (
        cell(scored(rows, {"copies": said}, metrics=[{"column": "bought"}]), "bought")
        for rows in (frame, frame.loc[frame.index.repeat(4)])
    )
    assert copied["effect"] == pytest.approx(once["effect"])
    assert copied["se"] == pytest.approx(once["se"], rel=0.02)
