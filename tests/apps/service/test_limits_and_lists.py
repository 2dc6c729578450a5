"""The limits on rate and length, and a user's list of conversations: in this process, on scripted replies."""

import pytest
from fastapi import Cookie, Depends
from fastapi.security import APIKeyCookie

from course_lib.apps.service import quotas
from course_lib.patterns import MemoryStore, SqlStore
from course_lib.patterns.storage.state import State
from course_lib.testing import scripted
from tests.apps.service.clients import ADA, BEN, client_of, from_header, start

pytestmark = pytest.mark.anyio


async def say(web, chat, who=None, **body):
    return await web.post(f"{chat}/messages", json={"text": "Hi"} | body, headers=who)


async def test_a_user_who_sends_too_fast_is_refused_and_nobody_else_is():
    web = client_of(user=from_header, rate=3)
    chats = [await start(web, who) for who in (ADA, ADA, BEN)]
    with scripted(then="Hello.") as script:
        sent = [await say(web, chats[n % 2], ADA, message_id=str(n)) for n in range(4)]
        assert (await say(web, chats[0], ADA, message_id="0")).json() == sent[0].json()
        assert (await say(web, chats[2], BEN)).is_success
    assert ([each.status_code for each in sent], len(script.requests)) == ([200, 200, 200, 429], 4)
    assert "3 messages a minute" in sent[3].text and 0 < int(sent[3].headers["Retry-After"]) <= 60
    assert [(await web.post("/conversations", headers=ADA)).status_code for _ in range(2)] == [200, 429]
    assert (await web.delete(chats[0], headers=ADA)).is_success


async def test_without_users_the_rate_is_each_conversations_and_a_larger_one_each_addresss(monkeypatch):
    monkeypatch.setattr(quotas, "PEOPLE_AT_ONE_ADDRESS", 2)
    web = client_of(rate=2)
    a, b, c = [await start(web) for _ in range(3)]
    with scripted(then="Hello."):
        assert [(await say(web, chat)).status_code for chat in (a, a, a, b, b, c)] == [200, 200, 429, 200, 200, 429]


async def test_the_default_limits_are_the_stated_ones():
    store = MemoryStore()
    await store.save("a" * 32, State(transcript=[{"role": "user", "text": "Hi"}] * 499))
    await store.save("b" * 32, State(history=[{"role": "user", "content": "x" * 5_000_000}]))
    web = client_of(store=store)
    with scripted("Hello."):
        last, over, large = [await say(web, f"/conversations/{id * 32}") for id in "aab"]
    assert (last.status_code, over.status_code, large.status_code) == (200, 409, 409)
    assert "500 messages. Start a new one" in over.text and "5,000,000 characters" in large.text
    users = client_of(user=from_header)
    assert [(await users.post("/conversations", headers=ADA)).status_code for _ in range(121)][119:] == [200, 429]


@pytest.mark.parametrize("limit", [0, -1, "60/minute"])
def test_a_limit_that_is_no_count_is_refused(limit):
    with pytest.raises(ValueError, match="rate must be a whole number"):
        client_of(rate=limit)


@pytest.fixture(params=["memory", "sqlite", pytest.param("postgres", marks=pytest.mark.server)])
async def store(request, tmp_path):
    if request.param == "memory":
        yield MemoryStore()
        return
    store = SqlStore(
        f"sqlite:///{tmp_path}/db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    )
    yield store
    await store.close()


async def test_a_user_lists_their_own_conversations_newest_first_in_pages(store):
    web = client_of(store=store, user=from_header)
    for other in ("Ada", "ad", "ada/x", "a_a", "%"):
        await start(web, {"X-User": other})
    chats = [await start(web, ADA) for _ in range(5)]
    with scripted("Hello."):
        await say(web, chats[4], ADA, text=" A  long\nline " + "x" * 99)
    first = (await web.get("/conversations?limit=2", headers=ADA)).json()
    await web.delete(chats[3], headers=ADA)  # Neither of these shifts the next page.
    await start(web, ADA)
    rest = (await web.get("/conversations", params={"limit": 3, "cursor": first["next"]}, headers=ADA)).json()
    listed = first["conversations"] + rest["conversations"]
    assert [f"/conversations/{each['id']}" for each in listed] == chats[::-1] and rest["next"] is None
    assert listed[0]["title"] == "A long line " + "x" * 67 + "…" and listed[0]["created"].endswith("+00:00")
    assert (await web.get("/conversations", headers=BEN)).json() == {"conversations": [], "next": None}
    assert (await web.get("/conversations")).status_code == 401


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=101", "limit=x", "cursor=x", "cursor=1-%00", f"cursor={'9' * 30}-a"]
)
async def test_a_wrong_page_is_422(query):
    response = await client_of(user=from_header).get(f"/conversations?{query}", headers=ADA)
    assert response.status_code == 422 and query.partition("=")[0] in response.text


async def test_there_is_no_list_without_users_or_on_a_store_that_has_none():
    class Plain:
        load = save = None

    web = client_of()
    await start(web)
    assert (await web.get("/conversations")).status_code == 404
    plain = client_of(store=Plain(), user=from_header)
    assert (await plain.get("/conversations", headers=ADA)).status_code == 501
    assert (
        (await plain.get("/session", headers=ADA)).json() == (await web.get("/session")).json() == {"has_list": False}
    )


def by_parameter(session: str = Cookie("")):
    return session


def by_scheme(key: str = Depends(APIKeyCookie(name="session"))):
    return key


@pytest.mark.parametrize("user", [by_parameter, by_scheme])
async def test_signing_out_removes_the_cookie_that_signs_in_and_no_other(user):
    response = await client_of(user=user).delete("/session", headers={"Cookie": "session=ada; theme=dark"})
    (cookie,) = response.headers.get_list("set-cookie")
    assert cookie.startswith('session="";') and "Max-Age=0" in cookie
