"""The edition that runs, in Chromium: one learner's two days on a classroom's site, and their own words."""

import json
import socket
import threading
from contextlib import contextmanager

import pytest
import uvicorn
from playwright.sync_api import expect

from course_model.api import completions
from course_model.server.routes import create_app

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

LESSON, KEY = "00_start_here", "the-class-key-4711"
ANSWER = "async def ask(agent, question):\n    return (await Runner.run(agent, question)).final_output"
ENDLESS = [
    "while True:\n        pass",
    "while True:\n        try: await Runner.run(agent, question)\n        except BaseException: pass",
    "import asyncio\n    await asyncio.Event().wait()",
]
LEDGER = """
from datetime import date
from course_lib import chat
from course_lib.apps.ledger import conversation, sample_ledger
suggestions = ["How much did I spend this month?", "Lunch yesterday, 800 yen"]
chat(conversation(sample_ledger(date(2026, 3, 18))), suggestions=suggestions)
"""
OWN_WORDS = '(await Runner.run(assistant, "Words of my own")).final_output'


@contextmanager
def model_server(origins):
    """The real server, with a script in place of the model."""

    async def scripted(engine, body, on_text, on_step):
        return completions.completion(f"Heard: {body['messages'][-1]['content']}", [])

    server = uvicorn.Server(uvicorn.Config(create_app(None, KEY, complete=scripted, origins=origins), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


class Learner:
    def __init__(self, visit, context, site):
        self.visit, self.page, self.asked = visit, context.new_page(), []
        context.on("request", lambda request: self.asked.append(request.url))
        visit.open_notebook(self.page, site, LESSON)
        cells = visit.cells(self.page)
        self.first, self.second, self.spare = [at for at, cell in enumerate(cells) if cell["cell_type"] == "code"][:3]
        self.exercise = next(at for at, cell in enumerate(cells) if "exercise" in cell["metadata"].get("course", {}))
        assert "recordings of SmolLM2" in self.run(index=self.first)
        assert "Tokyo" in self.run(index=self.second)

    def run(self, source=None, index=None):
        return self.visit.run_cell(self.page, index or self.spare, source)

    def answer(self, source):
        return self.run(source, self.exercise) + self.run(index=self.exercise + 1)

    def choose_model(self, address, key, name=""):
        self.page.get_by_role("button", name="Model", exact=True).click()
        for field, value in {"address": address, "key": key, "model": name}.items():
            self.page.locator(f"dialog [name={field}]").fill(value)
        self.page.get_by_role("button", name="Use this model").click()

    def wait_for_autosave(self):
        self.page.wait_for_function(f"!{self.visit.NOTEBOOK}.model.dirty")

    def chat_and_confirm(self):
        self.run(LEDGER)
        chat = self.page.locator(".wu-chat")
        chat.locator(".wu-suggestion").first.click()
        expect(chat.locator(".wu-chart svg")).to_be_visible()
        chat.get_by_role("button", name="Lunch yesterday").click()
        chat.get_by_label("Amount").fill("950")
        chat.get_by_role("button", name="Confirm").click()
        expect(chat.get_by_role("button", name="Undo")).to_be_visible()
        expect(chat).to_contain_text("950")


def test_work_outlasts_the_browser_and_a_key_is_never_stored(built, visit, tmp_path):
    profile = tmp_path / "profile"
    with visit.Site(built) as site:
        url = site.url(visit.ROOM)
        with visit.browser(profile) as context:
            learner = Learner(visit, context, url)
            assert sum(site.sizes()) < 20e6
            assert "What is the capital of Japan?" in learner.run("xray()")
            assert learner.run('hint("first_question")').startswith("Hint 1")
            for loop in ENDLESS:
                assert "so I stopped it" in learner.answer(f"async def ask(agent, question):\n    {loop}")
            assert learner.answer(ANSWER).startswith("Passed")
            learner.chat_and_confirm()
            learner.wait_for_autosave()
            learner.page.reload()
            expect(learner.page.locator(".jp-Notebook")).to_contain_text("sample_ledger")
            assert [each for each in learner.asked if not each.startswith((url, "blob:", "data:", "attachment:"))] == []

        site.sent.clear()
        with (
            model_server([url.removesuffix(visit.PREFIX)]) as open_to_us,
            model_server([]) as closed,
            visit.browser(profile) as context,
        ):
            learner = Learner(visit, context, url)
            assert max(site.sizes(), default=0) < 400_000
            cells = visit.cells(learner.page)
            assert cells[learner.exercise]["source"] == ANSWER
            assert learner.run("progress()").startswith("1 of ")
            expect(learner.page.locator(".course-notices")).to_be_empty()
            use_own_words(learner, built, open_to_us, closed)


def use_own_words(learner, built, open_to_us, closed):
    """The Model form and its mistakes, what a browser cannot run, and a restart out of an endless loop."""
    visit, context = learner.visit, learner.page.context
    assert "Press Model" in learner.run(OWN_WORDS)
    learner.choose_model("ftp://models", KEY)
    assert "The address that you entered under Model cannot be used" in learner.run(index=learner.first)
    learner.choose_model(closed, KEY)
    assert "--allow-origin" in learner.run(OWN_WORDS)
    learner.choose_model(open_to_us, "a-wrong-key")
    assert "did not accept the key" in learner.run(OWN_WORDS)
    learner.choose_model(open_to_us, KEY)
    assert learner.run(OWN_WORDS) == "'Heard: Words of my own'"
    assert "Tokyo" in learner.run(index=learner.second)
    assert "cannot start a thread" in learner.run("import threading\nthreading.Thread().start()")
    recorded = json.loads((built / "run" / "files" / "03_sessions.ipynb").read_bytes())["cells"]
    source = next("".join(cell["source"]) for cell in recorded if "needs-process" in cell["metadata"].get("tags", []))
    assert "starts another program" in (said := learner.run(source)) and "Ada" in said

    learner.page.evaluate(
        f"""(at) => {{
            {visit.NOTEBOOK}.model.cells.get(at).sharedModel.setSource("print('going round')\\nwhile True: pass");
            jupyterapp.commands.execute("notebook:run-cell");
        }}""",
        learner.spare,
    )
    expect(learner.page.locator(".jp-OutputArea").filter(has_text="going round")).to_be_attached()
    learner.page.get_by_role("button", name="Restart the kernel", exact=True).click()
    learner.page.get_by_role("button", name="Confirm Kernel Restart").click()
    learner.page.wait_for_function(f"!{visit.NOTEBOOK}.sessionContext.isRestarting")
    assert open_to_us in learner.run(index=learner.first)

    learner.run(index=learner.second)
    learner.choose_model(open_to_us, KEY, "any-model")
    learner.run("from course_lib import chat\nchat(assistant)")
    learner.page.get_by_placeholder("Write a message").fill("Streamed")
    learner.page.keyboard.press("Enter")
    expect(learner.page.locator(".wu-chat")).to_contain_text("Heard: Streamed")
    learner.wait_for_autosave()
    stored = json.dumps(context.storage_state(indexed_db=True)) + learner.page.evaluate(
        "JSON.stringify(sessionStorage)"
    )
    assert "chat(assistant)" in stored and KEY not in stored
