import numpy as np
import pandas as pd
import pytest

import whyfore
from benchmarks.fairness import ARROWS, ROLES, Hiring
from core.base.refusal import Refusal
from core.base.unsettled import Unsettled
from core.fairness.options import FairnessOptions
from core.fairness.roles import with_roles
from core.graph.formats import dagitty
from core.present.fairness.words import Judgement
from core.study.steps.data_edits import following
from core.study.steps.fairness import flips, gap
from tests.support import analyse, codes, run

ASKED = {"protected": "group", "group": 1, "decision": "hired"}


def cells(counts):
    """From (group, desk) to how many applied and how many were hired."""
    rows = [(*key, int(at < hired)) for key, (size, hired) in counts.items() for at in range(size)]
    return pd.DataFrame(rows, columns=["group", "desk", "hired"])


def gaps(found):
    return [part["gap"] for part in found["fairness"]["parts"]]


@pytest.fixture(scope="module")
def hiring():
    return Hiring(direct=-1.2).judged(1, 1500)


def test_each_part_holds_its_true_path_and_they_add_up(hiring):
    found = hiring.get(gap)
    for part, truth in zip(found.parts, Hiring(direct=-1.2).parts(200_000), strict=True):
        assert part.gap.low < truth < part.gap.high < part.gap.low + 0.16
    assert sum(part.gap.value for part in found.parts) == pytest.approx(found.whole.value)
    assert sum(part.gap.value for part in found.parts[:2]) == pytest.approx(found.unfair.value)
    assert found.is_unfair


def test_the_chances_of_a_flip_match_those_who_truly_would(hiring):
    actual, fair = (Hiring(direct=-1.2).people(1, 1500, switched) for switched in ((), ARROWS[:2]))
    found = hiring.get(flips)
    truly, chances = (actual["hired"] != fair["hired"])[found.rows.index], found.rows["chance"]
    assert found.to_yes == pytest.approx(truly.sum(), rel=0.25) and found.to_no < 5
    assert truly[chances > 0.3].mean() > 0.3 > 0.05 > truly[chances < 0.05].mean()


def test_simpsons_reversal_is_fair_or_not_by_the_mark():
    frame = cells({(0, "a"): (160, 96), (0, "b"): (40, 8), (1, "a"): (40, 24), (1, "b"): (160, 32)})
    accepted, proxy = (run(frame, fairness={**ASKED, "mediators": ["desk"], "acceptable": it}) for it in (["desk"], []))
    assert gaps(accepted) == gaps(proxy) == pytest.approx([0, -0.24], abs=0.015)
    assert (accepted["fairness"]["verdict"], proxy["fairness"]["verdict"]) == ("not_shown", "unfair")
    assert proxy["fairness"]["net_flips"]["count"] == pytest.approx(48) and "flips" not in accepted["fairness"]
    assert proxy["fairness"]["flips"]["traits"][0]["level"] == "b"


def test_a_bias_that_cancels_on_average_is_still_found():
    frame = cells({(0, "a"): (100, 80), (0, "b"): (100, 20), (1, "a"): (100, 20), (1, "b"): (100, 80)})
    analysis = analyse(frame, fairness={**ASKED, "background": ["desk"]})
    assert "cancels on average" in Judgement(analysis.study, analysis.get(gap)).headline


def test_a_column_that_gives_the_group_away_is_merged_as_a_proxy_and_refused_as_a_ground():
    frame = cells({(0, "a"): (130, 90), (1, "a"): (10, 5), (1, "b"): (120, 40)})
    (part,) = run(frame, fairness={**ASKED, "mediators": ["desk"]})["fairness"]["parts"]
    assert (part["kind"], part["through"], part["gap"]) == ("direct", ["desk"], pytest.approx(-45 / 130))
    with pytest.raises(Refusal, match="differ so much in “desk”"):
        run(frame, fairness={**ASKED, "mediators": ["desk"], "acceptable": ["desk"]})


def test_those_without_a_like_are_left_out_and_do_not_pass_for_bias():
    frame = cells({(0, "a"): (200, 120), (1, "a"): (120, 72), (1, "b"): (80, 0)})
    found = run(frame, fairness={**ASKED, "mediators": ["desk"], "acceptable": ["desk"]})
    assert (found["fairness"]["verdict"], found["fairness"]["left_out"]) == ("not_shown", pytest.approx(0.4))
    assert "overlap" in codes(found)


