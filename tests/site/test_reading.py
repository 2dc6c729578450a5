"""The edition to read: its links, and its pages and slides in Chromium."""

import re
import shutil
import subprocess
from functools import cache
from html.parser import HTMLParser
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from playwright.sync_api import expect

from tests.site.axe import serious_findings

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)
PHONE, PHONE_ON_ITS_SIDE = {"width": 390, "height": 750}, {"width": 844, "height": 340}
LAPTOP = {"width": 1366, "height": 768}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.links, self.loads = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.ids.add(given.get("id"))
        if target := given.get("href") or given.get("src"):
            (self.links if tag == "a" else self.loads).append(target)


def test_every_link_leads_somewhere_and_nothing_is_loaded_from_another_host(built):
    read, broken = cache(Page), []
    pages = [path for path in built.rglob("*.html") if not path.is_relative_to(built / "run")]
    for path in pages:
        for target in [*read(path).links, *read(path).loads]:
            url = urlsplit(target)
            if url.scheme == "data" or (url.netloc and target not in read(path).loads):
                continue
            file = (path.parent / unquote(url.path)).resolve() if url.path else path
            notebooks = [built / "run" / "files" / name for name in parse_qs(url.query).get("path", [])]
            is_there = file.is_relative_to(built.resolve()) and all(each.is_file() for each in [file, *notebooks])
            if not is_there or (url.fragment and unquote(url.fragment) not in read(file).ids):
                broken.append(f"{path.relative_to(built)}: {target}")
    assert len(pages) > 50 and broken == []


@pytest.fixture
def opened(built, visit, chromium, page):
    def open_page(path):
        page.goto(site.url() + path)
        if path.startswith("slides/"):
            page.wait_for_function("Reveal.isReady()")
        return page

    with visit.Site(built) as site:
        yield open_page


def turn_to(page, selector):
    """Show the first slide that has such an element."""
    found = page.locator(".slides").locator(selector).first
    found.evaluate("it => { const { h, v } = Reveal.getIndices(it.closest('section')); Reveal.slide(h, v) }")
    return found


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")


def lightness(element, colour):
    """From 0 for black to 255 for white."""
    value = element.evaluate("(it, colour) => getComputedStyle(it)[colour]", colour)
    return sum(map(int, re.findall(r"\d+", value)[:3])) / 3


def test_search_and_a_folded_solution(opened):
    page = opened("index.html")
    page.get_by_placeholder("Search").fill("handoff")
    page.keyboard.press("Enter")
    page.locator(".search").get_by_role("link", name="06 · A team of agents").first.click()
    run = page.get_by_role("link", name="Run this lesson").first
    expect(run).to_have_attribute("href", "../run/lab/index.html?path=06_team.ipynb")
    expect(solution := page.locator(".solution pre").first).to_be_hidden()
    page.get_by_text("Show a solution").first.click()
    expect(solution).to_be_visible()


def test_slides_hide_solutions_enlarge_diagrams_and_lead_to_the_next_lesson(opened, page):
    page.set_viewport_size({"width": 1280, "height": 720})
    opened("slides/06_team.html")
    assert turn_to(page, ".diagram svg").bounding_box()["width"] > 450
    exercise = turn_to(page, ".exercise")
    expect(exercise).to_contain_text("get_wind")
    expect(exercise.locator(".solution pre")).to_be_hidden()
    expect(page.locator(".slides")).not_to_contain_text("Passed:")
    turn_to(page, "a[href^='07_']").click()
    expect(page).to_have_title(re.compile("^07 "))


