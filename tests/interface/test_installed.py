"""Whyfore as users get it, in a folder that has a `core` and a `components` of its own."""

import ast
import json
import os
import subprocess
import sys

import pytest

from tests.interface.worlds import ASKED, customers
from whyfore import ROOT, analyse

NOTEBOOK = f"""
import sys
if sys.argv[1] == "before":
    import core
path = list(sys.path)
import whyfore
assert "pandas" not in sys.modules
import pandas as pd
result = whyfore.analyse(pd.read_csv("rows.csv"), **{ASKED})
assert "<div" in result._repr_html_()
assert sys.path == path
assert not [name for name in sys.modules if name.startswith(("core.", "components", "pages"))]
import core
assert core.OWNER == "the user"
from whyfore.core.study.steps.estimate import estimate
import loky
assert loky.get_reusable_executor(1).submit(getattr, estimate, "name").result().startswith("whyfore.core.")
print(result.estimate.effect)
"""
LARGE = ["numpy", "jax", "optax", "numba", "sqlalchemy", "alembic", "huggingface_hub", "lightgbm", "plotly", "dowhy"]
TYPED = """
import whyfore

result = whyfore.analyse(None, treatment="t", outcome="y", confounders=["x"])
assert result.estimate
reveal_type(result.estimate.effect)
reveal_type(result.warnings[0].text)
reveal_type(result.segments().p_value)
reveal_type(whyfore.Unsettled("", {}).remedy)
result.estimate.efect
"""


@pytest.fixture
def python(tmp_path):
    for name in ("core", "components"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text('OWNER = "the user"')
    customers().to_csv(tmp_path / "rows.csv", index=False)

    def run(site, *arguments, check=True):
        environment = {**os.environ, "PYTHONPATH": str(site), "XDG_CACHE_HOME": str(tmp_path / "cache")}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, check=check, stdout=subprocess.PIPE).stdout

    return run


def test_the_wheel_holds_one_package_that_imports_nothing_from_the_checkout(installed):
    assert {it.name.split("-")[0] for it in installed.iterdir()} == {"whyfore"}
    assert (installed / "whyfore/web/.streamlit/config.toml").is_file()
    for file in installed.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module or ""] if isinstance(node, ast.ImportFrom) else [it.name for it in node.names]
                assert not {name.split(".")[0] for name in names} & {"core", "components", "pages", "app"}, file


@pytest.mark.parametrize(("kind", "order"), [("wheel", "after"), ("checkout", "before")])
def test_a_few_lines_give_the_effect_beside_the_users_core(python, installed, kind, order):
    printed = python(installed if kind == "wheel" else ROOT, "-c", NOTEBOOK, order)
    assert float(printed) == pytest.approx(analyse(customers(), **ASKED).estimate.effect)


def test_the_command_runs_from_the_wheel(python, installed, tmp_path):
    study = installed / "whyfore/examples/stones.toml"
    found = json.loads(python(installed, "-m", "whyfore", "run", study, "--json", "--out", "out"))
    assert found["estimate"]["effect"] == pytest.approx(
        (357 * (81 / 87 - 234 / 270) + 343 * (192 / 263 - 55 / 80)) / 700
    )
    assert (tmp_path / "out/stones/report.html").exists()


def test_a_users_type_checker_sees_the_types(python, installed, tmp_path):
    (tmp_path / "typed.py").write_text(TYPED)
    # Reading the libraries would take most of a minute, and they are not what is tested.
    skipped = ",".join(f"{name}.*" for name in LARGE)
    (tmp_path / "mypy.ini").write_text(f"[mypy]\n[mypy-{skipped}]\nfollow_imports=skip\nfollow_imports_for_stubs=True")
    lines = python(installed, "-m", "mypy", "typed.py", check=False).decode().replace("builtins.", "").splitlines()
    assert [line.split('"')[1] for line in lines[:5]] == ["float", "str", "float", "str", "Estimate"], lines
    assert "Found 1 error" in lines[-1]
