"""Chromium and Firefox behind one small interface.

Playwright drives only its own build of Firefox, so the system's is driven by Mozilla's Marionette.
"""

import contextlib
import shutil
import socket
import time

import pytest


class Browser:
    """Each driver gives `visit`, `run`, `click`, `type`, `press`, `choose` and `reload`."""

    def texts(self, selector):
        """Of the elements that are in sight."""
        script = """selector => [...document.querySelectorAll(selector)]
            .filter(node => node.matches("option") || node.checkVisibility())
            .map(node => node.innerText.replace(/\\s+/g, " ").trim())"""
        return self.run(script, selector)

    def value(self, selector):
        return self.run("selector => document.querySelector(selector).value", selector)

    @property
    def address(self):
        return self.run("() => location.href")

    def go(self, steps):
        """Back or forward."""
        left = self.address
        self.run("steps => { setTimeout(() => history.go(steps)) }", steps)
        self.wait_until("left => location.href !== left && document.readyState == 'complete'", left)

    def wait_until(self, script, argument=None):
        for _ in range(400):
            with contextlib.suppress(self.navigation_error):
                if self.run(script, argument):
                    return
            time.sleep(0.05)
        pytest.fail(f"The page never came to {script}")


class Chromium(Browser):
    def __init__(self, page):
        from playwright.sync_api import Error

        self.navigation_error = Error
        self.page = page

    def visit(self, address):
        self.page.goto(address)

    def run(self, script, argument=None):
        return self.page.evaluate(script, argument)

    def click(self, selector):
        self.page.locator(selector).first.click()

    def type(self, selector, text):
        self.page.locator(selector).press_sequentially(text)

    def press(self, key):
        self.page.keyboard.press(key)

    def choose(self, selector, value):
        self.page.select_option(selector, value)

    def reload(self):
        self.page.reload()


class Firefox(Browser):
    def __init__(self, driver):
        from marionette_driver.errors import MarionetteException

        self.navigation_error = MarionetteException
        self.driver = driver

    def visit(self, address):
        self.driver.navigate(address)

    def run(self, script, argument=None):
        return self.driver.execute_script(f"return ({script})(arguments[0])", [argument])

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def type(self, selector, text):
        self.driver.find_element("css selector", selector).send_keys(text)

    def press(self, key):
        from marionette_driver.keys import Keys

        code = getattr(Keys, key.upper(), key)
        self.driver.actions.sequence("key", "keyboard").key_down(code).key_up(code).perform()

    def choose(self, selector, value):
        self.click(f'{selector} option[value="{value}"]')

    def reload(self):
        """The driver's own refresh is a forced one, after which no page keeps its place."""
        self.run("() => { document.body.id = 'old'; setTimeout(() => location.reload()) }")
        self.wait_until("() => document.readyState == 'complete' && document.body.id != 'old'")


def _find(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.skip(f"{names[0]} is not on PATH, so the page is not tested in it")


@contextlib.contextmanager
def chromium():
    path = _find("chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield Chromium(playwright.chromium.launch(executable_path=path, args=flags).new_page())


@contextlib.contextmanager
def firefox(folder):
    path = _find("firefox-esr", "firefox")
    marionette = pytest.importorskip("marionette_driver.marionette")
    driver = marionette.Marionette(
        bin=path,
        port=_free_port(),
        headless=True,
        prefs={"network.dns.disabled": True},  # Firefox would otherwise call its own services.
        gecko_log=str(folder / "firefox.log"),
        workspace=str(folder),
    )
    try:
        driver.start_session()
        yield Firefox(driver)
    finally:
        driver.quit(in_app=False)
        driver.cleanup()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
