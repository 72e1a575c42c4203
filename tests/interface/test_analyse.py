import json
import pickle
import re
import runpy
import tomllib
import warnings
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import whyfore
from benchmarks.designs import CUTOFF, scores
from core.study.keywords import keywords_of, reworded, study_from
from core.study.study import Study
from tests.interface.worlds import ASKED, customers
from tests.support import run
from whyfore.interface.computing import computing

pytestmark = pytest.mark.filterwarnings("ignore::whyfore.Caution")
FRAME = customers()
QUESTION = {key: value for key, value in ASKED.items() if key != "method"}


@pytest.fixture(scope="module")
def result():
    return whyfore.analyse(FRAME, **ASKED)


def test_the_default_finds_the_effect_and_leaves_no_trace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WHYFORE_HOME", str(tmp_path / "home"))
    found = whyfore.analyse(FRAME, **QUESTION)
    assert found.estimate.low < 2 < found.estimate.high < found.estimate.naive
    assert json.dumps(found.to_dict()) == json.dumps(run(FRAME, question=QUESTION))
    assert found.table.loc[0, "se"] == found.estimate.se
    assert (found.identification.strategy, found.identification.adjust) == ("backdoor", ["age", "tier"])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("section", "keys", "column"),
    [
        ("checks", {"run": ["overlap", "placebo"]}, "status"),
        ("compare", {"methods": ["ipw"]}, "effect"),
        ("drivers", {"outcome": "spend", "tiers": [["coupon"]], "background": ["age"]}, "effect"),
        ("discover", {"method": "pc", "resamples": 0}, "mark"),
        ("explain", {"target": "spend", "row": 3}, "share"),
        ("whatif", {"target": "spend", "do": {"coupon": 1}}, "mean"),
    ],
)
def test_each_further_question_gives_the_figures_of_the_command(result, section, keys, column):
    found = getattr(result, section)(**keys)
    asked = {section: [keys] if section == "whatif" else keys}
    filed = run(FRAME, question=QUESTION, estimate={"method": "regression"}, **asked)
    assert json.dumps(found.to_dict()[section]) == json.dumps(filed[section])
    assert found.table[column].notna().sum() > 0
    assert found.figures and all(isinstance(figure, go.Figure) for figure in found.figures.values())
    assert not getattr(result.study, section)


def test_a_scorecard_has_a_row_for_each_metric_and_arm():
    random = np.random.default_rng(0)
    arm = random.choice(["control", "a", "b"], 600)
    frame = pd.DataFrame({"arm": arm, "sales": random.normal(10 + (arm == "b")), "visits": random.poisson(5, 600)})
    keys = {"treatment": "arm", "outcome": "sales", "control": "control", "treated": "b", "confounders": []}
    table = whyfore.analyse(frame, **keys, scorecard={"metrics": [{"column": "visits"}]}).table
    effects = table.set_index(["metric", "arm"]).effect
    assert len(effects) == 4 and effects["sales", "b"] == pytest.approx(1, abs=0.3)


def test_each_rows_effect_comes_back_on_the_users_index():
    frame = customers(800).set_axis(pd.MultiIndex.from_arrays([np.arange(800) % 7, ["x"] * 800]))
    frame.iloc[[0, 5], 3] = np.nan
    steps = [{"step": "filter", "keep": "age > 22"}]
    found = whyfore.analyse(frame, **ASKED, prepare=steps).segments(cost=2)
    frame["effect"] = found.effects.effect
    assert frame.effect.isna().tolist() == (frame.spend.isna() | (frame.age <= 22)).tolist()
    assert frame.effect.corr(frame.age) > 0.8 and found.p_value < 0.01
    assert found.effects.treat.dtype == "Int64"
    scored = found.score(pd.DataFrame({"age": [25, 55], "tier": "low"}, index=["Ann", "Bo"]))
    assert scored.treat.to_dict() == {"Ann": 0, "Bo": 1}
    assert "For whom it works" in found.report() and {"Answer", "Qini curve"} <= found.figures.keys()


