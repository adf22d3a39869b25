import pytest
from playwright.sync_api import expect


@pytest.fixture
def page(browser, stack):
    """A signed-in page that must log no error and ask no other host."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda note: note.type == "error" and "422" not in note.text and faults.append(note.text))
    page.on("request", lambda sent: sent.url.startswith((stack.url, "data:", "blob:")) or faults.append(sent.url))
    page.goto(f"{stack.url}/sign-in?token={stack.token}")
    yield page
    page.close()
    assert faults == []


def test_from_upload_to_the_front(page, leaks):
    page.set_input_files("#file", leaks)
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("button", name="Next").click()
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("Rules", exact=True).fill("1")
    page.get_by_label("Folds").fill("2")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("alert")).to_contain_text("a count from 2")
    expect(page.get_by_label("Folds")).to_have_value("2")
    page.get_by_label("Rules", exact=True).fill("3..5")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("img", name="Pareto front")).to_be_visible(timeout=120_000)
    expect(page.locator("#rules")).to_contain_text("rules")


def test_an_example_can_be_started_and_cancelled(page):
    page.get_by_role("button", name="Learn readable rules").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("link", name="Jobs").click()
    expect(page.get_by_role("row").nth(1)).to_contain_text("cancelled")


def test_the_api_docs_work_offline(page):
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("Score new rows")).to_be_visible()


def test_pasted_cells_are_previewed_and_corrected(page):
    page.get_by_label("cells pasted").fill("Survey\n名称\t土质\t深度\n" + "甲\t软\t1,5\n乙\t硬\t2\n" * 3)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("Left out above the table: row 1")).to_be_visible()
    expect(page.get_by_role("cell", name="1.5").first).to_be_visible()
    page.get_by_label("Order of 土质").fill("硬, 软")
    page.get_by_label("Role of 深度").select_option("ignore")
    page.get_by_role("button", name="Read again").click()
    expect(page.get_by_role("row", name="土质 grade")).to_be_visible()
    expect(page.get_by_label("Role of 深度")).to_have_value("ignore")
