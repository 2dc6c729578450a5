"""Downloads from a stand-in hub on loopback, with a stand-in converter."""

import errno
import hashlib
import json
import os
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from course_model import engine_check, installer, weights
from course_model.download import convert, hub, quantise, resources
from course_model.errors import ModelError
from course_model.locks import lock
from course_model.search.files import EMBEDDER, ModelFiles
from course_model.server import discovery, launcher

TENSORS = random.Random(0).randbytes(300_000)
EIGHT_BITS = b"GGUF" + TENSORS
MODEL = EIGHT_BITS[:150_000]


def described(name, content):
    return weights.File(name, len(content), hashlib.sha256(content).hexdigest())


def pull(*arguments):
    reports = []
    installer.pull(lambda *report: reports.append(report), *arguments)
    return reports


def leftovers():
    return [
        path.name
        for path in weights.home().rglob("*")
        if path.is_file() and path.suffix != ".lock" and path != engine_check.note_file()
    ]


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch, any_engine):
    site = SimpleNamespace(content=TENSORS, starts=[], status=None, honours_range=True, most=None, kind="binary")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/moved/"):
                self.send_response(302)
                self.send_header("location", f"http://localhost:{self.server.server_port}{self.path[6:]}")
                return self.end_headers()
            start = int(self.headers.get("range", "bytes=0-")[6:-1]) if site.honours_range else 0
            site.starts.append(start)
            sources = [(weights.REPOSITORY, weights.REVISION), (EMBEDDER.repository, EMBEDDER.revision)]
            pinned = self.path in [f"/{name}/resolve/{revision}/model.safetensors" for name, revision in sources]
            self.send_response(site.status or (404 if not pinned else 206 if start else 200))
            self.send_header("content-length", str(len(site.content) - start))
            self.send_header("content-type", site.kind)
            self.end_headers()
            self.wfile.write(site.content[start:][: site.most])

    def fake_convert(source, target, report):
        target.write_bytes(b"GGUF" + (source / "model.safetensors").read_bytes())
        report(1, 1)

    def fake_shrink(source, target, report):
        target.write_bytes(source.read_bytes()[: len(MODEL)])
        report(1, 1)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("COURSE_HOME", str(tmp_path / "home"))
        monkeypatch.setattr(weights, "SOURCES", [described("model.safetensors", TENSORS)])
        monkeypatch.setattr(weights, "MODEL", described(weights.MODEL.name, MODEL))
        monkeypatch.setattr(weights, "EIGHT_BITS", described(weights.EIGHT_BITS.name, EIGHT_BITS))
        monkeypatch.setattr(convert, "convert", fake_convert)
        monkeypatch.setattr(quantise, "shrink", fake_shrink)
        monkeypatch.setattr(launcher, "cache_examples", lambda report: report(1, 1))
        monkeypatch.setattr(ModelFiles, "files", weights.SOURCES)
        monkeypatch.setattr(hub, "BLOCK_BYTES", 20_000)
        monkeypatch.setattr(hub, "RETRY_SECONDS", 0)
        monkeypatch.setattr(resources, "_memory", lambda: (8e9, 4e9))
        yield site
        server.shutdown()


def test_pull_leaves_only_the_model_and_does_not_repeat(site):
    finished = {stage for stage, done, total in pull() if done == total}
    assert finished == {"Downloading", "Checking", "Converting", "Shrinking", "Reading examples"}
    assert weights.model_file().read_bytes() == MODEL and leftovers() == [weights.MODEL.name]
    assert pull() == [("Reading examples", 1, 1)] and site.starts == [0]


def test_a_stored_eight_bit_model_is_shrunk_with_no_download(site):
    weights.home().mkdir()
    (older := weights.home() / weights.EIGHT_BITS.name).write_bytes(EIGHT_BITS)
    assert not weights.is_downloaded()
    pull()
    assert weights.model_file().read_bytes() == MODEL and weights.quantisation() == "Q4_K"
    assert older.read_bytes() == EIGHT_BITS and site.starts == []


def test_a_copy_of_the_eight_bit_model_is_shrunk_too(site, tmp_path):
    (stick := tmp_path / "stick.gguf").write_bytes(EIGHT_BITS)
    pull(stick)
    assert weights.model_file().read_bytes() == MODEL and leftovers() == [weights.MODEL.name] and site.starts == []


