import shutil

import pytest

from tests.web.browsing import VIEWS, browsing, fill

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_chromium_shows_every_view_by_keyboard_and_loads_nothing_from_elsewhere(repo):
    fill(repo)
    with browsing(repo) as site, playwright.sync_playwright() as driver:
        for path in VIEWS:
            site.settled(path)
        page = driver.chromium.launch(executable_path=CHROMIUM).new_page()
        loaded, dialogs = [], []
        page.on("request", lambda request: loaded.append(request.url))
        page.on("dialog", lambda dialog: dialogs.append(dialog))
        page.goto(site.url)
        for name in ("Review", "Timeline", "Agents", "Search"):
            page.get_by_role("link", name=name, exact=True).press("Enter")
            page.get_by_role("heading", name=name, exact=True).wait_for()
        page.get_by_label("Query").fill("gives up")
        page.keyboard.press("Enter")
        page.locator("article h2 a").first.press("Enter")
        page.get_by_role("heading", name="Anchors").wait_for()
        backgrounds = set()
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert (len(backgrounds), dialogs) == (2, [])
    assert all(url.startswith(f"http://{site.address}/") for url in loaded)
