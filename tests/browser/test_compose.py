"""The Compose file's commands and variables, as plain processes on loopback."""

import os
import signal

import psutil
import pytest
from playwright.sync_api import expect

from core.workspace import host
from core.workspace.people import LOCAL_OWNER
from core.workspace.settings import PREFIX, Settings
from core.workspace.store import Store
from tests.browser.driver import Server
from tests.hosting.cluster import SERVICES, DaskCluster, until


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = DaskCluster(tmp_path_factory.mktemp("dask"), 2)
    yield cluster
    cluster.stop()


@pytest.fixture(scope="module")
def server(tmp_path_factory, cluster, postgres):
    home = tmp_path_factory.mktemp("home")
    ours = {"postgresql": postgres.new_database(), "tcp": cluster.address, "/storage": str(home.parent / "storage")}
    variables = SERVICES["app"]["environment"].items()
    settings = {name.removeprefix(PREFIX).lower(): ours[it.split(":")[0]] for name, it in variables}
    with Server(home, **settings) as server:
        yield server


def test_a_worker_killed_in_a_job_is_named_and_the_work_goes_on(app, cluster):
    store = Store.of(Settings(home=app.server.home, **app.server.settings))
    app.upload("trial.csv", b"t,y\n" + b"0,1\n1,3\n0,2\n1,4\n" * 30)
    expect(app.main).to_contain_text("has 120 rows")
    study_id = app.study_id
    assert store.load(LOCAL_OWNER, study_id).files.digests()
    assert not (app.server.home / "studies").exists()

    def hosts():
        """The ids of the workers that run a job."""
        found = cluster.client.run(lambda: host._guest and host._guest.running and os.getpid())
        return [pid for pid in found.values() if pid]

    app.settle()
    until(lambda: not hosts())
    # A job whose process is paused cannot finish, however fast the machine is.
    children = [child for nanny in cluster.workers for child in psutil.Process(nanny.pid).children(recursive=True)]
    paused = [child for child in children if "LokyProcess" in " ".join(child.cmdline())]
    for process in paused:
        process.suspend()
    store.edit(LOCAL_OWNER, study_id, lambda study: study.changed(columns={"y": "category"}))
    app.page.reload()
    os.kill(until(hosts)[0], signal.SIGKILL)
    try:
        expect(app.main).to_contain_text("The worker that ran this computation has stopped")
    finally:
        # Resumed, it would finish so small a job before it noticed that its worker was gone.
        for process in paused:
            process.kill()
    app.click("Try again")
    expect(app.main).to_contain_text("4 levels")
