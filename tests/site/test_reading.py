"""The edition to read: its links, and its pages and slides in Chromium."""

import re
from functools import cache
from html.parser import HTMLParser
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)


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
    assert len(pages) > 60 and broken == []


@pytest.fixture
def opened(built, visit, page):
    with visit.Site(built) as site:
        yield lambda path: page.goto(site.url() + path) and page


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


def test_no_page_is_wider_than_a_phone_or_a_laptop(built, opened, page):
    names = [path.relative_to(built).as_posix() for path in [*built.glob("lessons/*"), *built.glob("docs/*.html")]]
    too_wide = []
    for name in ["index.html", *names]:
        opened(name)
        for width in (360, 1200, 1366):
            page.set_viewport_size({"width": width, "height": 800})
            too_wide += [(name, width)] if page.evaluate("document.documentElement.scrollWidth") > width else []
    assert too_wide == []


def test_slides_hide_solutions_enlarge_diagrams_and_lead_to_the_next_lesson(opened, page):
    page.set_viewport_size({"width": 1280, "height": 720})
    opened("slides/06_team.html").wait_for_function("Reveal.isReady()")

    def turn_to(selector):
        found = page.locator(selector).first
        found.evaluate("it => { const { h, v } = Reveal.getIndices(it.closest('section')); Reveal.slide(h, v) }")
        return found

    assert turn_to(".diagram svg").bounding_box()["width"] > 450
    exercise = turn_to(".exercise")
    expect(exercise).to_contain_text("get_wind")
    expect(exercise.locator(".solution pre")).to_be_hidden()
    expect(page.locator(".slides")).not_to_contain_text("Passed:")
    turn_to("a[href^='07_']").click()
    expect(page).to_have_title(re.compile("^07 "))


def test_a_browser_that_cannot_run_a_lesson_is_told_so_on_its_page(opened, page):
    page.add_init_script("delete WebAssembly.Suspending")
    opened("run/lab/index.html?path=02_history.ipynb")
    expect(page.get_by_role("alert")).to_contain_text("This browser cannot run the lessons")
    expect(page.locator("article h1")).to_contain_text("02 · History by hand")
