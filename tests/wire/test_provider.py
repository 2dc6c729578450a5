"""Every kind of failure, from a scripted HTTP server on loopback."""

import asyncio
import json
import socket
import threading
import time
from contextlib import aclosing
from dataclasses import replace
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from course_wire.providers import client
from course_wire.providers.advice import ProviderError
from course_wire.settings import Settings

KEY = "secret-key-5678"
BODY = {"model": "tiny", "messages": [], "temperature": 0}
REPLY = {"choices": [{"message": {"content": "Hi", "tool_calls": [{"id": "1", "extra_content": {"x": 1}}]}}]}
OK = (200, json.dumps(REPLY), {})
CHUNK = 'data: {"choices": [{"delta": {"content": "H\u2028i"}}]}\r\n\r\n'


def error(status, message, code=None, headers=None):
    return status, json.dumps({"error": {"message": message, "code": code}}), headers or {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.headers = self.headers
        self.server.seen.append((self.path, self.headers["Authorization"], body))
        replies = self.server.replies
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if reply == "hang after a chunk":
            self.send_response(200)
            self.end_headers()
            self.wfile.write(CHUNK.encode())
        if isinstance(reply, str):
            self.rfile.read(1)  # Until the client gives up.
            return
        status, text, headers = reply
        self.send_response(status)
        for name, value in ({"Content-Length": len(text.encode())} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def mock(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.seen, server.waits, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
    server.settings = Settings("custom", "tiny", f"{server.url}/v1", KEY)

    async def sleep(seconds):
        server.waits.append(seconds)

    monkeypatch.setattr("anyio.sleep", sleep)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def post(mock, *replies, **changes):
    mock.replies = list(replies)
    return asyncio.run(client.post(replace(mock.settings, **changes), BODY))


def stream(mock, *replies):
    async def collect():
        return [chunk async for chunk in client.parts(mock.settings, BODY | {"stream": True})]

    mock.replies = list(replies)
    return asyncio.run(collect())


def failure(send, *args, **changes):
    with pytest.raises(ProviderError) as caught:
        send(*args, **changes)
    assert KEY not in str(caught.value)
    return caught.value


def test_a_reply_comes_back_whole_on_one_event_loop_after_another(mock):
    assert post(mock, OK) == post(mock, OK) == REPLY
    assert mock.seen == [("/v1/chat/completions", f"Bearer {KEY}", BODY)] * 2


@pytest.mark.parametrize("send", [post, stream])
@pytest.mark.parametrize(
    ("reply", "code", "advice"),
    [
        (error(401, f"Incorrect API key: {KEY}"), "unauthorised", "COURSE_API_KEY"),
        ((400, '[{"error": {"message": "API key not valid."}}]', {}), "unauthorised", "COURSE_API_KEY"),
        (error(402, "Insufficient credits"), "payment_required", "Add credit"),
        (error(403, "Country not supported"), "forbidden", "region"),
        (error(404, "model 'tiny' not found"), "unknown_model", "COURSE_MODEL"),
        (error(429, "You exceeded your quota", "insufficient_quota"), "quota", "billing"),
        (error(429, "Slow down", headers={"Retry-After": 900}), "rate_limit", "900 seconds"),
        (error(400, "tiny does not support tools"), "no_tools", "cannot use tools"),
        (error(400, "Too long", "context_length_exceeded"), "context_length_exceeded", "Trim"),
        (error(400, "Bad schema"), "bad_request", "Bad schema"),
        (error(500, "Oops"), "server_error", "Try again"),
        (error(200, "Upstream failed"), "server_error", "Upstream failed"),
        ((404, "404 page not found", {}), "not_found", "/v1"),
        ((403, "<!DOCTYPE html><p>Blocked", {}), "html", "web page"),
        ((200, "<html>Sign in", {}), "html", "web page"),
        ((200, "{}", {}), "bad_reply", "COURSE_BASE_URL"),
        ((200, "{", {"Content-Length": 99}), "broken_stream", "broke off"),
    ],
)
def test_each_failure_has_its_own_advice_and_is_not_retried(mock, send, reply, code, advice):
    raised = failure(send, mock, reply)
    assert (raised.code, len(mock.seen)) == (code, 1)
    assert advice in str(raised)


def test_a_rate_limit_is_retried_when_the_provider_says_and_only_so_often(mock):
    assert post(mock, error(429, "Slow", headers={"Retry-After": 7}), OK) == REPLY
    assert mock.waits == [pytest.approx(7, abs=1)]
    assert failure(post, mock, error(429, "Slow")).code == "rate_limit"
    assert len(mock.seen) == 2 + 1 + client.RETRIES and mock.waits[1:] == sorted(mock.waits[1:])


def test_a_wait_may_be_given_in_milliseconds_or_as_a_date(mock):
    waits = [{"Retry-After-Ms": 2500}, {"Retry-After": formatdate(time.time() + 40, usegmt=True)}, {"Retry-After": "?"}]
    assert post(mock, *(error(429, "Slow", headers=each) for each in waits), OK) == REPLY
    assert mock.waits[0] == 2.5 and 10 < mock.waits[1] <= 40 and mock.waits[2] <= 2


def test_the_built_in_servers_own_words_are_kept(mock):
    raised = failure(post, mock, error(400, "5,000 tokens is too many.", "context_length_exceeded"), provider="builtin")
    assert (str(raised), raised.code) == ("5,000 tokens is too many.", "context_length_exceeded")
    assert post(mock, error(503, "The queue is full.", "busy"), OK, provider="builtin") == REPLY


def test_a_refused_connection_says_to_start_ollama(mock):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
    assert "ollama serve" in str(failure(post, mock, provider="ollama", base_url=url))


def test_a_time_out(mock, monkeypatch):
    monkeypatch.setattr(client, "LOCAL_SECONDS", 0.05)
    assert failure(post, mock, "hang").code == "timeout"
    assert mock.waits == []  # It may have been carried out, and charged for.


def test_nothing_meant_for_openai_goes_to_another_provider(mock, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Mine: private")
    post(mock, OK, api_key=None)
    assert "private" not in str(mock.headers) and "Authorization" not in mock.headers


def test_azures_version_stays_in_the_address(mock):
    post(mock, OK, base_url=f"{mock.url}/own?api-version=1")
    assert mock.seen[0][0] == "/own/chat/completions?api-version=1"


@pytest.mark.parametrize("headers", [{}, {"Content-Type": "text/event-stream"}])
def test_a_stream_must_reach_its_end(mock, headers):
    [chunk] = stream(mock, (200, f": keep-alive\n\ndata:\n\n{CHUNK}data: [DONE]\n\n", headers))
    assert chunk["choices"][0]["delta"]["content"] == "H\u2028i"
    for ending in ("", 'data: {"choi'):
        assert failure(stream, mock, (200, CHUNK + ending, headers)).code == "broken_stream"
    assert "Overloaded" in str(failure(stream, mock, (200, CHUNK + 'data: {"error": "Overloaded"}\n\n', headers)))


def test_a_chunk_is_passed_on_before_the_rest_has_come_whatever_its_content_type(mock):
    async def first():
        async with aclosing(client.parts(mock.settings, BODY | {"stream": True})) as chunks, asyncio.timeout(30):
            return await anext(chunks)

    mock.replies = ["hang after a chunk"]
    assert asyncio.run(first())["choices"][0]["delta"]["content"] == "H\u2028i"


def test_a_reply_that_holds_the_key_is_passed_on_as_it_is(mock):
    assert post(mock, (200, json.dumps({"choices": [{"x": KEY}]}), {})) == {"choices": [{"x": KEY}]}


def test_a_proxy_is_used_for_remote_hosts_only(mock, monkeypatch, no_proxy):
    monkeypatch.setenv("http_proxy", mock.url)
    post(mock, OK)
    post(mock, OK, base_url="http://models.invalid/v1")
    assert [path for path, _, _ in mock.seen] == ["/v1/chat/completions", "http://models.invalid/v1/chat/completions"]


def test_a_socks_proxy_is_used_as_desktops_name_it(mock, monkeypatch, socks_proxy):
    monkeypatch.setenv("ALL_PROXY", f"socks://{socks_proxy.address}/")
    monkeypatch.setattr(client, "is_on_this_computer", lambda url: False)
    monkeypatch.setattr(Handler, "do_POST", lambda self: self.send_error(404))  # This proxy passes on no body.
    assert failure(post, mock).code != "proxy" and socks_proxy.hosts == ["127.0.0.1"]


@pytest.mark.parametrize("scheme", ["socks", "socks5", "socks4"])
def test_a_socks_proxy_is_no_obstacle_to_a_host_that_is_exempt(mock, monkeypatch, no_proxy, scheme):
    monkeypatch.setattr(client, "is_on_this_computer", lambda url: False)
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:1/")
    monkeypatch.setenv("NO_PROXY", "example.org, 127.0.0.1")
    assert post(mock, OK) == REPLY


def test_a_certificate_file_that_is_not_there_is_named(mock, monkeypatch, tmp_path):
    monkeypatch.setattr(client, "is_on_this_computer", lambda url: False)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    assert f"SSL_CERT_FILE names {tmp_path / 'gone.pem'}" in str(failure(post, mock, OK))