def test_a_networkx_graph_says_what_its_text_says(result):
    graph = nx.DiGraph([("coupon", "spend"), *((name, end) for name in ("age", "tier") for end in ("coupon", "spend"))])
    assert result.changed(confounders=None, graph=graph).estimate.effect == pytest.approx(result.estimate.effect)
    with pytest.raises(whyfore.Refusal, match="no direction"):
        result.changed(graph=graph.to_undirected())
    with pytest.raises(whyfore.Refusal, match="“coupon”"):
        result.changed(graph=nx.DiGraph([("coupon", "spend"), ("spend", "coupon")]))
    found = result.discover(method="pc", resamples=0)
    assert sorted(found.graph.edges(data="mark")) == sorted(
        zip(*map(found.table.get, ["from", "to", "mark"]), strict=True)
    )


@pytest.mark.parametrize("hidden", [{"latent": True}, {"observed": "no"}])
def test_not_identified_is_an_answer(hidden):
    graph = nx.DiGraph([("coupon", "big"), ("wealth", "coupon"), ("wealth", "big")])
    graph.nodes["wealth"].update(hidden)
    found = whyfore.analyse(FRAME.assign(big=FRAME.spend > 5), treatment="coupon", outcome="big", graph=graph)
    low, high = found.identification.bounds
    assert found.estimate is None and found.table.empty and high - low == pytest.approx(1)
    assert (found.identification.status, found.identification.measure) == ("not_identified", [["wealth"]])
    assert "wealth" in repr(found) and "wealth" in found.report() and found.figures == {}
    with pytest.raises(whyfore.Refusal, match="cannot tell"):
        found.segments()


def test_an_open_question_gives_the_keywords_that_settle_it():
    frame = FRAME.assign(age=FRAME.age.mask(np.arange(400) % 20 == 0, -999))
    with pytest.raises(whyfore.Unsettled, match="“age”") as raised:
        whyfore.analyse(frame, **ASKED)
    error = pickle.loads(pickle.dumps(raised.value))
    assert isinstance(error, whyfore.Refusal) and "pass real_values={'age': [-999.0]}" in str(error)
    assert [whyfore.analyse(frame, **ASKED | keys).rows for keys in error.replies.values()] == [380, 400]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"confounder": ["age"]}, "no keyword “confounder”. Did you mean “confounders”?"),
        ({"budget": 0.1}, 'Pass it as segments={"budget": …}.'),
        ({"confounders": None}, "(confounders=[])"),
        ({"population": "some"}, "The key “population” cannot be 'some'."),
        ({"outcome": None}, "The key “outcome” is missing."),
        ({"weights": FRAME.age}, "Put it in the frame, and name it."),
        ({"estimate": {"method": "ipw"}}, "given both by itself and within estimate="),
        ({"data": "other.csv"}, "both in a frame and in data="),
        ({"outcome": "spnd"}, "Did you mean “spend”?"),
    ],
)
def test_refusals_speak_of_keywords(keys, message):
    with pytest.raises(whyfore.Refusal, match=re.escape(message)):
        whyfore.analyse(FRAME, **ASKED | keys)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Choose both (“running” and “cutoff”).", "Choose both (running=… and cutoff=…)."),
        ("Choose it (“outcome” under [drivers]).", 'Choose it (drivers={"outcome": …}).'),
        ('Say (decimal = "." or "," under [reading]).', 'Say (reading={"decimal": "."} or reading={"decimal": ","}).'),
        ('Read it ([columns] "a b" = "category").', 'Read it (columns={"a b": "category"}).'),
        ("No “sales [model]”.", "No “sales [model]”."),
    ],
)
def test_keys_become_keywords_and_users_names_stay(message, expected):
    assert reworded(message) == expected