SMALLEST_TEXT_AND_WIDEST_SLIDE = """() => {
    let smallest = Infinity, widest = 0;
    for (Reveal.slide(0, 0); ; Reveal.next()) {
        const sheet = Reveal.getCurrentSlide().firstElementChild;
        widest = Math.max(widest, sheet.getBoundingClientRect().left + sheet.scrollWidth * Reveal.getScale());
        for (const it of sheet.querySelectorAll("p, li, td, th, pre, code, small, text")) {
            const drawn = it.getScreenCTM?.(), scale = drawn ? Math.hypot(drawn.a, drawn.b) : Reveal.getScale();
            if (it.checkVisibility()) smallest = Math.min(smallest, parseFloat(getComputedStyle(it).fontSize) * scale);
        }
        if (Reveal.isLastSlide()) return [smallest, widest];
    }
}"""


def test_slides_are_readable_on_a_phone_and_keep_their_numbers_when_it_is_turned(opened, page):
    page.set_viewport_size(PHONE)
    opened("slides/02_history.html")
    total = page.evaluate("Reveal.getTotalSlides()")
    for size in (PHONE, PHONE_ON_ITS_SIDE):
        page.set_viewport_size(size)
        page.wait_for_function("document.querySelector('.slides').offsetWidth === innerWidth")
        smallest, widest = page.evaluate(SMALLEST_TEXT_AND_WIDEST_SLIDE)
        assert smallest >= 11 and widest <= size["width"]
    page.get_by_role("button", name="Previous slide").click()
    page.set_viewport_size(LAPTOP)
    page.wait_for_function("document.querySelector('.slides').offsetWidth === 1280")
    expect(page.get_by_role("navigation")).to_contain_text(f"{total - 1} / {total}")
    assert opened("slides/02_history.html").evaluate("Reveal.getTotalSlides()") == total


def test_a_long_slide_scrolls_by_finger_and_by_key_and_a_swipe_turns_it(opened, page):
    page.set_viewport_size(PHONE_ON_ITS_SIDE)
    touch = page.context.new_cdp_session(page)
    touch.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def swipe(right, down):
        for step in range(11):
            finger = {"x": 500 + right * step / 10, "y": 220 + down * step / 10}
            touch.send(
                "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": [finger]}
            )
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    sheet, number = opened("slides/02_history.html").locator(".sheet").first, page.locator("#number")
    expect(sheet).to_have_attribute("tabindex", "0")
    sheet.press("ArrowDown")
    expect(sheet).not_to_have_js_property("scrollTop", 0)
    expect(number).to_have_text(re.compile("^1 /"))
    swipe(-200, 0)
    expect(number).to_have_text(re.compile("^2 /"))
    swipe(0, -150)
    expect(page.locator(".sheet").nth(1)).not_to_have_js_property("scrollTop", 0)
    expect(number).to_have_text(re.compile("^2 /"))


@pytest.mark.parametrize(
    ("system", "chosen", "is_dark"),
    [("light", "auto", False), ("dark", "auto", True), ("light", "dark", True), ("dark", "light", False)],
)
def test_slides_follow_the_systems_theme_and_the_pages_switch(opened, page, system, chosen, is_dark):
    page.emulate_media(color_scheme=system)
    body = opened("lessons/02_history.html").locator("body")
    for _ in range(3):
        if body.get_attribute("data-theme") != chosen:
            page.locator(".theme-toggle:visible").click()
    opened("slides/02_history.html")
    for behind in (body, page.locator(".highlight").first):
        assert (lightness(behind, "backgroundColor") < 60) == is_dark
    for words in (".sheet p", ".highlight .n", ".diagram svg text"):
        assert (lightness(page.locator(words).first, "color") > 190) == is_dark
    assert ("invert" in page.locator(".diagram img").first.evaluate("it => getComputedStyle(it).filter")) == is_dark


def test_back_leaves_the_slides_in_one_step_and_returns_to_the_slide_that_was_left(opened, page):
    opened("index.html").get_by_role("link", name="Read it").click()
    page.get_by_role("link", name="Slides", exact=True).click()
    expect(number := page.locator("#number")).to_have_text(re.compile("^1 /"))
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    page.get_by_role("link", name="Licences").click()
    expect(page).to_have_title(re.compile("^Licences"))
    page.go_back()
    expect(number).to_have_text(re.compile("^5 /"))
    page.keyboard.press("ArrowRight")
    page.go_back()
    expect(page).to_have_url(re.compile("/lessons/00_start_here.html$"))
    page.go_back()
    expect(page).to_have_url(re.compile("/index.html$"))


