"""What a stock Mac or Windows lacks, brought about on Linux as far as it can be."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from core.base import openmp
from core.workspace.worker import Channel
from scripts import environment, platforms
from whyfore import ROOT

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux's loader.")


@pytest.fixture
def whyfore_run(tmp_path):
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 600))
    t = (rng.logistic(size=600) < x).astype(int)
    pd.DataFrame({"x": x, "t": t, "売上": np.abs(x) - 2 * t + noise}).to_csv(tmp_path / "rows.csv", index=False)
    question = '[question]\ntreatment = "t"\noutcome = "売上"\nconfounders = ["x"]\n'
    (study := tmp_path / "a.toml").write_text(f'data = "rows.csv"\n{question}', "utf-8")

    def whyfore_run(*arguments, **variables):
        command = [sys.executable, "-m", "whyfore", "run", study, *arguments]
        variables = {**os.environ, **{name: str(value) for name, value in variables.items()}}
        return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, encoding="utf-8", check=False)

    return whyfore_run


@pytest.fixture
def without_openmp(tmp_path):
    """The loader gives up at the first file of the right name, so an empty one hides the system's."""
    (tmp_path / "libgomp.so.1").touch()
    return {"LD_LIBRARY_PATH": tmp_path, "XDG_CACHE_HOME": tmp_path / "cache"}


@on_linux
def test_without_the_systems_openmp_the_default_estimate_borrows_one(whyfore_run, without_openmp):
    usual, borrowing = whyfore_run("--json"), whyfore_run("--json", **without_openmp)
    assert borrowing.returncode == 0, borrowing.stdout
    assert json.loads(borrowing.stdout)["estimate"] == json.loads(usual.stdout)["estimate"]


@on_linux
@pytest.mark.parametrize("fault", ["no folder for the link", "the copy does not load either"])
def test_where_none_can_be_borrowed_the_start_names_the_remedy(whyfore_run, without_openmp, tmp_path, fault):
    if fault == "no folder for the link":
        without_openmp["XDG_CACHE_HOME"].touch()
    else:
        (tmp_path / "libstdc++.so.6").touch()
    ended = whyfore_run(**without_openmp)
    assert (ended.returncode, "apt-get install libgomp1" in ended.stderr) == (2, True)


def test_on_windows_scikit_learns_libraries_are_searched(monkeypatch, tmp_path):
    (tmp_path / "sklearn" / ".libs").mkdir(parents=True)
    searched = []
    with monkeypatch.context() as patch:
        patch.setattr(openmp, "_package", lambda name: tmp_path / name)
        patch.setattr(os, "add_dll_directory", searched.append, raising=False)
        patch.setattr(sys, "platform", "win32")
        assert openmp.needed_variables() == {}
    assert searched == [str(tmp_path / "sklearn" / ".libs")]


def test_output_to_a_file_is_utf8_whatever_the_code_page(whyfore_run):
    ended = whyfore_run(PYTHONIOENCODING="cp1252")
    assert (ended.returncode, "売上" in ended.stdout) == (0, True)


def test_news_that_is_being_replaced_is_read_at_the_next_look(tmp_path, monkeypatch):
    def as_on_windows(path):
        raise PermissionError(13, "Permission denied")

    (channel := Channel(tmp_path)).send("progress", (0.5, "Fitting"))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", as_on_windows)
        assert channel.latest("progress") is None
    assert channel.latest("progress") == (0.5, "Fitting")


def test_on_a_python_that_does_not_suit_uv_provides_one(tmp_path, monkeypatch):
    """uv is already here, and may not download: it finds the Python that runs this test."""
    pytest.importorskip("uv")
    folder, asked = tmp_path / ".venv", []
    python = folder / environment.PYTHON.relative_to(environment.FOLDER)

    def with_our_uv(*arguments, **where):
        asked.append(arguments)
        if arguments[:3] == ("-m", "uv", "venv"):
            subprocess.run([sys.executable, *(it for it in arguments if it != "--seed")], check=True)

    for name, value in {"FOLDER": folder, "PROGRAMS": python.parent, "PYTHON": python, "_python": with_our_uv}.items():
        monkeypatch.setattr(environment, name, value, raising=False)
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    with monkeypatch.context() as patch:
        patch.setattr(environment, "sys", type("sys", (), {"version_info": (3, 9, 6), "exit": sys.exit}))
        environment.provide("requirements.txt")
    assert subprocess.check_output([python, "-V"], text=True).split()[1].rpartition(".")[0] in environment.PYTHONS
    assert any("requirements.txt" in arguments for arguments in asked)


def test_the_scripts_and_the_package_agree_on_pythons():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["requires-python"]
    first, beyond = map(int, re.fullmatch(r">=3\.(\d+),<3\.(\d+)", wanted).groups())
    assert tuple(f"3.{minor}" for minor in range(first, beyond)) == environment.PYTHONS


def test_the_image_installs_packages_where_there_is_a_compiler():
    assert any(compiled for name, compiled in platforms.PLATFORMS.items() if "linux" in name)
    stages = re.findall(r"^FROM (\S+)(.*?)(?=^FROM|\Z)", (ROOT / "Dockerfile").read_text("utf-8"), re.M | re.S)
    assert ["slim" in image for image, steps in stages if "requirements" in steps] == [False]
