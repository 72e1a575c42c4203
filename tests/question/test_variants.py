"""Every way for a treatment to come about, with everything that can be measured, through every page's step."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from core.base.refusal import Refusal
from core.present.report.build import build_report
from core.present.report.findings import Findings
from core.question.question import ASSIGNMENTS, MEASURES, Question
from core.study.steps import alternatives, checks, discover, estimate, scorecard, segments, whatif
from tests.support import analyse

ROOT = Path(__file__).parents[2]
CAME_ABOUT = {
    "chosen": {"treatment": "t", "confounders": ["x"]},
    "randomised": {"treatment": "t", "confounders": []},
    "instrument": {"treatment": "t", "instruments": ["z"]},
    "rollout": {"treatment": "on", "unit": "shop", "time": "week"},
    "two groups": {"treatment": "half", "time": "week", "start": 6},
    "series": {"treatment": "late", "time": "day"},
    "cutoff": {"running": "score", "cutoff": 0},
}
MEASURED = {
    "average": {"outcome": "sold"},
    "ratio": {"outcome": "sold", "denominator": "visits"},
    "grouped": {"outcome": "sold", "size": "visits", "holds": "events", "whole_rows": True},
    "logged": {"outcome": "wait", "logged": True},
    "quantile": {"outcome": "wait", "quantile": 0.75},
    "duration": {"outcome": "wait", "event": "left"},
    "elasticity": {"outcome": "sold", "elasticity": True, "treatment": "price"},
}
# Besides what the variants say of themselves.
REASONS = (
    *("measured columns that remove the bias", "is not identified by the graph", "” was random."),
    *("A wait that began in one period may run on past the start", "an elasticity is a slope over many prices"),
    "from how they move together among people",
)


def shops():
    rng, day = np.random.default_rng(0), np.arange(300)
    x, z, shop, week = rng.integers(2, size=300), rng.integers(2, size=300), day // 10, day % 10
    t = 1 * (rng.random(300) < 0.1 + 0.1 * x + 0.65 * z)
    frame = pd.DataFrame({"x": x, "z": z, "t": t, "shop": shop, "week": week, "day": day, "half": 1 * (shop < 15)})
    frame = frame.assign(on=1 * ((shop < 15) & (week >= 6)), late=1 * (day >= 200), score=rng.normal(size=300))
    frame = frame.assign(price=1 + t + rng.random(300), visits=20 + rng.poisson(9, 300), sold=rng.poisson(8 + x + t))
    return frame.assign(wait=rng.exponential(9, 300), left=1 * (rng.random(300) < 0.8))


def test_every_variant_is_tried():
    asked = [Question.of(one | other) for one in CAME_ABOUT.values() for other in MEASURED.values()]
    assert {type(it.measure) for it in asked} | {type(it.assignment) for it in asked} == {*MEASURES, *ASSIGNMENTS}


@pytest.mark.parametrize("measured", MEASURED)
@pytest.mark.parametrize("came_about", CAME_ABOUT)
def test_each_step_answers_or_gives_a_statistical_reason(came_about, measured):
    question = CAME_ABOUT[came_about] | MEASURED[measured]
    scenario = {"target": question["outcome"], "do": {question.get("treatment", "t"): 1}}
    analysis = analyse(shops(), question=question, reading={"independent_rows": True}, checks={})
    study, asked = analysis.study, analysis.study.asked
    search = {"method": "pc", "columns": ["x", question.get("treatment", "score"), asked.outcome], "effects": True}
    pages = [
        lambda: np.isfinite(analysis.get(estimate.estimate).se),
        lambda: any(it.interval for it in analysis.get(alternatives.comparison)),
        lambda: analysis.get(checks.checks).having("pass", "warn", "fail"),
        lambda: analysis.of(study.changed(segments={"by": ["x"]})).get(segments.segments),
        lambda: analysis.of(study.changed(scorecard={"metrics": [{"column": "z"}]})).get(scorecard.scorecard),
        lambda: analysis.of(study.changed(whatif=[scenario])).get(whatif.answers),
        lambda: analysis.of(study.changed(discover=search)).get(discover.effects),
        lambda: build_report(Findings(analysis)).cover.answer,
    ]
    causes = []
    for page in pages:
        try:
            assert page()
        except Refusal as refusal:
            causes.append(refusal.cause)
    reasons = [*REASONS, *filter(None, [asked.measure.nature, asked.assignment.nature])]
    assert not (odd := [cause for cause in causes if not any(reason in cause for reason in reasons)]), odd


TOY = {
    "core/question/measures/toy.py": """
from core.question.measures.measure import Measure
from core.question.variant import Need
class Over(Measure):
    over: float | None = None
    choice, noun, marks, is_risk = "Whether it passes a limit", "a limit", ("over",), True
    lacks, nature = (Need.PLAIN_MEAN,), "only passing the limit counts"
    def phrase(self, unit): return f"the chance that “{self.outcome}” passes {self.over:g}"
""",
    "core/estimate/kinds/toy.py": """
from core.estimate.kinds.kind import METHODS, Kind
from core.question.measures.toy import Over
KIND = Kind(Over, METHODS, lambda rows, table: rows.with_outcome(rows.outcome > Over.read(rows.question).over))
""",
}
ENROLLED = {
    "core/question/question.py": ("mean.Mean,", "toy.Over,", "core.question.measures"),
    "core/estimate/kinds/table.py": ("average.KIND,", "toy.KIND,", "core.estimate.kinds"),
}


def test_a_new_kind_of_outcome_takes_four_files(tmp_path):
    for package in ("core", "whyfore"):
        shutil.copytree(ROOT / package, tmp_path / package)
    for name, source in TOY.items():
        (tmp_path / name).write_text(source, "utf-8")
    for name, (after, entry, package) in ENROLLED.items():
        source = (tmp_path / name).read_text("utf-8").replace(after, after + entry)
        (tmp_path / name).write_text(f"from {package} import toy\n{source}", "utf-8")
    (frame := shops()[["t", "x", "sold"]]).to_csv(tmp_path / "data.csv", index=False)
    question = "{treatment = 't', outcome = 'sold', confounders = [], over = 9}"
    (tmp_path / "a.toml").write_text(f"data = 'data.csv'\nquestion = {question}\n[checks]")
    command = [sys.executable, "-m", "whyfore", "run", "a.toml", "--json", "--out", "out"]
    found = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert found["estimate"]["effect"] == pytest.approx((frame.sold > 9).groupby(frame.t).mean().diff()[1])
    assert found["checks"]["placebo"]["status"] == "pass"
    assert "the chance that “sold” passes 9" in (tmp_path / "out/a/report.html").read_text("utf-8")
