"""`watchclock report`, and its page in Chromium."""

import pytest

from support.browser import evaluate
from support.example_ledgers import NOW, claim, example, ran, skipped, store
from support.github import BareRepository
from support.project import Project
from watchclock.report.wording import LOOKS

MARKUP = '<img src=x onerror="alert(1)"></style><script>alert(2)</script>{{ 7 * 7 }}'
SECRET = "pass<word>&secret"
MEASURE = """window => {
    const all = selector => [...window.document.querySelectorAll(selector)];
    const colours = element => (style => [style.color, style.backgroundColor])(window.getComputedStyle(element));
    const edge = element => (element.closest("section") ?? window.document.body).getBoundingClientRect().right;
    return {
        width: window.document.documentElement.scrollWidth,
        overflowing: all("body *").filter(e => e.getBoundingClientRect().right > edge(e)).map(e => e.outerHTML),
        colours: all("section, .day.good, .day.bad, .day.odd, .day.busy, .day.quiet").map(colours),
        days: all("a.day").map(day => [day.ariaLabel.split(" ").pop(), day.innerText]),
        active: all("script, img, link, iframe, object, [src], [onerror]").length,
        links: [...new Set(all("a:not([href^='#'])").map(link => link.href))],
        astray: all("a[href^='#']").filter(a => !window[a.getAttribute("href").slice(1)]).length,
        bars: all("#nightly-docs svg").map(chart => chart.querySelectorAll("rect").length),
        text: window.document.body.innerText,
    };
}"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    project = Project(folder, BareRepository(folder / "origin.git").path)
    example(project)
    said = {"summary": f"{MARKUP} {SECRET}", "detail": "改行のない長い文" * 40 + "x" * 300}
    odd = [
        *skipped("missed", 5, why="paused"),
        *ran(4, "unverified", run={"url": "https://example.com/runs/1"}),
        *skipped("idle", 3, why="a-cause-with-a-very-long-name-" * 4),
        claim(2),
        *ran(1, "stopped", run={"url": "javascript:alert(3)"}, **said),
        claim(0, late=370),
    ]
    store(project, "a" * 100, odd)
    store(project, "damaged", b"{")

    result = project.watchclock("report", "--output", "site/index.html", now=NOW, env={"MY_PASSWORD": SECRET})

    assert (result.code, len(result.json["jobs"])) == (3, 4)
    return project.path / "site/index.html"


def luminance(colour):
    channels = [int(part) / 255 for part in colour.removeprefix("rgb(").removesuffix(")").split(",")]
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("dark", [False, True], ids=["light", "dark"])
def test_the_page_on_a_phone(page, dark):
    seen = evaluate(page, MEASURE, width=360, dark=dark)

    assert seen["width"] <= 360 and seen["overflowing"] == []
    assert (luminance(seen["colours"][0][1]) < 0.1) == dark
    for pair in seen["colours"]:
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair

    signs = dict(seen["days"])
    assert signs.keys() == LOOKS.keys() - {"due", "preview"} and len(set(signs.values())) == len(signs)
    assert seen["bars"] == [79, 80]
    for words in ("triage lacks a permission", "damaged cannot be read", "76 of 80 slots", "$1.06", "reserved"):
        assert words in seen["text"]

    assert f"{MARKUP} ***" in seen["text"]
    assert (seen["active"], seen["astray"], seen["links"]) == (0, 0, ["https://example.com/runs/1"])


def test_the_page_needs_no_other_file(page):
    assert not any(word in page.read_text("utf-8") for word in ("url(", "@import", "<link", "<script"))


def test_a_repository_with_no_jobs_gets_a_page_that_says_so(project):
    result = project.watchclock("report")

    assert (result.code, result.json["jobs"]) == (0, [])
    assert "There are no jobs" in project.read("watchclock-report.html")


def test_an_output_that_cannot_be_written_is_named(project):
    result = project.watchclock("report", "--output", "README.md/page.html")

    assert result.code == 2 and "README.md/page.html cannot be written" in result.json["error"]