def test_every_example_can_be_said_in_keywords():
    for file in (whyfore.ROOT / "examples").glob("*.toml"):
        study = Study.of(tomllib.loads(file.read_text("utf-8")))
        assert "question" not in keywords_of(study) and study_from(keywords_of(study)) == study


def test_values_may_come_from_numpy_and_pandas(result):
    keys = {"confounders": {"tier", "age"}, "treated": FRAME.coupon.max(), "control": np.int8(0), "seed": np.int64(0)}
    assert whyfore.analyse(FRAME, **ASKED | keys).estimate == result.estimate


def test_a_script_is_warned_of_what_weakens_its_answer():
    with warnings.catch_warnings(action="error"):
        whyfore.analyse(FRAME, **ASKED)
    with pytest.warns(whyfore.Caution, match="“spend”") as caught:
        whyfore.analyse(FRAME.assign(spend=FRAME.spend.mask(FRAME.index % 3 == 0)), **ASKED)
    assert caught[0].filename == __file__
    age = FRAME.age - 40
    bent = FRAME.assign(coupon=(age.abs() + FRAME.index % 9 > 14) * 1, spend=FRAME.spend + age**2 / 10)
    with pytest.warns(whyfore.Caution) as caught:
        leftover = whyfore.analyse(bent, **ASKED).tables["checks"].iloc[0]
    assert leftover.status == "fail" and str(caught[0].message) == reworded(leftover.text)


def test_a_script_is_warned_that_rows_steered_past_a_cutoff():
    frame = scores(2)
    steered = frame[~frame.score.between(-0.3, 0) | (frame.index % 8 == 0)]
    with pytest.warns(whyfore.Caution, match="pile up"):
        whyfore.analyse(steered, **CUTOFF)


def test_a_section_may_be_switched_on():
    assert study_from({"checks": True, "elasticity": True, **QUESTION}) == Study.of(
        {"checks": {}, "question": {"elasticity": True, **QUESTION}}
    )


def test_the_last_of_overlapping_calls_gives_the_threads_back(result):
    def threads():
        return {it["num_threads"] for it in threadpool_info() if it["user_api"] == "blas"}

    with threadpool_limits(2):
        # Some libraries are built for one thread, whatever the limit.
        before, first, second = threads(), computing(result.study), computing(result.study)
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        held = threads()
        second.__exit__(None, None, None)
        assert 1 in held and 2 in before and threads() == before


def test_a_result_shows_itself_and_keeps_users_text_as_text(tmp_path):
    name = "<img src=x onerror=alert(1)>\x1b[2J"
    found = whyfore.analyse(FRAME.rename(columns={"spend": name[:-4]}), **ASKED | {"outcome": name[:-4]}, title=name)
    assert found._repr_html_().count("&lt;img") > 1 and "<img" not in found._repr_html_()
    assert f"{found.estimate.effect:.2f}" in repr(found) and "\x1b" not in repr(found)
    report = found.report(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_bytes().decode() == report and len(repr(report)) < 80


def test_a_result_can_be_sent_to_another_process(result):
    copy = pickle.loads(pickle.dumps(result))
    assert copy.changed(method="ipw").estimate == result.changed(method="ipw").estimate


def test_the_manuals_code_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "coupons.csv").write_bytes((whyfore.ROOT / "docs/tutorial/coupons.csv").read_bytes())
    blocks = re.findall(r"```python\n(.*?)```", (whyfore.ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)
    Path("manual.py").write_text("".join(block for block in blocks if "whyfore.app(" not in block), "utf-8")
    assert runpy.run_path("manual.py")["result"].estimate.low > 0
    assert Path("report.html").exists()


def test_a_quantiles_segments_have_tables_though_none_is_named():
    found = whyfore.analyse(customers(), **ASKED | {"confounders": [], "method": "difference"}, quantile=0.5)
    assert found.segments(by=["tier"]).table.empty
