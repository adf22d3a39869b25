"""The journey in a stock Firefox, which Playwright cannot drive."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from servers import eventually, needs


@pytest.fixture
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = needs(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox on PATH")
    options.add_argument("-headless")
    options.set_preference("intl.accept_languages", "zh-CN")
    # Whatever Firefox would fetch from its makers goes to a closed port here. Loopback is never proxied.
    for name, value in {"type": 1, "http": "127.0.0.1", "http_port": 9, "ssl": "127.0.0.1", "ssl_port": 9}.items():
        options.set_preference(f"network.proxy.{name}", value)
    service = webdriver.FirefoxService(needs(shutil.which("geckodriver"), "geckodriver on PATH"))
    with webdriver.Firefox(options, service) as driver:
        driver.implicitly_wait(25)
        yield driver


def test_signing_in_going_back_and_clicking_twice(firefox, stack, leaks):
    def find(selector):
        found = firefox.find_element(By.CSS_SELECTOR, selector)
        eventually(lambda: firefox.execute_script("return document.readyState") == "complete")
        return found

    def press(selector):
        firefox.execute_script("arguments[0].click()", find(selector))

    firefox.get(f"{stack.url}/start?method=pca-ann")
    find("#token").send_keys(stack.token)
    press("[data-step] .btn-primary")
    find("#file").send_keys(str(leaks))
    press("[data-step] .btn-primary")
    press("[name=next]")
    press("[value=settings]")
    assert find("[role=alert]").text == "请选择要预测的列。"
    Select(find("#target")).select_by_visible_text("leak_size")
    press("[value=settings]")
    find("#name").send_keys("火狐")
    firefox.execute_async_script("setTimeout(arguments[0], 1000)")
    firefox.back()
    find("[name='role.2'] [value=target]:checked")
    press("[value=settings]")
    assert find("#name").get_attribute("value") == "火狐"
    firefox.execute_script("arguments[0].click(); arguments[0].click()", find("[value=run]"))
    eventually(lambda: "/jobs/" in firefox.current_url)
    find(".chart .main-svg")
    assert "在未见数据上" in find("#conclusion").text
    assert len(stack.client.jobs(search="火狐")) == 1
