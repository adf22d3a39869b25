"""A user in a browser."""

from contextlib import contextmanager

from playwright.sync_api import expect

from riskmill.core import methods

expect.set_options(timeout=20_000)


@contextmanager
def visiting(browser, stack, **options):
    """A signed-in page that must raise no error, open no dialog but a question, and ask no other host."""
    page, faults = browser.new_page(**options), []
    page.questions = []

    def answer(dialog):
        (page.questions if dialog.type == "confirm" else faults).append(dialog.message)
        dialog.accept()

    def heed(note):
        is_refusal = any(word in note.text for word in ("401", "422", "net::ERR_"))
        if note.type == "error" and not is_refusal:
            faults.append(note.text)

    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", answer)
    page.on("console", heed)
    page.on("request", lambda sent: sent.url.startswith((stack.url, "data:", "blob:")) or faults.append(sent.url))
    page.goto(f"{stack.url}/sign-in?token={stack.token}")
    yield page
    page.close()
    assert faults == [], faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    expect(page.locator("[data-step][aria-busy]")).to_have_count(0)
    page.wait_for_load_state()


def task(page, method):
    return page.get_by_role("region", name=methods.find(method).task)


def start(page, method, table, folder, name="风险表.csv", target=None):
    """Go as far as the columns step, and there answer which column is to be predicted."""
    table.to_csv(folder / name, index=False)
    task(page, method).get_by_role("link", name="Use my table").click()
    page.get_by_label("A file").set_input_files(folder / name)
    press(page, "Read the table")
    press(page, "Next: columns")
    if target:
        page.get_by_label(f"Role of {target}", exact=True).select_option("target")


def finished(page):
    expect(page.get_by_role("region", name="Conclusion")).to_be_visible(timeout=180_000)
    expect(page.locator(".chart:not(:has(.main-svg))")).to_have_count(0)
    return page.url.split("/")[-1]


def downloaded(page, element):
    with page.expect_download() as download:
        element.click()
    return download.value
