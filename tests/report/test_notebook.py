import io
import zipfile

import nbformat
import numpy as np
import pandas as pd
import pytest

from core.present.report.notebook import notebook_zip, obstacle
from core.study.steps.estimate import estimate
from core.study.steps.sample import sample
from tests.support import analyse

AWKWARD = "x\"'); raise SystemExit # ![x](http://127.0.0.1:9/x)"


def world():
    rng = np.random.default_rng(0)
    x, hidden, nudge, noise = rng.normal(size=(4, 3000))
    region = rng.choice(["n", "s", "e"], 3000)
    took = rng.logistic(size=3000) < 0.8 * x + 0.5 * (region == "n")
    dose = nudge + hidden + 0.5 * x + rng.normal(size=3000)
    step = 0.5 * dose + rng.normal(size=3000)
    return pd.DataFrame(
        {
            AWKWARD: x,
            "region": region,
            "arm": np.where(took, "drug", "placebo"),
            "y": took * (2 + 0.5 * x) + 2 * x + (region == "n") + noise,
            "nudge": nudge,
            "dose": dose,
            "step": step,
            "late": 2 * step + 2 * hidden + noise,
        }
    )


ARMS = {"treatment": "arm", "outcome": "y", "treated": "drug", "confounders": [AWKWARD, "region"]}
DOSE = {"treatment": "dose", "outcome": "late"}
STUDIES = {
    "everyone": ({"question": ARMS}, {"DoWhy", "EconML"}),
    "the treated": ({"question": ARMS | {"population": "treated"}}, {"DoWhy", "EconML"}),
    "two doses": (
        {"question": DOSE | {"outcome": "step", "treated": 1, "control": -2, "confounders": ["nudge"]}},
        {"DoWhy", "EconML"},
    ),
    "instrument": ({"question": DOSE | {"instruments": ["nudge"]}}, {"DoWhy", "EconML"}),
    "instrument and covariate": ({"question": DOSE | {"instruments": ["nudge"], "confounders": [AWKWARD]}}, {"EconML"}),
    "front door": ({"question": DOSE, "graph": "dose -> step -> late  dose <-> late"}, {"DoWhy"}),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("study", "libraries"), STUDIES.values(), ids=STUDIES)
def test_the_notebook_runs_and_agrees_with_the_study(study, libraries, tmp_path, monkeypatch):
    analysis = analyse(world(), title=f"\n# %%\n{AWKWARD}", **study)
    found = analysis.get(estimate)
    zipfile.ZipFile(io.BytesIO(notebook_zip(analysis.study, analysis.get(sample), found))).extractall(tmp_path)
    notebook = nbformat.read(tmp_path / "analysis.ipynb", 4)
    nbformat.validate(notebook)
    assert not any("127.0.0.1" in cell.source for cell in notebook.cells if cell.cell_type == "markdown")

    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            exec(cell.source, names)  # noqa: S102
    assert names["figures"].keys() == {"Whyfore", *libraries}
    assert list(names["figures"].values()) == pytest.approx([found.effect] * (1 + len(libraries)), abs=2 * found.se)


def test_a_formula_has_no_notebook():
    rows = pd.DataFrame(np.random.default_rng(0).integers(2, size=(200, 4)), columns=list("wzxy"))
    napkin = analyse(rows, graph="w -> z -> x -> y  w <-> x  w <-> y", question={"treatment": "x", "outcome": "y"})
    assert "Neither" in obstacle(napkin.get(sample))
