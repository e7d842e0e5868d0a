"""Headless Chromium, and the few moves that the tests of the page make with it."""

import os
import shutil
from typing import Any, Callable

from program import wait_for
from selenium import webdriver
from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1440,1000"""


class Browser:
    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or "chromium"
        for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        service = Service(shutil.which("chromedriver") or "chromedriver")
        self.driver = webdriver.Chrome(service=service, options=options)

    def when_there(self, selector: str, use: Callable[[Any], Any]) -> Any:
        """Waits for an element, which a poll may replace at any time, and uses it."""

        def attempt() -> list[Any]:
            try:
                by = "xpath" if selector.startswith("//") else "css selector"
                return [use(self.driver.find_element(by, selector))]
            except (NoSuchElementException, StaleElementReferenceException):
                return []

        return wait_for(attempt)[0]

    def click(self, selector: str) -> None:
        self.when_there(selector, lambda element: element.click())

    def enter(self, selector: str, text: str) -> None:
        keys = [Keys.CONTROL, "a", Keys.NULL, text or Keys.DELETE, Keys.ENTER]
        self.when_there(selector, lambda element: element.send_keys(*keys))

    def choose(self, selector: str, value: str) -> None:
        self.when_there(selector, lambda element: Select(element).select_by_value(value))

    def read(self, selector: str) -> str:
        """A control's value, or else the element's text with each run of blanks as one space."""
        script = "const [e] = arguments; return e.value ?? e.innerText ?? e.textContent"
        text = self.when_there(selector, lambda found: self.driver.execute_script(script, found))
        return " ".join(text.split())

    def expect(self, selector: str, part: str) -> None:
        try:
            wait_for(lambda: part in self.read(selector))
        except AssertionError:
            raise AssertionError(f"{selector} lacks {part!r}: {self.read(selector)!r}") from None

    def count(self, selector: str) -> int:
        return len(self.driver.find_elements("css selector", selector))

    def faults(self) -> list[str]:
        """What the page has logged since the last call, but for refused calls of the API."""
        messages = [entry["message"] for entry in self.driver.get_log("browser")]
        return [text for text in messages if "/api/" not in text or "Failed to load" not in text]
