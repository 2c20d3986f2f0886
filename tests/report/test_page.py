import re
import shutil

import pytest

from vecsim.report import page as report_page
from vecsim.report import replay, writing

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = "disable-gpu disable-quic disable-background-networking disable-component-update disable-sync"


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=[f"--{flag}" for flag in FLAGS.split()]
        )


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page alone in a folder. Any console message, error or request for more fails the test."""
    tab, trouble = browser.new_page(offline=True), []
    path = tmp_path / "alone.html"
    tab.on("console", lambda message: trouble.append(message.text))
    tab.on("pageerror", trouble.append)
    tab.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))

    def show(html):
        path.write_text(html, "utf-8")
        tab.goto(path.as_uri())
        return tab

    yield show
    tab.close()
    assert trouble == []


@pytest.fixture(scope="module")
def html(road):
    return writing.write_report(road).read_text("utf-8")


def picture(tab):
    return tab.evaluate("document.getElementById('scene').toDataURL()")


def test_the_verdict_is_first_and_every_figure_shows(visit, road, html):
    tab = visit(html)
    assert tab.locator("main > *").first.inner_text().startswith("earliest-finish has the highest utility")
    widths = tab.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == len(list((road.folder / "figures").glob("*.png"))) >= 10
    assert min(widths) > 500
    links = tab.eval_on_selector_all("main a", "links => links.map(link => link.getAttribute('href'))")
    assert all((road.folder / link).is_file() for link in links)


def test_nothing_spills_out_of_a_narrow_screen(visit, html):
    tab = visit(html)
    tab.set_viewport_size({"width": 360, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_the_replay_shows_the_timeline_and_the_outage(visit, road, html):
    tab = visit(html)
    tab.select_option("#scheduler", "nearest")
    timeline = road.table("timeline", {"scheduler": "nearest"}).groupby("time_s")["queue"].sum()
    seen = set()
    for time_s, down in ((5, 0), (12, 1), (20, 0)):
        frame = timeline.index.searchsorted(time_s)
        tab.fill("#time", str(frame))
        clock, waiting, out = re.match(
            r"(\S+) s .* (\S+) tasks waiting.* (\d) down", tab.inner_text("#status")
        ).groups()
        assert (float(clock), int(out)) == (pytest.approx(timeline.index[frame], abs=0.051), down)
        assert float(waiting) == pytest.approx(timeline.iloc[frame], abs=0.16)
        seen.add(picture(tab))
    tab.select_option("#scheduler", "earliest-finish")
    assert len(seen | {picture(tab)}) == 4
    tab.hover("#scene")
    assert tab.inner_text("#pointed").startswith("RSU 1:")


def test_play_moves_on_pauses_and_stops_at_the_end(visit, html):
    tab = visit(html)
    tab.click("#play")
    tab.wait_for_function("document.getElementById('time').value > 0")
    tab.click("#play")
    paused = picture(tab)
    tab.wait_for_timeout(150)
    assert picture(tab) == paused
    last = tab.get_attribute("#time", "max")
    tab.fill("#time", str(int(last) - 1))
    tab.click("#play")
    tab.wait_for_function("document.getElementById('play').textContent == 'Play'")
    assert tab.input_value("#time") == last


def test_a_town_replays_too(visit, town):
    tab = visit(report_page.render(town, []))
    start = picture(tab)
    tab.fill("#time", "50")
    assert picture(tab) != start
    assert tab.locator("#scene").bounding_box()["height"] > 300


def test_tables_sort_by_value_with_missing_values_last(visit, simulate):
    results = simulate(
        {"replications": 1, "duration": "16 s"},
        sweep={"tasks.video.deadline": ["2 s", "900 ms", "1 us", "10 s"]},
        schedulers="earliest-finish",
    )
    tab = visit(report_page.render(results, []))

    def order(heading):
        tab.click(f"#summary th:has-text('{heading}')")
        return tab.locator("#summary tbody td:first-child").all_inner_texts()

    assert order("deadline") == ["1 us", "900 ms", "2 s", "10 s"]
    assert order("deadline") == ["10 s", "2 s", "900 ms", "1 us"]
    for rising in (True, False):
        expected = results.summary.sort_values("latency_mean_s", ascending=rising)["tasks.video.deadline"]
        assert order("Mean latency") == expected.tolist()
        assert expected.iloc[-1] == "1 us"


def test_names_stay_text(visit, simulate, odd_names):
    schedulers = [{"name": "nearest", "label": name} for name in odd_names]
    results = simulate({"replications": 1, "duration": "16 s"}, schedulers=schedulers)
    figure = results.folder / "<i>#.txt"
    tab = visit(report_page.render(results, [(figure, "<i>caption")]))
    assert tab.locator("#summary tbody th").all_inner_texts() == odd_names
    assert tab.locator("option").all_inner_texts() == odd_names
    assert tab.locator("dt").all_inner_texts() == odd_names[1:]
    assert tab.locator("b, i").count() == 0
    assert "tasks waiting" in tab.inner_text("#status")


def test_a_large_replay_is_thinned_by_averaging(road, monkeypatch):
    whole = replay.replay(road)
    monkeypatch.setattr(replay, "MOST_READINGS", 3 * 2 * -(-len(whole["times"]) // 4))
    thinned = replay.replay(road)
    assert thinned["times"] == whole["times"][::4]
    assert thinned["vehicles"] == whole["vehicles"][::4]
    busy = [frame[0] for frame in whole["schedulers"][1]["busy"][20:24]]
    assert thinned["schedulers"][1]["busy"][5][0] == pytest.approx(sum(busy) / 4, abs=1)
