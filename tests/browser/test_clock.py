import re
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from core.workspace.people import LOCAL_OWNER


# Their clocks are 25 hours apart, so the date in at least one is not the server's.
@pytest.mark.parametrize("zone", map(ZoneInfo, ["Pacific/Kiritimati", "Pacific/Pago_Pago"]), ids=str)
def test_times_are_the_browsers(app, zone):
    frame = pd.DataFrame({"t": [0, 1] * 100, "y": np.random.default_rng(0).normal(size=200)})
    quick = {"estimate": {"method": "regression"}, "checks": {"run": ["overlap"]}, "report": {"omit": ["segments"]}}
    app.page.context.new_cdp_session(app.page).send("Emulation.setTimezoneOverride", {"timezoneId": zone.key})
    began = datetime.now(zone)
    app.open("report", frame, question={"treatment": "t", "outcome": "y", "confounders": []}, **quick)
    days = "|".join(f"{day.day} {day:%B %Y}" for day in (began, datetime.now(zone)))
    expect(app.main.frame_locator("iframe").first.locator("body")).to_contain_text(re.compile(days))

    saved, (tried,) = app.store.load(LOCAL_OWNER, app.study_id), app.store.history(LOCAL_OWNER, app.study_id)
    app.main.get_by_role("tab", name="Answers tried").click()
    expect(app.main.get_by_test_id("stTable")).to_be_visible()
    assert f"{datetime.fromtimestamp(tried.when, zone):%d %b %H:%M}" in app.text()
    app.visit()
    assert f"{datetime.fromtimestamp(saved.edited, zone):%b %Y, %H:%M}" in app.text()
