"""A percentile, from a file to its report; and segments where no rows can be recommended."""

from playwright.sync_api import expect

from benchmarks.outcomes import estimated
from benchmarks.segment_kinds import BY, WORLDS
from tests.browser.test_kinds import answer_if_randomised, press
from tests.browser.test_segments import downloaded, open_tab


def test_a_percentile_goes_from_a_file_to_its_report(app):
    frame = WORLDS["quantile"].frame(1, True)[["t", "y", "flag"]].rename(columns={"y": "wait"})
    app.upload("waits.csv", frame.to_csv(index=False).encode())
    app.choose("Treatment", "t")
    app.choose("Outcome", "wait")
    press(app, "Its median or a percentile")
    app.choose("Which percentile?", "90th percentile")
    effect = estimated(frame, {"treatment": "t", "outcome": "wait", "quantile": 0.9, "confounders": []}).effect
    expect(answer_if_randomised(app)).to_contain_text(f"raises the 90th percentile of “wait” by {effect:.2f}")
    expect(app.main.locator(".st-key-quantiles")).to_contain_text("Percentile of “wait”")
    app.go("segments")
    with app.rerun():
        app.pick(app.main.get_by_test_id("stMultiSelect"), "flag")
    expect(app.main).to_contain_text("varies, most with “flag”")
    app.go("report")
    report = app.page.frame_locator("iframe").locator("body")
    expect(report).to_contain_text("The effect at every percentile")
    expect(report).to_contain_text("The groups that differ most")


def test_prices_get_a_list_of_elasticities_and_no_advice(app):
    frame = WORLDS["price"].frame(1, True)
    app.open("segments", frame.drop(columns="truth"), question=WORLDS["price"].question, segments={"by": BY})
    expect(app.main).to_contain_text("The effect of a 1% rise in “t” on “y” varies, most with “flag”")
    open_tab(app, "Whom to treat")
    expect(app.main).to_contain_text("depends on your margin")
    rows = downloaded(app, "Download the list")
    assert "treat" not in rows and (rows.effect - frame.truth).abs().mean() < 0.2