def test_an_interrupted_shrinking_needs_no_second_download(site):
    def interrupt(stage, done, total):
        if stage == "Shrinking":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        installer.pull(interrupt)
    assert not weights.is_downloaded() and leftovers() == [weights.EIGHT_BITS.name]
    pull()
    assert weights.model_file().read_bytes() == MODEL and site.starts == [0]


@pytest.mark.parametrize("honours_range", [True, False])
def test_an_interrupted_download_carries_on(site, honours_range):
    def interrupt(stage, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        installer.pull(interrupt)
    assert not weights.is_downloaded()
    site.honours_range = honours_range
    pull()
    assert (site.starts[1] > 0) == honours_range
    assert weights.model_file().read_bytes() == MODEL


def test_dropped_connections_are_resumed(site):
    site.most = 100_000
    pull()
    assert site.starts == list(range(0, 300_000, 100_000)) and weights.is_downloaded()


@pytest.mark.parametrize(
    ("fault", "attempts", "message"),
    [
        ({"status": 404}, 1, "HTTP 404"),
        ({"status": 503}, 1, "HTTP 503"),
        ({"status": 429}, 1 + hub.RETRIES, "HTTP 429"),
        ({"most": 0}, 1 + hub.RETRIES, "closed connection"),
        ({"kind": "text/html"}, 1, "sign in"),
        ({}, 1, "sign in"),
    ],
)
def test_a_failing_hub_is_explained(site, fault, attempts, message):
    vars(site).update(fault, content=b"No")
    with pytest.raises(ModelError, match=f"(?s){message}.*course model pull.*HF_ENDPOINT"):
        pull()
    assert len(site.starts) == attempts and not any(hub.size_of(path) for path in weights.home().glob("download-*/*"))


def test_a_sign_in_page_does_not_cost_the_part_that_is_here(site):
    site.most, site.honours_range = 100_000, False  # It never gets further, and so gives up.
    with pytest.raises(ModelError, match="Could not download"):
        pull()
    vars(site).update(content=b"<html>", kind="text/html; charset=utf-8")
    with pytest.raises(ModelError, match="sign in"):
        pull()
    vars(site).update(content=TENSORS, kind="binary", most=None, honours_range=True)
    pull()
    assert site.starts[-1] == 100_000 and weights.is_downloaded()


def test_a_redirect_keeps_the_range_and_has_its_own_proxy(site, socks_proxy, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", os.environ["HF_ENDPOINT"] + "moved")
    monkeypatch.setenv("ALL_PROXY", f"socks://{socks_proxy.address}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    site.most = 200_000
    pull()
    assert site.starts == [0, 200_000] and socks_proxy.hosts == ["localhost"] * 2


def test_the_embedding_model_is_resumed_once_however_many_ask(site):
    EMBEDDER.folder.mkdir(parents=True)
    (EMBEDDER.folder / "model.safetensors").write_bytes(TENSORS[:1000])
    with ThreadPoolExecutor() as pool:
        (folder,) = set(pool.map(lambda _: EMBEDDER.fetch(), range(3)))
    assert (folder / "model.safetensors").read_bytes() == TENSORS and site.starts == [1000]


def test_a_damaged_embedding_model_is_never_used():
    (EMBEDDER.fetch() / "model.safetensors").write_bytes(TENSORS[::-1])
    with pytest.raises(ModelError, match="damaged"):
        EMBEDDER.fetch()
    assert leftovers() == []


def test_a_failed_download_of_the_embedding_model_says_how_to_go_on(site):
    site.status = 404
    with pytest.raises(ModelError, match="(?s)91 MB.*HTTP 404.*keyword search needs no model"):
        EMBEDDER.fetch()


def test_a_damaged_download_is_deleted(site):
    site.content = TENSORS[::-1]
    with pytest.raises(ModelError, match="damaged"):
        pull()
    assert leftovers() == []


def test_a_full_disk_keeps_the_download_and_no_half_model(site, monkeypatch):
    def fill(source, target, *_):
        target.write_bytes(b"GG")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(ModelError, match="full"):
        patch.setattr(convert, "convert", fill)
        pull()
    assert leftovers() == ["model.safetensors"]
    pull()
    assert site.starts == [0] and weights.is_downloaded()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("SPARE_DISK_BYTES", 10**18, "free disk"),
        ("_memory", lambda: (2e9, 2e9), "this computer has 2.0 GB"),
        ("_memory", lambda: (8e9, 1e8), "Only 100 MB"),
    ],
)
def test_room_is_checked_before_any_download(site, monkeypatch, name, value, message):
    monkeypatch.setattr(resources, name, value)
    with pytest.raises(ModelError, match=message):
        pull()
    assert site.starts == []


def test_one_download_at_a_time():
    with lock("download"):
        for action in (pull, installer.remove):
            with pytest.raises(ModelError, match="another notebook"):
                action()


def test_an_unusable_folder_is_explained():
    weights.home().write_bytes(b"")
    with pytest.raises(ModelError, match="COURSE_HOME"):
        pull()


def test_a_copy_must_match_its_checksum(site, tmp_path):
    stick = tmp_path / "stick.gguf"
    stick.write_bytes(MODEL)
    pull(stick)
    stick.write_bytes(MODEL + b"!")
    with pytest.raises(ModelError, match="expected checksum"):
        pull(stick)
    assert weights.model_file().read_bytes() == MODEL and leftovers() == [weights.MODEL.name]
    pull(stick, hub.checksum(stick).upper())
    assert weights.model_file().read_bytes() == stick.read_bytes() and site.starts == []


def test_a_copy_must_be_the_model(tmp_path):
    stick = tmp_path / "stick.gguf"
    for arguments, message in [((stick,), "no file"), ((stick, "abc"), "64 hex"), ((None, "a" * 64), "--from")]:
        with pytest.raises(ModelError, match=message):
            pull(*arguments)
    stick.write_bytes(MODEL[:1000])
    with pytest.raises(ModelError, match="only part"):
        pull(stick, hub.checksum(stick))


def test_remove_deletes_only_what_pull_made():
    assert installer.remove() == 0
    pull()
    mine = weights.home() / f"{weights.NAME}-Q4_K_M.gguf"
    mine.write_bytes(b"GGUF")
    for folder in (discovery.prompt_cache_folder(), weights.home() / "prompts"):  # The second is version 0.1.0's.
        folder.mkdir()
        (folder / "cached").write_bytes(b"?")
    EMBEDDER.fetch()
    assert installer.remove() == len(MODEL) + len(TENSORS) + 2
    assert leftovers() == [mine.name] and not engine_check.note_file().exists()


def test_pull_notes_this_python(monkeypatch):
    monkeypatch.setattr(engine_check, "ENGINE", "json")  # Any module that is installed.
    pull()
    assert json.loads(engine_check.note_file().read_bytes())["python"] == sys.executable


@pytest.mark.parametrize(
    ("scheme", "exempt"),
    [
        ("socks", ""),
        ("socks5", ""),
        ("socks5h", ""),
        ("socks", "127.0.0.1"),
        ("socks", "localhost, 127.0.0.1"),
        ("socks", "*"),
    ],
)
def test_a_socks_proxy_is_used_unless_the_host_is_exempt(socks_proxy, monkeypatch, scheme, exempt):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://{socks_proxy.address}/")
    monkeypatch.setenv("NO_PROXY", exempt)
    pull()
    assert weights.model_file().read_bytes() == MODEL
    assert socks_proxy.hosts == ([] if exempt else ["127.0.0.1"])


@pytest.mark.parametrize("proxy", ["socks4://ada:hunter2@127.0.0.1:1", "http://ada:hunter2@127.0.0.1:port"])
def test_an_unusable_proxy_is_explained_without_its_password(no_proxy, monkeypatch, proxy):
    monkeypatch.setenv("ALL_PROXY", proxy)
    with pytest.raises(ModelError, match="socks5://HOST:PORT") as raised:
        pull()
    assert "hunter2" not in str(raised.value)


def test_a_proxy_that_fails_is_blamed(site, no_proxy, monkeypatch):
    site.content = b"No"
    monkeypatch.setenv("HTTP_PROXY", os.environ["HF_ENDPOINT"].removeprefix("http://"))  # It answers 404.
    with pytest.raises(ModelError, match="HTTP 404.*through the proxy"):
        pull()


@pytest.mark.parametrize("content", [None, "not a certificate"])
def test_a_bad_certificate_file_is_named(no_proxy, monkeypatch, tmp_path, content):
    if content:
        (tmp_path / "school.pem").write_text(content, encoding="utf-8")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "school.pem"))
    with pytest.raises(ModelError, match=r"SSL_CERT_FILE names .*school\.pem"):
        pull()