def test_a_pass_mark_weights_and_the_choice_of_groups_each_decide_the_figure():
    frame = pd.DataFrame({"group": np.repeat(["x", "y", "z"], 40), "hired": np.r_[0:40, 10:50, 30:70] + 0.5})
    analysis = analyse(frame.assign(w=1 + 2 * (frame["hired"] > 30)), fairness={**ASKED, "group": None})
    for asked in ("Which group may", "With which group"):
        with pytest.raises(Unsettled, match=asked) as open_question:
            analysis.get(gap)
        analysis = analysis.of(analysis.study.replied(open_question.value.replies[0]))

    def unfair(**keys):
        return analysis.of(analysis.study.changed_in("fairness", group="x", **keys)).get(gap).unfair.value

    assert (unfair(reference="y"), unfair(reference="z")) == pytest.approx((-10, -30))
    assert unfair(reference="y", threshold=30) == pytest.approx(0.25 - 0.5)
    assert unfair(reference="y", threshold=30, weights="w") == pytest.approx(0.5 - 0.75)


def test_a_graph_gives_the_roles_unless_a_hidden_cause_spoils_them():
    def roles(more=""):
        arrows = "age -> group age -> hired group -> skill skill -> club club -> hired hired -> pay"
        return with_roles(FairnessOptions.of(ROLES | {"background": []}), dagitty.read(f"dag {{ {arrows} {more} }}"))

    assert (roles().background, roles().mediators, roles().proxies) == (("age",), ("skill", "club"), ("club",))
    with pytest.raises(Refusal, match="hidden cause ties “skill” to “hired”"):
        roles("skill <-> hired")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"protected": None}, "does not say whose"),
        ({"protected": "age", "background": []}, "does not sort the rows"),
        ({"background": ["club"]}, "listed twice"),
        ({"acceptable": ["age"]}, "is no step"),
        ({"group": 7}, "no level “7”"),
        ({"reference": 1}, "compared with itself"),
        ({"threshold": 5}, "same side of 5"),
    ],
)
def test_what_makes_no_sense_is_refused(hiring, keys, cause):
    with pytest.raises(Refusal, match=cause):
        hiring.of(hiring.study.changed_in("fairness", **keys)).get(gap)


def test_the_roles_follow_a_columns_new_name(hiring):
    renamed = following(following(hiring.study, "skill", "test"), "group", "sex").fairness
    assert (renamed.protected, renamed.mediators, renamed.acceptable) == ("sex", ("club", "test"), ("test",))


def test_python_gives_the_parts_the_rows_and_the_report():
    frame = cells({(0, "a"): (60, 50), (1, "a"): (60, 10)}).set_axis(range(500, 620))
    result = whyfore.analyse(frame, fairness={**ASKED, "background": ["desk"]})
    assert result.table["gap"].tolist() == pytest.approx([-2 / 3])
    assert result.flips["chance"].loc[570:].tolist() == pytest.approx([0.8] * 50, abs=0.05)
    assert "Not fair, by your marks" in result.report() and "What this assumes" in result.report()


def test_a_gap_without_grounds_is_no_verdict():
    result = whyfore.analyse(cells({(0, "a"): (60, 50), (1, "a"): (60, 10)}), fairness=ASKED)
    assert result.to_dict()["fairness"]["verdict"] == "raw_gap" and result.flips is None
    assert "A raw gap" in result.report() and "Not fair" not in result.report()


def test_a_few_rows_with_no_like_do_not_make_fair_pay_unfair():
    rng = np.random.default_rng(0)
    group, skill = rng.integers(2, size=4000), rng.normal(size=4000)
    leave = group * (rng.random(4000) < 0.035) * rng.integers(3, 12, 4000)
    frame = pd.DataFrame({"group": group, "skill": skill, "leave": leave})
    frame["pay"] = 5 * skill - 3 * leave + rng.normal(size=4000)
    grounds = ["skill", "leave"]
    found = run(frame, fairness={**ASKED, "decision": "pay", "mediators": grounds, "acceptable": grounds})["fairness"]
    assert abs(found["unfair"]["gap"]) < 0.1 and found["left_out"] == pytest.approx(0.035, abs=0.01)
