import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

LOCAL = ("file:", "http://127.0.0.1:")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=["--disable-gpu"],
            # Playwright would lift the limit that users' browsers put on writes to the history.
            ignore_default_args=["--disable-ipc-flooding-protection"],
        )


@pytest.fixture
def open_page(browser):
    page, trouble = browser.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(LOCAL) or trouble.append(request))

    def open_(place, width=1280, height=800):
        page.set_viewport_size({"width": width, "height": height})
        page.goto(place if isinstance(place, str) else place.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_
    page.close()
    assert trouble == []
