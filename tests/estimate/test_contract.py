"""What every method of the table must obey. Listing a method there enrols it here."""

import copy
import pickle
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from core.base.refusal import Refusal
from core.base.work import Work
from core.estimate.effect import estimate_effect, find
from core.estimate.methods.table import METHODS
from core.identify.expression import probability
from tests.estimate.methods import worlds
from tests.estimate.methods.worlds import sample_of

ROWS = 600
# Their folds fall differently when rows are reordered, relabelled or repeated.
CROSS_FITTED = {"auto", "aipw", "tmle", "dml", "flexible_iv", "frontdoor"}
# Repeating a row changes who is nearest, and how many bands there are.
COUNT_ROWS = {"matching", "propensity_matching", "propensity_strata"}
# Their errors come from random draws.
RESAMPLED = {"formula"}
# They do not claim to remove bias when the effect varies.
NAIVE = {"difference", "regression"}

pytestmark = pytest.mark.parametrize("name", [method.name for method in METHODS])


def _worlds(kind):
    levels = {"binary": 2, "levels": 3, "dose": 0}[kind]
    yield (worlds.confounded(ROWS, levels=levels) if levels else worlds.dosed(ROWS)), worlds.ADJUSTED
    if kind != "levels":
        yield worlds.instrumented(ROWS, dose=not levels), worlds.INSTRUMENTED
    yield worlds.front_door(ROWS, levels=levels), worlds.FRONT_DOOR
    yield worlds.mediated(ROWS, levels=levels), worlds.MEDIATED
    if levels:
        trial = worlds.confounded(ROWS, levels=levels).assign(t=np.arange(ROWS) % levels, x=0.0, gain=2.0)
        trial["y"] = 2 * (trial["t"] == 1) + np.random.default_rng(0).normal(size=ROWS)
        yield trial, replace(worlds.ADJUSTED, strategy="general", adjust=(), expression=probability(["y"], ["t"]))


@cache
def _world(name, kind):
    """The first world that the method applies to."""
    return next((world for world in _worlds(kind) if METHODS[name].obstacle(sample_of(*world)) is None), None)


@cache
def plain(name):
    return answer(name, lambda frame: frame)


def answer(name, change, **question):
    frame, estimand = _world(name, "binary")
    return find(sample_of(change(frame), estimand, **question), name).interval


def assert_alike(found, expected, exactly):
    assert found.value == pytest.approx(expected.value, abs=expected.se * (1e-6 if exactly else 1))


def assert_as_precise(found, expected, name):
    assert found.se == pytest.approx(expected.se, rel=0.25 if name in CROSS_FITTED | RESAMPLED else 1e-5)


def test_row_order_does_not_matter(name):
    shuffled = answer(name, lambda frame: frame.sample(frac=1, random_state=1, ignore_index=True))
    assert_alike(shuffled, plain(name), name not in CROSS_FITTED)
    assert_as_precise(shuffled, plain(name), name)


def test_units_and_origins_do_not_matter(name):
    def converted(frame):
        others = {column: 5e3 + frame[column] * 1e3 for column in ("x", "z", "m") if column in frame}
        return frame.assign(y=1e4 + frame["y"] / 50, **others)

    found = answer(name, converted).times(50)
    assert_alike(found, plain(name), name not in CROSS_FITTED)
    assert_as_precise(found, plain(name), name)


def test_the_origin_does_not_matter_when_a_group_lacks_a_level(name):
    def lacking(frame, origin):
        rare = frame.index.isin(frame.query("t == 0").index[:3])
        return frame.assign(g=np.where(rare, 9, frame.get("g", 0)), y=frame["y"] + origin)

    near, far = (answer(name, lambda frame, origin=origin: lacking(frame, origin)) for origin in (0, 1000))
    assert_alike(far, near, name not in CROSS_FITTED)


def test_swapping_treated_and_control_turns_the_sign(name):
    swapped = answer(name, lambda frame: frame, treated=0, control=1).times(-1)
    assert_alike(swapped, plain(name), name not in CROSS_FITTED)
    assert_as_precise(swapped, plain(name), name)


def weighted(frame, unit=1.0):
    """Heavier where the effect is larger, so that ignoring the weights would show."""
    return frame.assign(w=unit * (1 + 3 * (frame["x"] > 0) + np.arange(len(frame)) % 2))


def test_whole_weights_are_repeated_rows(name):
    def repeated(frame):
        return frame.loc[frame.index.repeat(weighted(frame)["w"])].reset_index(names="person")

    found = answer(name, weighted, weights="w")
    assert_alike(answer(name, repeated, cluster="person"), found, name not in CROSS_FITTED | COUNT_ROWS)
    assert found.value != plain(name).value


def test_the_scale_of_the_weights_does_not_matter(name):
    small, large = (answer(name, lambda frame, unit=unit: weighted(frame, unit), weights="w") for unit in (2**-9, 2**9))
    assert (small.value, small.low, small.high) == pytest.approx((large.value, large.low, large.high))


def test_copies_of_a_row_in_one_cluster_add_no_certainty(name):
    def copied(frame):
        return pd.concat([frame.assign(person=frame.index)] * 4, ignore_index=True)

    assert 0.8 < answer(name, copied, cluster="person").se / plain(name).se < 1.6


def test_the_input_is_untouched_and_the_seed_settles_the_answer(name):
    sample = sample_of(*_world(name, "binary"))
    before = copy.deepcopy(sample)
    estimate = estimate_effect(sample, name, 0, Work(threads=2))
    for field, value in vars(before).items():
        if isinstance(value, pd.DataFrame):
            pd.testing.assert_frame_equal(getattr(sample, field), value)
        else:
            np.testing.assert_equal(getattr(sample, field), value)
    assert pickle.loads(pickle.dumps(estimate)).interval == plain(name)


@pytest.mark.parametrize("population", ["all", "treated", "untreated", "overlap"])
@pytest.mark.parametrize("kind", ["binary", "levels", "dose"])
def test_a_question_is_answered_or_refused(name, kind, population):
    frame, estimand = _world(name, kind) or next(_worlds(kind))
    sample = sample_of(frame, estimand, population=population, treated=1, control=0)
    if obstacle := METHODS[name].obstacle(sample):
        with pytest.raises(Refusal, match=re.escape(obstacle)):
            estimate_effect(sample, name)
        return
    estimate = estimate_effect(sample, name)
    assert estimate.low < estimate.effect < estimate.high
    assert estimate.means[1].value - estimate.means[0].value == pytest.approx(estimate.effect)
    assert (estimate.curve is not None) == (kind == "dose")
    assert len(estimate.against_control) == (2 if kind == "levels" else 0)
    if name not in NAIVE:
        assert estimate.effect == pytest.approx(worlds.truth(frame, population), abs=3 * estimate.se)


def test_a_handful_of_rows_gives_a_number_or_a_refusal(name):
    frame, estimand = _world(name, "binary")
    for rows in (2, 3, 6, 12):
        try:
            estimate = estimate_effect(sample_of(frame.groupby("t").head(rows), estimand), name)
        except Refusal:
            continue
        assert estimate.low < estimate.effect < estimate.high


def test_the_manual_has_a_section_for_it_and_for_no_other(name):
    manual = (Path(__file__).parents[2] / "docs" / "methods.md").read_text(encoding="utf-8")
    assert f"### {METHODS[name].title}: `{name}`" in manual
    assert re.findall(r"^\| `(\w+)` \|", manual.split("\n## ")[0], re.MULTILINE) == [method.name for method in METHODS]
