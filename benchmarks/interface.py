"""`whyfore.analyse` beside the estimate alone, the command and DoWhy: `python -m benchmarks.interface`.

CPU seconds in a running process, so without imports.
"""

import io
import logging
import tempfile
import warnings
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import networkx as nx
import pandas as pd

import whyfore
from benchmarks.checks import COLUMNS, DOWHY_METHODS, customers
from benchmarks.timing import cpu_seconds, heading, row
from core.base.work import Work, cores
from core.study.analysis import Analysis
from core.study.file import open_study, study_text
from core.study.steps.data import table
from core.study.steps.estimate import estimate
from core.study.study import Study
from whyfore.run import run_studies

QUESTION = {"treatment": "t", "outcome": "y", "confounders": COLUMNS}


def by_steps(read: Analysis) -> None:
    """From a table that is already typed, and without the check that comes with every answer."""
    typed = {read.fingerprint(table): read.get(table)}
    Analysis(read.study, read.files, typed, Work(threads=cores())).get(estimate)


def by_python(frame: pd.DataFrame, method: str) -> None:
    whyfore.analyse(frame, treatment="t", outcome="y", confounders=COLUMNS, method=method)


def by_command(file: Path) -> None:
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        assert run_studies([file], as_json=True, out=None) == 0


def by_dowhy(frame: pd.DataFrame, method: str) -> None:
    from dowhy import CausalModel

    graph = nx.DiGraph([("t", "y"), *((name, child) for name in COLUMNS for child in "ty")])
    model = CausalModel(frame.astype({"t": bool}), "t", "y", graph=graph)
    model.estimate_effect(model.identify_effect(), method_name=DOWHY_METHODS[method], confidence_intervals=True)


def main() -> None:
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    by_dowhy(customers(200), "regression")
    by_python(customers(600), "auto")
    heading("rows", "method", "the estimate alone", "`analyse`", "`whyfore run` on a CSV", "DoWhy")
    with tempfile.TemporaryDirectory() as folder:
        data, file = Path(folder, "rows.csv"), Path(folder, "study.toml")
        for rows, methods in (
            (1_000, ("regression", "auto")),
            (100_000, ("regression", "auto")),
            (1_000_000, ("regression",)),
        ):
            (frame := customers(rows)).to_csv(data, index=False)
            for method in methods:
                study = Study.of({"data": data.name, "question": QUESTION, "estimate": {"method": method}})
                file.write_text(study_text(study))
                (read := open_study(file, Work())).get(table)
                jobs = [partial(by_steps, read), partial(by_python, frame, method), partial(by_command, file)]
                jobs += [partial(by_dowhy, frame, method)] * (method in DOWHY_METHODS)
                seconds = [f"{cpu_seconds(job, 5):.3f}" for job in jobs]
                row(f"{rows:,}", method, *seconds, *[""] * (4 - len(jobs)))


if __name__ == "__main__":
    main()
