"""`course serve` as a real process on loopback, with the stand-in for its model; and the chat page in Chromium."""

import os
import re
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
import psutil
import pytest
from playwright.sync_api import expect

from course_lib.apps.service import create_app
from course_lib.patterns import MemoryStore
from tests.apps.service.pages import Chat, Site, Writer


@dataclass
class Service:
    process: psutil.Popen
    folder: Path
    url: str
    token: str = "a-token-for-these-tests"

    @property
    def log(self):
        return (self.folder / "log").read_text(encoding="utf-8")

    def request(self, method, path, **options):
        """Always on a new connection, which any worker may take."""
        headers = {"Authorization": f"Bearer {self.token}"}
        with httpx2.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False) as client:
            return client.request(method, path, **options)

    def start(self):
        return f"/conversations/{self.request('POST', '/conversations').json()['id']}"

    def say(self, chat, text):
        return self.request("POST", f"{chat}/messages", json={"text": text})

    def read(self, chat):
        return self.request("GET", chat).json()

    def worker_at(self, port):
        """The worker whose connection to the model has this port."""
        (worker,) = [
            child for child in self.process.children() if any(c.laddr.port == port for c in child.net_connections())
        ]
        return worker


@pytest.fixture(scope="module")
def serve(model, tmp_path_factory):
    @contextmanager
    def serve(*options, workers=1, token=False, target="weather", folder=None):
        folder = folder or tmp_path_factory.mktemp("service")
        settings = f"COURSE_BASE_URL=http://127.0.0.1:{model.server_port}/v1\nCOURSE_MODEL=stand-in\n"
        settings += f"COURSE_API_KEY={model.key}\n" + f"COURSE_SERVICE_TOKEN={Service.token}\n" * token
        (folder / ".env").write_text(settings, encoding="utf-8")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("COURSE_")}
        command = [sys.executable, "-m", "course_kit", "serve", target, "--port=0", f"--workers={workers}"]
        with (folder / "log").open("wb") as log:
            process = psutil.Popen([*command, *options], cwd=folder, env=environment, stdout=log, stderr=log)
        service, deadline = Service(process, folder, ""), time.monotonic() + 120
        try:
            while service.log.count("startup complete") < workers or "running on" not in service.log:
                assert process.poll() is None and time.monotonic() < deadline, service.log
                time.sleep(0.1)
            service.url = re.search(r"http://127\.0\.0\.1:\d+", service.log)[0]
            yield service
        finally:
            with suppress(psutil.NoSuchProcess):
                for each in [process, *process.children()]:  # The parent first, or it would replace its workers.
                    each.kill()
            process.wait()

    return serve


@pytest.fixture
def chat(chromium, page):
    expect.set_options(timeout=30_000)
    errors = []
    page.on("pageerror", errors.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    yield Chat(page)
    assert not errors


@pytest.fixture
def visit(chat):
    @contextmanager
    def visit(factory, store=None, **options):
        site = Site(create_app(factory, store or MemoryStore(), **options))
        site.start()
        try:
            chat.page.goto(site.url)
            yield site
        finally:
            site.stop()

    return visit


@pytest.fixture
def writer():
    return Writer()
