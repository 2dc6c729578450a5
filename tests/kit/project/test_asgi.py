"""The weather service as it is put together, on the recordings alone."""

import httpx2
import pytest

from course_kit.asgi import weather
from course_kit.project.service import app
from course_wire.errors import CourseError
from course_wire.providers.advice import ProviderError

pytestmark = pytest.mark.anyio


@pytest.fixture
async def say(monkeypatch, tmp_path):
    monkeypatch.setattr(app, "database_url", lambda: f"sqlite:///{tmp_path / 'chats.db'}")
    monkeypatch.setattr(app, "service_token", lambda: None)
    web = httpx2.AsyncClient(transport=httpx2.ASGITransport(weather()), base_url="http://localhost")
    id = (await web.post("/conversations")).json()["id"]
    return lambda text: web.post(f"/conversations/{id}/messages", json={"text": text})


async def test_the_pages_suggestions_need_no_model(say):
    turns = [(await say(text)).json() for text in app.SUGGESTIONS]
    assert [turn["agent"] for turn in turns] == ["Root", "Weather", "Weather", "Farewell"]
    assert turns[-1]["ended"] and turns[-1]["variables"] == {"username": "Frank"}


@pytest.mark.misses
async def test_other_words_with_no_model_are_503_and_the_log_says_why(say, caplog):
    response = await say("Words that no lesson has recorded")
    assert response.status_code == 503 and "suggested messages" in response.json()["detail"]
    assert "no recording" in caplog.text


@pytest.mark.parametrize(
    ("code", "status", "advice"),
    [
        ("refused", 503, "again in a minute"),
        ("timeout", 503, "again in a minute"),
        ("rate_limit", 503, "again in a minute"),
        ("server_error", 502, "Send it again"),
        ("broken_stream", 502, "Send it again"),
        (None, 502, "Send it again"),
        ("unauthorised", 502, "correct the key"),
        ("quota", 503, "billing"),
        ("payment_required", 502, "add credit"),
        ("forbidden", 502, "does not allow"),
        ("unknown_model", 502, "the model's name"),
        ("no_tools", 502, "cannot use tools"),
        ("needs_responses", 502, "COURSE_API=responses"),
        ("filtered", 502, "content filter"),
        ("unreadable", 502, "Send it again"),
        ("certificate_file", 502, "certificates"),
        ("not_found", 502, "address"),
        ("html", 502, "address"),
        ("bad_reply", 502, "address"),
        ("certificate", 502, "certificates"),
        ("proxy", 503, "proxy settings"),
        ("bad_request", 502, "refused the request"),
        ("context_length_exceeded", 422, "too long"),
    ],
)
def test_the_caller_gets_advice_and_a_providers_words_stay_in_the_log(code, status, advice, caplog):
    refusal = app.explain(ProviderError("Check /home/me/.env", code))
    assert refusal.status_code == status and advice in refusal.detail
    assert ("again" in refusal.detail) == ("again" in advice)
    assert ".env" not in refusal.detail and ".env" in caplog.text


def test_a_model_that_is_not_set_up_points_at_the_log():
    refusal = app.explain(CourseError("COURSE_MODEL is missing from /home/me/.env"))
    assert refusal.status_code == 503 and "log" in refusal.detail and ".env" not in refusal.detail
