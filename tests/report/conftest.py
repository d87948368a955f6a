import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
QUIET += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = os.environ.get("SAMESPLIT_BROWSER") or next(
        filter(None, map(shutil.which, names)), ""
    )
    if not program:
        stop = pytest.fail if os.environ.get("SAMESPLIT_REQUIRE_BROWSER") else pytest.skip
        stop("needs Chromium: run `apt-get install chromium`, or set SAMESPLIT_BROWSER to its path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser):
    """A tab that fails the test on a console error, a dialog or a request to another origin."""
    problems, origins = [], set()
    tab = browser.new_page()
    tab.set_default_timeout(120_000)
    tab.on("console", lambda line: line.type == "error" and problems.append(line.text))
    tab.on("pageerror", lambda error: problems.append(str(error)))
    tab.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda request: origins.add(urlsplit(request.url).netloc))
    yield tab
    tab.close()
    assert not problems
    assert len(origins) <= 1
