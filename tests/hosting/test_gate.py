"""The real server, met without a browser."""

import subprocess
import sys

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from core.study.examples import EXAMPLES
from core.study.study import Study
from core.workspace.people import LOCAL_OWNER
from core.workspace.store import Store
from tests import plain
from tests.browser.driver import ROOT, Server
from tests.hosting.nginx import Nginx
from tests.hosting.tab import Tab

ANN, VI = {"X-User": "Ann"}, {"X-User": "vi"}


def get(url, headers=None, **client):
    with httpx.Client(trust_env=False, timeout=120, **client) as http:
        return http.get(url, headers=headers)


@pytest.fixture
def shared(proxied):
    """The id of a study of Ann's, which Vi may view."""
    store = Store(proxied.home)
    quick = {"estimate": {"method": "regression"}, "checks": {"run": ["overlap"]}, "report": {"omit": ["segments"]}}
    saved = store.create("ann", lambda files: files.add_example(EXAMPLES["stones"]).changed(**quick))
    store.share("ann", saved.id, "vi", "viewer")
    return saved.id


def test_the_proxy_must_name_one_real_user(proxied):
    assert get(proxied.url, {**ANN, "X-Forwarded-For": "192.0.2.7"}).status_code == 200
    for headers in ({}, {"X-User": "local"}, [("X-User", "ann"), ("X-User", "vi")], {"X-Whyfore-User": "ann"}):
        assert get(proxied.url, headers).status_code == 403
    assert get(f"{proxied.url}/health").json() == {"database": "ok", "disk": "ok"}


@pytest.mark.skipif(sys.platform != "linux", reason="Needs a second loopback address.")
def test_the_header_counts_only_from_the_proxy(proxied):
    elsewhere = httpx.HTTPTransport(local_address="127.0.0.2")
    reply = get(proxied.url, {**ANN, "X-Forwarded-For": "127.0.0.1"}, transport=elsewhere)
    assert (reply.status_code, "did not come through" in reply.text) == (403, True)


def test_a_client_cannot_name_itself_and_another_site_cannot_connect(proxied, shared):
    with Tab(proxied.url, {"X-User": "eve", "X-Whyfore-User": "ann"}) as tab:
        assert "is not shared with you" in tab.visit("data", shared).text
    with pytest.raises(InvalidStatus):
        Tab(proxied.url, {**ANN, "Origin": "https://other.example"})
    assert "does not know itself" in get(proxied.url, {**ANN, "Host": "other.example"}).text


def test_an_upload_goes_only_to_the_users_own_page(proxied):
    with Tab(proxied.url, ANN) as tab, httpx.Client(trust_env=False, timeout=120) as http:
        token = {"X-Xsrftoken": http.get(f"{proxied.url}/_stcore/health").cookies["_streamlit_xsrf"]}
        url = f"{proxied.url}/_stcore/upload_file/{tab.visit('').session_id}/one"
        replies = [http.put(url, files={"file": b"a\n1\n"}, headers=token | user) for user in (VI, ANN)]
    assert [reply.status_code for reply in replies] == [403, 204]


def test_a_viewer_sees_results_on_every_page_and_changes_nothing(proxied, shared):
    store = Store(proxied.home)
    before = store.load("ann", shared)
    with Tab(proxied.url, VI) as tab:
        for page in [*sorted({file.stem for file in ROOT.glob("pages/*.py")} - {"start", "data"}), "data"]:
            tab.visit(page, shared).settle()
            assert "View only" in tab.text
            assert "fault of its own" not in tab.text, page
            assert page != "effect" or tab.all("plotly_chart")
        assert tab.widget("text_input", "Outcome’s unit").disabled
        tab.type("Outcome’s unit", "stones")
    assert (store.load("ann", shared), store.history("ann", shared)) == (before, [])


def test_a_download_is_for_one_user_and_ends_with_the_share(proxied, shared):
    with Tab(proxied.url, VI) as tab:
        url = proxied.url + tab.visit("report", shared).settle().download("The whole study")
        # On a busy server, many runs end before the browser asks.
        for _ in range(3):
            tab.visit("graph")
        assert [get(url, user).status_code for user in (VI, ANN)] == [200, 404]
        Store(proxied.home).share("ann", shared, "vi", None)
        assert get(url, VI).status_code == 403


def sees_local_study(url, home, headers):
    saved = Store(home).create(LOCAL_OWNER, lambda files: Study(title="Mine alone"))
    with Tab(url, headers) as tab:
        return "Mine alone" in tab.visit("data", saved.id).text


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("laptop"), command=plain.COMMAND, jobs_at_once=1).start()
    yield server
    server.stop()
    assert "Traceback" not in server.log.read_text()


def as_local_user(server):
    return {"Cookie": f"whyfore_local_{server.port}={(server.home / 'local.key').read_text()}"}


def test_a_laptop_needs_nothing_of_the_hosting_extra(laptop):
    saved = Store(laptop.home).create(LOCAL_OWNER, lambda files: Study(data=files.add("a.csv", b"t,y\n0,1\n1,3\n")))
    with Tab(laptop.url, as_local_user(laptop)) as tab:
        assert "has 2 rows" in tab.visit("data", saved.id).settle().text
        assert "Open example" in tab.visit("").text
    assert '"event"' not in laptop.log.read_text()


def test_no_header_makes_a_visitor_behind_a_bare_proxy_the_local_user(laptop, tmp_path):
    nginx = Nginx(tmp_path).bare(laptop.port).start()
    try:
        url = f"http://127.0.0.1:{nginx.port}"
        page = get(url)
        assert "HttpOnly" in page.headers["set-cookie"]
        assert not sees_local_study(url, laptop.home, {"Origin": laptop.url, "Cookie": page.headers["set-cookie"]})
    finally:
        nginx.stop()
    assert sees_local_study(laptop.url, laptop.home, as_local_user(laptop))
    assert not sees_local_study(laptop.url, laptop.home, {**as_local_user(laptop), "X-Forwarded-For": "192.0.2.7"})


# The server, with every attempt to reach another host stopped and logged.
WATCHED = """
import sys
def watch(event, arguments):
    host = {"socket.getaddrinfo": lambda: arguments[0], "socket.connect": lambda: arguments[1][0]}.get(event, str)()
    if host not in ("", None, "127.0.0.1", "localhost", "0.0.0.0"):
        print("Reached for", host, flush=True)
        raise PermissionError
sys.addaudithook(watch)
from whyfore.cli import main
main()
"""


@pytest.mark.parametrize("single_user", [False, True])
def test_beyond_loopback_the_local_user_must_be_asked_for_and_no_other_host_is_asked(tmp_path, single_user):
    command = sys.executable, "-c", WATCHED
    server = Server(
        tmp_path, command, arguments=["--address", "0.0.0.0"], single_user=single_user, jobs_at_once=1
    ).start()
    try:
        assert "door.js" not in get(server.url).text
        assert sees_local_study(server.url, tmp_path, {"Origin": server.url}) == single_user
        assert not sees_local_study(server.url, tmp_path, {"Forwarded": "for=192.0.2.7"})
    finally:
        server.stop()
    assert "Reached for" not in server.log.read_text()


@pytest.mark.parametrize(
    ("setting", "words"), [("user_header", "needs WHYFORE_TRUSTED_PROXIES"), ("storage_url", "`hosting` extra")]
)
def test_the_server_does_not_start_half_configured(tmp_path, setting, words):
    environment = Server(tmp_path, **{setting: "given"}).environment
    ended = subprocess.run(plain.COMMAND, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, words in ended.stderr) == (2, True)
