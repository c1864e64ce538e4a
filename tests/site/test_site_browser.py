"""The site in headless Chromium. The `visit` fixture fails any console error or outside request."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations

import msgspec
import pytest
from playwright.sync_api import expect

from earbench.report.entry_page import write_report

PHONE = {"width": 360, "height": 740}


def order(page):
    rows = page.locator("#entries tr:not([hidden])")
    return rows.evaluate_all("rows => rows.map(row => row.dataset.id)")


def by_value(results, value, sign=-1):
    return sorted(results, key=lambda name: (sign * value(results[name]), name))


def test_tables_read_without_javascript(published, visit):
    page = visit(published.board / "index.html", java_script_enabled=False)
    assert order(page) == by_value(published.results, lambda result: result.cell().value)
    strong = published.results["strong"]
    cell, worst = strong.cell(), strong.headline.worst
    row = page.locator("tr[data-id=strong]").inner_text()
    assert f"{100 * cell.value:.1f}" in row
    assert f"[{100 * cell.low:.1f}, {100 * cell.high:.1f}]" in row
    assert next(iter(worst.group.values())) in row
    assert "extra data" in row
    assert "baseline" in page.locator("tr[data-id=middle]").inner_text()
    references = page.locator("#references").inner_text()
    assert f"{100 * strong.probe('device', 'shortcut').value:.1f}" in references
    assert "66.0" in references
    assert not page.locator("#search").is_visible()


def test_a_constant_predictor_never_leads_by_gap(published, visit):
    assert published.results["constant"].headline.gap.value == 0
    page = visit(published.board / "index.html")
    ranked = {name: r for name, r in published.results.items() if r.headline.above_chance}
    gaps = sorted(result.headline.gap.value for result in ranked.values())
    for expected in (gaps, gaps[::-1]):
        page.get_by_role("button", name="Gap").click()
        assert [ranked[name].headline.gap.value for name in order(page)[: len(gaps)]] == expected
        assert order(page)[-1] == "constant"


def test_sorting_is_by_exact_value_with_missing_last(challenge, visit):
    values = {"a": 0.7041, "b": None, "c": 0.7049, "d": 0.0}
    for name in values:
        challenge.add(name, 1)
    for name, result in challenge.score().items():
        status = "undefined" if values[name] is None else "ok"
        overall = msgspec.structs.replace(
            result.cell(), value=values[name], low=None, high=None, status=status
        )
        edited = msgspec.structs.replace(result, cells=(overall, *result.cells[1:]))
        (challenge.tree / "toy" / name / "result.json").write_text(edited.to_json())
    page = visit(challenge.build() / "index.html")
    assert order(page) == ["c", "a", "d", "b"]
    assert page.locator("#entries .score span b").all_inner_texts() == ["70.5", "70.4", "0.0", "–"]
    page.get_by_role("button", name="Accuracy").click()
    assert order(page) == ["d", "a", "c", "b"]
    page.get_by_role("button", name="Accuracy").click()
    assert order(page) == ["c", "a", "d", "b"]


def test_search_filters_rows_and_marks(published, visit):
    page = visit(published.board / "index.html")
    for words, found in [("zoe", ["strong"]), ("BASELINE", ["middle"]), ("%_a&", ["hostile-2"])]:
        page.fill("#search", words)
        assert order(page) == found
    expect(page.locator("#status")).to_have_text("1 of 9 entries")
    assert page.locator(".scatter g:not(.dim)").get_attribute("data-id") == "hostile-2"
    page.fill("#search", "")
    assert len(order(page)) == 9


def test_ordering_by_a_group(published, visit):
    page = visit(published.board / "index.html")
    overall = order(page)
    page.select_option("#group", label="sex / site: m / a/b")
    expect(page.locator("thead .chosen")).to_have_attribute("aria-sort", "descending")
    values = {n: r.cell(sex="m", site="a/b").value for n, r in published.results.items()}
    assert order(page) == sorted(overall, key=lambda name: -values[name]) != overall
    shown = page.locator("#entries .chosen b").all_inner_texts()
    assert shown == [f"{100 * values[name]:.1f}" for name in order(page)]
    page.select_option("#group", label="all items")
    expect(page.locator(".chosen")).to_have_count(0)
    assert order(page) == overall


def test_the_keyboard_reaches_sorting_and_comparing(published, visit):
    page = visit(published.board / "index.html")

    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reached {selector}")

    tab_to("thead .runs button")
    page.keyboard.press("Enter")
    assert order(page)[:3] == ["strong", "middle", "twin"]
    for name in ("strong", "middle"):
        tab_to(f"tr[data-id={name}] input")
        page.keyboard.press("Space")
    tab_to("#picked a")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("strong is ahead of middle.")


def test_names_stay_text(published, visit, hostile):
    page = visit(published.board / "index.html")
    assert set(hostile) < set(page.locator("#entries .name a").all_inner_texts())
    for number, name in enumerate(hostile):
        page.goto((published.board / f"entries/hostile-{number}/index.html").as_uri())
        assert page.locator("h1").inner_text() == name
        assert '"><img src=x>' in page.locator("main").inner_text()
        assert page.locator("main :is(script, img), a[href^=javascript]").count() == 0
        assert page.locator("a[href='https://example.org/paper']").count() == 1
    page.goto((published.board / "compare.html").as_uri() + "#a=hostile-0&b=perfect")
    expect(page.locator("#verdict")).to_contain_text(f"perfect is ahead of {hostile[0]}.")
    assert page.locator("main :is(script, img)").count() == 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_kind_of_page_fits_a_phone(published, visit, scheme):
    page = visit(published.site / "index.html", viewport=PHONE, color_scheme=scheme)
    names = ["index.html", "card.html", "compare.html", "entries/strong/index.html"]
    for path in (published.site / "index.html", *(published.board / name for name in names)):
        page.goto(path.as_uri())
        if path.name == "compare.html":
            expect(page.locator(".versus")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path
        assert published.results["strong"].benchmark.fingerprint in page.inner_text("body")


@pytest.mark.parametrize("width", [360, 900, 1280])
def test_nothing_on_the_board_overlaps(published, visit, width):
    page = visit(published.board / "index.html", viewport={"width": width, "height": 800})
    texts = page.locator("#board :is(button, a, .rank, .tag, small, span > b), .scatter g text")
    boxes = texts.evaluate_all(
        "all => all.flatMap(one => [...one.getClientRects()].map(r => r.toJSON()))"
    )
    assert len(boxes) > 100
    for one, other in combinations(boxes, 2):
        across = min(one["right"], other["right"]) - max(one["left"], other["left"])
        down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
        assert min(across, down) < 3, (one, other)


def test_the_site_works_from_a_server_under_a_prefix(published, visit):
    handler = partial(SimpleHTTPRequestHandler, directory=published.folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page = visit(f"http://127.0.0.1:{server.server_port}/site/boards/toy/")
            page.get_by_role("link", name="Compare").click()
            expect(page.locator("#verdict")).to_contain_text("perfect is ahead of strong.")
        finally:
            server.shutdown()


def test_a_report_is_one_file(published, visit, tmp_path):
    result = published.results["constant"]
    page = visit(write_report(result, tmp_path / "report.html"))
    text = page.inner_text("main")
    assert all(finding in text for finding in result.findings)
    assert "The entry has labels but no scores" in text
    assert "An interval needs 5 clusters, not 2" in text
    assert page.locator("link[rel=stylesheet], script").count() == 0
    assert page.locator(".track b").first.bounding_box()["width"] == 11
