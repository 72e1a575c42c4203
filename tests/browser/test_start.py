from playwright.sync_api import expect


def test_an_example_shows_its_truth_and_can_be_deleted(app):
    app.visit()
    app.page.locator(".st-key-example-campaign button").click()
    expect(app.main.locator(".wf-answer")).to_contain_text("wrong sign")
    expect(app.main.locator(".st-key-effect")).to_contain_text("True effect")
    app.settle()
    study_id = app.study_id
    app.go("start")
    app.page.locator(f".st-key-more-{study_id} button").first.click()
    app.page.locator(f".st-key-delete-{study_id} button").click()
    app.settle()
    expect(app.page.locator(f".st-key-open-{study_id}")).to_have_count(0)
    assert not (app.server.home / "studies" / study_id).exists()


def test_a_pasted_table_becomes_a_study(app):
    app.visit()
    app.main.get_by_role("button", name="Paste a table").click()
    app.page.get_by_label("Copy cells").fill("coupon\tspend\nyes\t1,5\nno\t2,25\nno\t3\n")
    app.page.get_by_role("button", name="Use this table").click()
    expect(app.main).to_contain_text("3 rows")


def test_bad_files_get_a_cause_and_a_remedy(app):
    app.upload("empty.csv", b"")
    expect(app.main.get_by_test_id("stAlert").first).to_contain_text("empty")
    app.visit()
    file = {"name": "cut.whyfore", "mimeType": "application/zip", "buffer": b"PK"}
    app.page.locator("input[type=file]").set_input_files(file)
    expect(app.main.get_by_test_id("stAlert")).to_contain_text("Export the study again")
