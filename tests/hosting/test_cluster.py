import json
import os
import signal
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from core.study.examples import EXAMPLES
from core.study.steps import checks, estimate
from core.study.study import Study
from core.workspace import cluster as cluster_module
from core.workspace import scheduler
from core.workspace.jobs import Jobs
from core.workspace.limits import Limits
from core.workspace.store import Store
from tests.hosting.buckets import S3_SECRET
from tests.hosting.cluster import ROOT, DaskCluster, kill, until
from tests.workspace.test_jobs import ended, succeeds, under_way
from tests.workspace.toy_steps import deaf, failing, gated, hoarding, polite, process_id, refusing, spreading
from whyfore.cli import command


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, buckets):
    cluster = DaskCluster(tmp_path_factory.mktemp("dask"), 2)
    yield cluster
    cluster.stop()
    assert S3_SECRET not in cluster.log.read_text()


@pytest.fixture
def jobs_on():
    made = []
    yield lambda address, limits=None: made.append(Jobs(1, limits, address)) or made[-1]
    for jobs in made:
        jobs.shut_down()


@pytest.fixture
def jobs(cluster, jobs_on):
    cluster.client.wait_for_workers(2, timeout=120)
    return jobs_on(cluster.address)


@pytest.fixture
def store(buckets, tmp_path):
    return Store.of(buckets.settings(buckets.new(), tmp_path / "home"))


@pytest.fixture
def saved(store):
    return store.create("ann", lambda files: Study())


def test_a_job_gives_the_figures_of_one_machine_and_leaves_no_copy(jobs, store, cluster, tmp_path):
    here, there = (
        it.create("ann", lambda files: files.add_example(EXAMPLES["stones"])) for it in (Store(tmp_path), store)
    )
    left_by_killed_workers = set(cluster.folder.rglob("job-*"))
    assert ended(jobs.start(there, checks.checks)).refusal is None
    assert there.analysis().has(estimate.estimate)
    assert there.analysis().get(estimate.estimate).interval == here.analysis().get(estimate.estimate).interval
    found, expected = (
        [it.evidence.text for it in each.analysis().get(checks.checks).results] for each in (there, here)
    )
    assert found == expected
    until(lambda: set(cluster.folder.rglob("job-*")) <= left_by_killed_workers)


def test_progress_parts_cancel_and_refusals_cross_the_cluster(jobs, saved):
    job = under_way(jobs.start(saved, polite))
    assert until(job.partial) == "a part"
    unheeding = under_way(jobs.start(saved, deaf))
    waiting = jobs.start(saved, refusing)
    until(lambda: "next in line" in waiting.progress()[1])
    job.cancel(), unheeding.cancel()
    assert ended(job).refusal is None and ended(unheeding).refusal is None
    assert str(ended(waiting).refusal) == "No. Ask otherwise."


def test_two_replicas_never_put_two_jobs_on_one_worker(jobs, jobs_on, cluster, store, tmp_path):
    other = jobs_on(cluster.address)
    studies = [store.create(user, lambda files: Study(title=str(tmp_path / "gate"))) for user in ("ann", "bob", "cy")]
    one, two = jobs.start(studies[0], gated), other.start(studies[1], gated)
    assert until(one.partial)[1] != until(two.partial)[1]
    third = other.start(studies[2], gated)
    until(lambda: third.ahead == 0)
    (tmp_path / "gate").touch()
    assert ended(third).refusal is None


def test_limits_hold_on_a_worker(jobs_on, cluster, saved):
    assert "more memory" in ended(jobs_on(cluster.address, Limits(memory_gb=0.2)).start(saved, hoarding)).refusal.cause


@pytest.mark.parametrize("fate", ["", "fail", "die"])
def test_tasks_spread_and_what_a_helper_fails_is_done_by_the_job(jobs, store, cluster, tmp_path, fate):
    saved = store.create("ann", lambda files: Study(title=str(tmp_path), outcome_unit=fate))
    assert ended(jobs.start(saved, spreading)).refusal is None
    squares, elsewhere = zip(*saved.analysis().get(spreading), strict=True)
    assert squares == tuple(index**2 for index in range(8))
    assert any(elsewhere) == (not fate)
    assert len(list(tmp_path.glob("arrived-*"))) == 1, "the data travel once"
    assert "4111" not in cluster.log.read_text()
    until(lambda: not cluster.client.who_has())


def test_a_killed_worker_costs_one_job_and_no_edit(jobs, store, tmp_path):
    anns, bobs = (store.create(user, lambda files: Study(title=str(tmp_path / "gate"))) for user in ("ann", "bob"))
    doomed, spared = jobs.start(anns, gated), jobs.start(bobs, gated)
    until(spared.partial)
    store.edit("ann", anns.id, lambda study: study.changed(seed=7))
    os.kill(until(doomed.partial)[1], signal.SIGKILL)
    assert "worker that ran this computation has stopped" in ended(doomed).refusal.cause
    assert spared.running
    (tmp_path / "gate").touch()
    assert ended(spared).refusal is None
    anns = store.load("ann", anns.id)
    assert anns.study.seed == 7
    jobs.forget(doomed)
    assert ended(jobs.start(anns, gated)).refusal is None


def test_workers_that_see_the_servers_disk_need_no_storage(jobs, tmp_path):
    assert succeeds(jobs, Store(tmp_path).create("ann", lambda files: Study()))


def test_a_fault_is_logged_on_the_worker_without_the_cell_that_caused_it(jobs, saved, cluster):
    assert "fault of its own" in ended(jobs.start(saved, failing)).refusal.cause
    assert "in failing" in cluster.log.read_text()
    assert "5500-0000" not in cluster.log.read_text()


def test_the_command_gives_the_same_output_with_a_scheduler(jobs, cluster):
    arguments = ["run", "--json", str(EXAMPLES["stones"].file)]
    env = os.environ | {"WHYFORE_SCHEDULER": cluster.address}
    spread = subprocess.check_output([sys.executable, "-m", "whyfore", *arguments], cwd=ROOT, env=env)
    assert json.loads(spread) == json.loads(CliRunner().invoke(command, arguments).stdout)


def test_a_cluster_with_no_worker_another_version_or_no_scheduler_is_named(jobs_on, saved, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "PATIENCE", 0)
    empty = DaskCluster(tmp_path, 0)
    try:
        jobs = jobs_on(empty.address)
        assert "no worker" in ended(jobs.start(saved, process_id)).refusal.cause
        monkeypatch.setattr(cluster_module, "PATIENCE", 120)
        empty.add_workers(1, WHYFORE_CODE_VERSION="older")
        assert "another version of Whyfore" in ended(jobs.start(saved, refusing)).refusal.cause
        monkeypatch.setattr(scheduler, "CONNECT_SECONDS", 1)
        kill(empty.scheduler)
        assert "cannot be reached" in ended(jobs.start(saved, polite)).refusal.cause
    finally:
        empty.stop()
    assert "cannot be reached" in ended(jobs_on(empty.address).start(saved, deaf)).refusal.cause
