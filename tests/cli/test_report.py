"""The report, in a real browser."""

import shutil

import pytest
from commands import csv
from helpers import long, seasonal, shops
from playwright.sync_api import sync_playwright

HOSTILE = '<img src=x onerror="document.title=1"></td><script>document.title=1</script> $x^$ 東京'


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("the report's test needs Chromium; install it, as with `apt-get install chromium`")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def opened(browser, tmp_path):
    def opened():
        page, requests = browser.new_page(viewport={"width": 900, "height": 700}, offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address := (tmp_path / "report.html").as_uri())
        assert {url for url in requests if not url.startswith("data:")} == {address}
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
        return page

    return opened


@pytest.mark.parametrize("command", ["forecast", "backtest"])
def test_a_report_has_every_part_and_keeps_text_as_text(run, opened, command):
    frame = shops().replace({"tea": HOSTILE})
    options = ["--holidays", "US", "--hierarchy", "total", "item", "--report", "report.html"]
    assert run(csv(frame), *options, command=(command, "in.csv", "-H", "7"))[0] == 0
    page = opened()
    assert page.title() == f"{command.title()} of in.csv" and page.locator("script").count() == 0
    parts = {"Forecasts", "What the forecast is made of", "Effects", "Backtest against seasonal naive"}
    assert set(page.locator("h2").all_inner_texts()) == parts | {"The series that do worst"}
    assert page.locator("img").count() == 3 and HOSTILE in page.inner_text("body")
    assert "Memorial Day" in page.inner_text("body")


def test_many_series_give_a_small_page(run, opened, tmp_path):
    assert run(csv(long(seasonal(3000, 30))), "--corrector", "pretrained", "--report", "report.html")[0] == 0
    assert "3,000 series" in opened().inner_text("body") and (tmp_path / "report.html").stat().st_size < 500_000


def test_a_history_too_short_to_test_on_says_so(run, opened):
    assert run("y\n1\n2\n3\n", "--report", "report.html")[0] == 0
    assert "too short to test on" in opened().inner_text("body")
