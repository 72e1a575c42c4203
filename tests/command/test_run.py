import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from core.study.examples import EXAMPLES
from tests.support import run
from whyfore.cli import command

STUDY = 'data = "rows.csv"\n[question]\ntreatment = "t"\noutcome = "y"\nconfounders = ["x"]\n'


@pytest.fixture
def rows(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    x, noise, unrelated = rng.normal(size=(3, 1500))
    t = (rng.logistic(size=1500) < x).astype(int)
    frame = pd.DataFrame({"x": x, "t": t, "m": t + noise, "y": t + (t + noise) + 2 * x + unrelated}).round(3)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "good.toml").write_text(STUDY)
    monkeypatch.chdir(tmp_path)
    return frame


def whyfore(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)))


def objects(result):
    return [json.loads(line, parse_constant=pytest.fail) for line in result.stdout.splitlines()]


def test_a_refused_study_does_not_stop_the_others(rows):
    Path("bad.toml").write_text(STUDY.replace('["x"]', '["xx"]'))
    Path("empty.csv").touch()
    Path("empty.toml").write_text(STUDY.replace("rows.csv", "empty.csv"))
    result = whyfore("run", "bad.toml", "absent.toml", "empty.toml", "good.toml", "--json")
    bad, absent, empty, good = objects(result)
    assert result.exit_code == 2
    assert bad.keys() == {"study", "error"}
    assert ("“xx”" in bad["error"], "absent.toml" in absent["error"], "empty.csv" in empty["error"]) == (True,) * 3
    assert (good["study"], good["rows"], good["warnings"]) == ("good.toml", 1500, [])
    assert good["estimate"]["low"] < 2 < good["estimate"]["high"]


def test_the_summary_is_a_sentence_in_the_users_names(rows):
    result = whyfore("run", "good.toml")
    assert result.exit_code == 0
    assert "Having “t” raises “y” by " in result.stdout


def test_the_seed_alone_decides_the_digits(rows):
    Path("other.toml").write_text(f"seed = 1\n{STUDY}")
    first, again, other = (
        it["estimate"] for it in objects(whyfore("run", "good.toml", "good.toml", "other.toml", "--json"))
    )
    # The command uses every core, and the test's own run one thread.
    alone = run(rows, question={"treatment": "t", "outcome": "y", "confounders": ["x"]})["estimate"]
    assert first == again == alone
    assert 0 < abs(other["effect"] - first["effect"]) < first["se"]


def test_unsure_columns_and_other_methods_stand_beside_the_answer(rows):
    Path("good.toml").write_text(f'{STUDY}unsure = ["m"]\n[compare]\nmethods = ["regression", "difference"]\n')
    (found,) = objects(whyfore("run", "good.toml", "--json"))
    assert found["estimate"]["effect"] == pytest.approx(2, abs=0.25)
    assert found["with_unsure"]["effect"] == pytest.approx(1, abs=0.25)
    assert found["compare"]["regression"]["effect"] == pytest.approx(2, abs=0.25)
    assert found["compare"]["difference"]["effect"] == pytest.approx(found["estimate"]["naive"])


def test_two_studies_never_share_an_output_folder(rows):
    Path("copy").mkdir()
    Path("copy/good.toml").write_text(STUDY.replace("rows.csv", "../rows.csv"))
    first, second = objects(whyfore("run", "good.toml", "copy/good.toml", "--json", "--out", "out"))
    assert ("error" in first, "also writes" in second["error"]) == (False, True)
    assert "Having “t” raises “y”" in Path("out/good/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["campaign", "nhefs", "lalonde", "invitation"])
def test_an_example_recovers_its_known_answer(name, tmp_path):
    example = EXAMPLES[name]
    (tmp_path / "a.toml").write_text(example.file.read_text(encoding="utf-8").split("[checks]")[0], encoding="utf-8")
    (found,) = objects(whyfore("run", tmp_path / "a.toml", "--json"))
    assert found["estimate"]["low"] < example.known() < found["estimate"]["high"]
    assert abs(found["estimate"]["effect"] - example.known()) < abs(found["estimate"]["naive"] - example.known())


def test_a_search_does_not_wait_for_a_graph(rows):
    Path("good.toml").write_text(STUDY.replace('confounders = ["x"]', "[discover]\nresamples = 0"))
    (found,) = objects(whyfore("run", "good.toml", "--json"))
    assert "estimate" not in found
    assert {"m", "y"} in [{a, b} for a, _, b in found["discover"]["edges"]]


def test_a_refused_what_if_does_not_hold_up_the_main_answer(rows):
    Path("both.toml").write_text(STUDY + '[[whatif]]\ntarget = "y"\ndo = { gone = 1 }\n')
    result = whyfore("run", "both.toml", "--json", "--out", "out")
    (found,) = objects(result)
    assert result.exit_code == 2 and "“gone”" in found["error"] and "whatif" not in found
    assert found["estimate"]["effect"] == pytest.approx(2, abs=0.3)
    assert Path("out/both/report.html").exists()
