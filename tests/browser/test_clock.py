from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from core.workspace.people import LOCAL_OWNER
from tests.browser.driver import App

# Their clocks are 25 hours apart, so the date in at least one is not the server's.
ZONES = "Pacific/Kiritimati", "Pacific/Pago_Pago"


def test_times_are_the_browsers(browser, server):
    frame = pd.DataFrame({"t": [0, 1] * 100, "y": np.random.default_rng(0).normal(size=200)})
    quick = {"estimate": {"method": "regression"}, "checks": {"run": ["overlap"]}, "report": {"omit": ["segments"]}}
    for zone in map(ZoneInfo, ZONES):
        with browser.new_context(timezone_id=zone.key) as context:
            app, began = App(server, context.new_page()), datetime.now(zone)
            app.open("report", frame, question={"treatment": "t", "outcome": "y", "confounders": []}, **quick)
            report = app.main.frame_locator("iframe").first.locator("body")
            expect(report).to_contain_text(f"{began:%Y}")
            assert any(f"{day.day} {day:%B %Y}" in report.inner_text() for day in (began, datetime.now(zone)))

            saved, (tried,) = app.store.load(LOCAL_OWNER, app.study_id), app.store.history(LOCAL_OWNER, app.study_id)
            app.main.get_by_role("tab", name="Answers tried").click()
            expect(app.main.get_by_test_id("stTable")).to_be_visible()
            assert f"{datetime.fromtimestamp(tried.when, zone):%d %b %H:%M}" in app.text()
            app.visit()
            assert f"{datetime.fromtimestamp(saved.edited, zone):%b %Y, %H:%M}" in app.text()
