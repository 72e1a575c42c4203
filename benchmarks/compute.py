"""What a Dask cluster adds to `Work.map`, and how long a snapshot of a database takes. Needs the `hosting` extra."""

import sqlite3
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from distributed import LocalCluster
from pydantic import SecretStr

from benchmarks.timing import cpu_seconds, heading, row, seconds
from core.base.work import Work
from core.data.origin import Origin
from core.workspace.sources.database import SourceDatabase
from core.workspace.sources.snapshot import take_snapshot
from core.workspace.spread import joined


def resample(work: Work, rows: int, count: int) -> list[float]:
    values = np.random.default_rng(0).normal(size=rows)
    return work.map(lambda index: float(np.median(np.random.default_rng(index).choice(values, rows))), range(count))


def maps() -> None:
    heading("resamples", "rows", "one thread", "and one Dask worker", "same figures")
    with LocalCluster(host="127.0.0.1", dashboard_address=None, n_workers=1, threads_per_worker=1) as cluster:
        helped = joined(cluster.scheduler_address, 1)
        for rows, count in ((100, 5), (100, 1000), (100_000, 1000), (5_000_000, 20)):
            times = [f"{seconds(partial(resample, work, rows, count)):.3f} s" for work in (Work(), helped)]
            row(f"{count:,}", f"{rows:,}", *times, resample(Work(), rows, count) == resample(helped, rows, count))


def snapshot(rows: int = 300_000) -> None:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 9))).add_prefix("x").assign(area=random.choice(list("NSEW"), rows))
    with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(Path(folder, "shop.db"))) as connection:
        frame.to_sql("orders", connection, index=False)
        database = SourceDatabase("shop", SecretStr(url := f"sqlite:///{folder}/shop.db"), rows, 600)
        ours = cpu_seconds(lambda: take_snapshot(database, Origin(name="shop", table="orders"), Work()))
        theirs = cpu_seconds(lambda: pd.read_sql("SELECT * FROM orders", url).to_parquet())
    heading("SQLite to Parquet, CPU", "Whyfore", "pandas")
    row(f"{rows:,} × 10", f"{ours:.2f} s", f"{theirs:.2f} s")


if __name__ == "__main__":
    maps()
    print()
    snapshot()
