"""A few staggered launches, split by start and by subgroup."""

import numpy as np
from playwright.sync_api import expect

from benchmarks.designs import PANEL, echoing, long


def test_a_few_launches_are_split_by_start_and_by_subgroup(app):
    frame = long(100 + echoing(np.random.default_rng(0), 24, 20), [12, 12, 15, 15] + [20] * 20, 6)
    frame["format"] = np.where(frame["unit"] % 2, "mall", "street")
    app.open("graph", frame, question=PANEL)
    app.choose("Also give an effect for each", "format")
    with app.rerun():
        app.main.locator("[class*=st-key-asked-by_cohort]").get_by_text("Yes").click()
    app.choose("In the average, count once", "Each unit")
    app.click("Estimate the effect")
    expect(app.main.locator(".wf-sentence").first).to_contain_text("each unit counting once")
    expect(app.main.locator(".st-key-cohorts")).to_contain_text("From 15 (2 units)")
    expect(app.main.locator(".st-key-subgroups")).to_contain_text("mall (2 units)")
