"""The web service, called inside this process. No model is asked."""

import httpx2
import pytest

import sign_in
from agent import open_conversation
from course_lib.apps.service import create_app
from course_lib.patterns import MemoryStore

pytestmark = pytest.mark.anyio


async def test_a_conversation_belongs_to_its_user(monkeypatch, tmp_path):
    monkeypatch.setattr(sign_in, "USERS", tmp_path / "users.json")
    ada, ben = ({"Authorization": f"Bearer {sign_in.issue_token(name)}"} for name in ("ada", "ben"))
    app = create_app(open_conversation, MemoryStore(), user=sign_in.current_user)
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://localhost") as web:
        path = "/conversations/" + (await web.post("/conversations", headers=ada)).json()["id"]
        assert (await web.get(path, headers=ada)).status_code == 200
        assert (await web.get(path, headers=ben)).status_code == 404
        assert (await web.get(path, headers={"Authorization": "Bearer a-guess"})).status_code == 401
