"""A team on one server: `python -m tests.speed.load [--seconds 40] [--clients 30] [--studies 200]`.

Each client is a user with a shared study of their own, who acts every ten seconds while another user's job keeps a
worker busy. An action ends when its page is drawn, perhaps with the progress bar of a job of its own.
Then the server's memory is read as more and more studies are opened. WHYFORE_DATABASE_URL is heeded.
"""

import argparse
import os
import random
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from uuid import uuid4

import numpy as np
import psutil

from benchmarks.timing import heading, row, seconds
from core.study.examples import EXAMPLES
from core.workspace.store import Saved, Store
from tests.browser.driver import Server
from tests.hosting.tab import Tab

EVERY = 10


def _visiting(page: str) -> Callable[[Tab], object]:
    return lambda tab: tab.visit(page)


# In this order, since an edit needs its page.
ACTIONS: dict[str, Callable[[Tab], object]] = {
    "open Start": _visiting(""),
    "open Data": _visiting("data"),
    "save an edit": lambda tab: tab.type("Outcome’s unit", uuid4().hex[:6]),
    "open Graph": _visiting("graph"),
    "open Effect": _visiting("effect"),
    "undo": lambda tab: tab.click("Undo"),
    "open Checks": _visiting("checks"),
    "open Segments": _visiting("segments"),
    "open Report": _visiting("report"),
}


class Team:
    def __init__(self, server: Server) -> None:
        self.server, self.process = server, psutil.Process(server.process.pid)
        self.store = Store(server.home, os.environ.get("WHYFORE_DATABASE_URL"))
        self._first = self._create("first")
        with self.tab("first") as tab:
            for page in ("data", "graph", "effect", "checks", "segments", "report"):
                tab.visit(page, self._first.id).settle()

    def tab(self, user: str) -> Tab:
        return Tab(self.server.url, {"X-User": user})

    def study(self, user: str) -> Saved:
        """With its results at hand, as for someone who comes back to their work."""
        saved = self._create(user)
        shutil.copytree(self._first.folder / "results", saved.folder / "results")
        self.store.edit(user, saved.id, lambda study: study.changed(title=user))
        self.store.share(user, saved.id, "first", "viewer")
        return saved

    def _create(self, user: str) -> Saved:
        return self.store.create(user, lambda files: files.add_example(EXAMPLES["campaign"]))

    def keep_a_job_running(self, done: Event) -> None:
        saved = self.study("busy")
        with self.tab("busy") as tab:
            while not done.is_set():
                self.store.edit("busy", saved.id, lambda study: study.changed(seed=study.seed + 1))
                tab.visit("segments", saved.id)
                while any("-running" in button.id for button in tab.all("button")) and not done.is_set():
                    tab.idle(0.2)

    def work(self, saved: Saved, number: int, begin: float, duration: float) -> Iterator[tuple[str, float]]:
        due = begin + random.Random(number).uniform(0, EVERY)
        with self.tab(saved.user) as tab:
            tab.visit("data", saved.id)
            for name, act in islice(cycle(ACTIONS.items()), number % len(ACTIONS), None):
                if due > begin + duration:
                    return
                tab.idle(due - time.monotonic())
                took = seconds(partial(act, tab))
                assert not [alert for alert in tab.all("alert") if alert.format == alert.ERROR], name
                yield name, took
                due += EVERY


def response_times(team: Team, clients: int, duration: float) -> None:
    studies, done = [team.study(f"user{number}") for number in range(clients)], Event()
    times = defaultdict(list)
    with ThreadPoolExecutor(clients + 1) as pool:
        job, begin = pool.submit(team.keep_a_job_running, done), time.monotonic() + clients / 6
        runs = [pool.submit(list, team.work(saved, number, begin, duration)) for number, saved in enumerate(studies)]
        time.sleep(begin - time.monotonic())
        cpu = sum(team.process.cpu_times()[:2])
        try:
            for run in runs:
                for name, took in run.result():
                    times[name].append(took)
        finally:
            done.set()
        cpu = sum(team.process.cpu_times()[:2]) - cpu
        job.result()
    everything = [took for name in times for took in times[name]]
    heading("action", "count", "median, s", "95th percentile, s", "slowest, s")
    for name, taken in [*((name, times[name]) for name in ACTIONS if times[name]), ("**all**", everything)]:
        row(name, len(taken), *(f"{it:.2f}" for it in np.percentile(taken, [50, 95, 100])))
    print(f"\nThe server used {cpu / len(everything):.3f} s of CPU an action, polling included.\n")


def memory(team: Team, studies: int) -> None:
    heading("studies opened", "server’s memory, MB")
    for number in range(1, studies + 1):
        with team.tab("reader") as tab:
            tab.visit("effect", team.study("reader").id)
        if number % max(studies // 5, 1) == 0 or number == 1:
            row(number, round(team.process.memory_info().rss / 1e6))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--seconds", 40), ("--clients", 30), ("--studies", 200)):
        parser.add_argument(name, type=int, default=default)
    asked, _ = parser.parse_known_args()
    with TemporaryDirectory() as home:
        server = Server(Path(home), user_header="X-User", trusted_proxies="127.0.0.1").start()
        try:
            team = Team(server)
            response_times(team, asked.clients, asked.seconds)
            memory(team, asked.studies)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
