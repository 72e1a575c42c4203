import os
import subprocess
import sys
import zipfile

import pytest
from hypothesis import HealthCheck, settings

from core.base.work import ONE_THREAD_EACH
from scripts.servers import INSTRUCTION, find_postgres

os.environ.update(ONE_THREAD_EACH)
settings.register_profile(
    "steady", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("steady")


@pytest.fixture(scope="session")
def postgres():
    from tests.hosting.postgres import Postgres

    if not find_postgres():
        pytest.skip(INSTRUCTION)
    server = Postgres().start()
    yield server
    server.remove()


@pytest.fixture(scope="session")
def proxied(tmp_path_factory):
    """A server that takes the user's name from the header X-User. Its studies outlast a test."""
    from tests.browser.driver import Server

    with Server(tmp_path_factory.mktemp("home"), user_header="X-User", trusted_proxies="127.0.0.1") as server:
        yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def database_url(postgres):
    return postgres.new_database()


@pytest.fixture(scope="session")
def installed(tmp_path_factory, pytestconfig):
    """A folder that holds what the wheel puts in site-packages."""
    built, site = tmp_path_factory.mktemp("wheel"), tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", built]
    subprocess.run(build, cwd=pytestconfig.rootpath, check=True)
    zipfile.ZipFile(next(built.glob("*.whl"))).extractall(site)
    return site
