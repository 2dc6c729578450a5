"""The weather service as it is put together, on the recordings alone."""

import httpx2
import pytest

from course_kit import asgi
from course_lib.model.advice import ProviderError

pytestmark = pytest.mark.anyio


@pytest.fixture
async def say(monkeypatch, tmp_path):
    monkeypatch.setattr(asgi, "database_url", lambda: f"sqlite:///{tmp_path / 'chats.db'}")
    monkeypatch.setattr(asgi, "service_token", lambda: None)
    web = httpx2.AsyncClient(transport=httpx2.ASGITransport(asgi.weather()), base_url="http://localhost")
    id = (await web.post("/conversations")).json()["id"]
    return lambda text: web.post(f"/conversations/{id}/messages", json={"text": text})


async def test_the_pages_suggestions_need_no_model(say):
    turns = [(await say(text)).json() for text in asgi.SUGGESTIONS]
    assert [turn["agent"] for turn in turns] == ["Root", "Root", "Weather", "Farewell"]
    assert turns[-1]["ended"] and turns[-1]["variables"] == {"username": "Frank"}


@pytest.mark.misses
async def test_other_words_with_no_model_are_503_and_the_log_says_why(say, caplog):
    response = await say("Words that no lesson has recorded")
    assert response.status_code == 503 and "suggested messages" in response.json()["detail"]
    assert "no recording" in caplog.text


@pytest.mark.parametrize(
    ("code", "status"), [("refused", 503), ("timeout", 503), ("bad_reply", 502), ("context_length_exceeded", 422)]
)
def test_a_providers_words_stay_in_the_log(code, status):
    refusal = asgi.explain(ProviderError("Check /home/me/.env", code))
    assert refusal.status_code == status and ".env" not in refusal.detail
