import os
import subprocess
import sys
import urllib.request

import pytest
from playwright.sync_api import expect

from core.workspace.settings import variable
from tests.browser.driver import PATIENCE_MS
from tests.interface.worlds import ASKED, customers
from whyfore import analyse

NOTEBOOK = f"""
import core, pandas, whyfore
frame = pandas.read_csv("rows.csv").astype({{"tier": "category"}})
with whyfore.app(frame, browser=False, block=False, **{ASKED}) as served:
    print(served.url, whyfore.app(frame, browser=False, block=False).url, flush=True)
    input()
"""


def test_the_wheel_serves_a_frame_beside_the_users_core(browser, installed, tmp_path):
    (tmp_path / "core.py").touch()
    (tmp_path / "app.py").write_text("raise SystemExit")
    customers().to_csv(tmp_path / "rows.csv", index=False)
    environment = {**os.environ, "PYTHONPATH": str(installed), variable("home"): str(tmp_path / "home")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", NOTEBOOK], cwd=tmp_path, env=environment, **pipes) as notebook:
        asked, bare = notebook.stdout.readline().split()
        with browser.new_page() as page:
            page.goto(asked)
            effect = f"by {analyse(customers(), **ASKED).estimate.effect:.2f}"
            expect(page.get_by_test_id("stMain")).to_contain_text(effect, timeout=PATIENCE_MS)
            page.goto(bare)
            expect(page.get_by_test_id("stMain")).to_contain_text("400 rows", timeout=PATIENCE_MS)
        notebook.communicate("\n")
    assert notebook.returncode == 0 and asked.split("/")[2] == bare.split("/")[2]
    with pytest.raises(OSError, match="refused"):
        urllib.request.urlopen(asked)