@pytest.mark.parametrize("path", ["lessons/02_history.html", "slides/02_history.html"])
def test_a_lesson_prints_as_a_handout_also_from_the_dark_theme(opened, page, require, tmp_path, path):
    require(shutil.which("pdftotext"), "needs pdftotext, of Poppler")
    page.emulate_media(color_scheme="dark")
    page.add_init_script("localStorage.theme = 'dark'")
    opened(path).locator(".solution").first.evaluate("it => it.open = true")
    page.pdf(path=(pdf := tmp_path / "lesson.pdf"), format="A4", print_background=True)
    text = " ".join(subprocess.check_output(["pdftotext", "-raw", pdf, "-"], encoding="utf-8").split())
    assert "History by hand" in text and "Recap" in text and text.count("Show a solution") == 1
    navigation = ("Skip to content", "Back to top", "On this page", "Run this lesson", "Licences", "Raw JSON", "Furo")
    assert [words for words in navigation if words in text] == []
    greys = subprocess.check_output(["pdftoppm", "-gray", "-r", "20", "-singlefile", pdf])
    assert sum(greys) / len(greys) > 225
    page.emulate_media(media="print")
    assert lightness(page.locator(".highlight .n").first, "color") < 60
    assert lightness(page.locator("h1").last.locator("~ p:not(.buttons)").first, "color") < 60


def test_no_page_is_wider_than_a_phone_a_laptop_or_the_paper(built, opened, page):
    beyond = """() => [...document.querySelectorAll("article :is(div, p, li, pre, table, img, svg)")]
        .filter(it => it.checkVisibility())
        .filter(it => it.getBoundingClientRect().left + Math.max(it.scrollWidth, it.clientWidth) > innerWidth + 1)
        .map(it => it.outerHTML.slice(0, 100)).slice(-1)"""
    printed = [path.relative_to(built).as_posix() for path in [*built.glob("lessons/*"), *built.glob("docs/*.html")]]
    too_wide, cut_off = [], {}
    for name in ["index.html", "licences.html", *printed]:
        page.emulate_media(media="screen")
        opened(name)
        for width in (360, 1200, 1366):
            page.set_viewport_size({"width": width, "height": 800})
            too_wide += [(name, width)] if page.evaluate("document.documentElement.scrollWidth") > width else []
        if name in printed:
            page.emulate_media(media="print")
            page.set_viewport_size({"width": 665, "height": 980})  # A4, within its margins.
            unfold(page)
            cut_off |= dict.fromkeys(page.evaluate(beyond), name)
    assert too_wide == [] and cut_off == {}


@pytest.mark.parametrize(("theme", "size"), [("light", PHONE), ("dark", LAPTOP)])
def test_axe_finds_nothing_serious_on_a_page_of_each_kind(opened, page, theme, size):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size(size)
    for path in ("index.html", "lessons/06_team.html", "lessons/11_confirm_cards.html", "docs/cheat-sheet.html"):
        unfold(opened(path))
        assert serious_findings(page) == [], path
    opened("search.html?q=handoff").locator(".search .context").first.wait_for()
    assert serious_findings(page) == []
    unfold(opened("slides/06_team.html"))
    for selector in ("h1", ".wu-x .old", ".exercise", ".diagram"):
        turn_to(page, selector)
        assert serious_findings(page) == [], selector


def test_a_browser_that_cannot_run_a_lesson_is_told_so_on_its_page(opened, page):
    page.add_init_script("delete WebAssembly.Suspending")
    opened("run/lab/index.html?path=02_history.ipynb")
    expect(page.get_by_role("alert")).to_contain_text("This browser cannot run the lessons")
    expect(page.locator("article h1")).to_contain_text("02 · History by hand")
