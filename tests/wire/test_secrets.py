"""A reply reaches the program as the model gave it. Secrets stay out of what is shown or saved."""

import base64
import html
import io
import json
import logging
import re
from itertools import count
from urllib.parse import quote, quote_plus

import pytest
from agents import Agent, Runner, function_tool
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from course_kit.cli import app
from course_lib import MODEL, CourseError, client, connect, xray
from course_lib.display.transcript import error_text
from course_lib.testing import capture, cassette
from course_model.api import completions
from course_wire.recordings import lesson_recordings
from course_wire.recordings.files import Recording, key_of
from course_wire.recordings.misses import NotRecorded
from course_wire.secrets import HIDDEN, hide_secrets
from course_wire.secrets.documents import hide_in
from tests.wire.projects import AGENT, EITHER_WAY, KEY, said

pytestmark = pytest.mark.anyio
SECRET = "Zq7wX/m+Rk 9t\"Lp'&é\\vB4<nY=="
FRAGMENTS = ("Zq7wX", "vB4")


def b64(text):
    return base64.b64encode(text.encode()).decode()


SPELLINGS = {
    "plain": str,
    "percent": lambda text: quote(text, safe=""),
    "percent in a path": quote,
    "percent in a form": quote_plus,
    "percent in lower case": lambda text: re.sub("%..", lambda found: found[0].lower(), quote_plus(text)),
    "percent twice": lambda text: quote(quote(text, safe=""), safe=""),
    "json": json.dumps,
    "json as Unicode": lambda text: json.dumps(text, ensure_ascii=False),
    "json twice": lambda text: json.dumps(json.dumps(text)),
    "json in a URL": lambda text: quote(json.dumps(text)),
    "repr": lambda text: repr({"password": text}),
    "repr of json": lambda text: repr([json.dumps(text)]),
    "bytes": lambda text: repr(text.encode()),
    "html": html.escape,
    "base64": b64,
    "base64 for URLs": lambda text: base64.urlsafe_b64encode(text.encode()).decode().rstrip("="),
    **{f"basic, as {user}": lambda text, user=user: f"Basic {b64(f'{user}:{text}')}" for user in ("al", "ada", "alan")},
}
EACH_SPELLING = pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)


def leaks(text):
    return [each for each in FRAGMENTS if each in text]


def agent_whose_tool_returns(result):
    return Agent(name="A", tools=[function_tool(lambda city: result(), name_override="look", strict_mode=False)])


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", ["chat", "responses"])
@EITHER_WAY
@pytest.mark.parametrize("key", ["anything", "not-needed", KEY])
async def test_a_reply_that_holds_the_key_is_the_same_live_recorded_and_replayed(project, key, way, api, stream):
    project.start(way, api, key=key)
    project.says(lambda last: f"Is there {key} else?")
    assert await said(AGENT, "Hi", stream) == f"Is there {key} else?"
    with capture() as seen:
        assert await project.ask("Hi", stream=stream) == [f"Is there {key} else?"]
    assert (key in project.path.read_text("utf-8"), key in repr(seen)) == (key != KEY, key != KEY)
    project.start(way, api, key=key, mode="replay")
    assert await project.ask("Hi", stream=stream) == [f"Is there {key} else?"]


@EITHER_WAY
async def test_a_tool_gets_the_arguments_that_the_model_wrote(project, way):
    got = []
    agent = Agent(
        name="A", tools=[function_tool(lambda city: got.append(city), name_override="look", strict_mode=False)]
    )
    project.patch.setenv("SHOP_PASSWORD", SECRET)
    project.start(way)
    call = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": json.dumps({"city": SECRET})}}
    project.provider.replies({"role": "assistant", "tool_calls": [call]}, {"role": "assistant", "content": "Done."})
    await project.ask("Hi", agent=agent)
    project.start(way, mode="replay")
    await project.ask("Hi", agent=agent)
    project.patch.delenv("SHOP_PASSWORD")
    assert await project.ask("Hi", agent=agent) == ["Done."]
    assert got == [SECRET, SECRET, HIDDEN] and not leaks(project.path.read_text("utf-8"))


@EACH_SPELLING
async def test_an_encoded_secret_is_hidden_everywhere_and_replayed_as_it_was(project, spell):
    text = f"Use {spell(SECRET)} now"
    project.patch.setenv("MAPS_API_KEY", SECRET)
    project.start("course")
    project.says(lambda last: text)
    assert await project.ask("Hi") == [text]
    await project.ask("Weather?", agent=agent_whose_tool_returns(lambda: text))
    assert CliRunner().invoke(app, ["xray", str(project.path)]).exit_code == 0
    files = [path.read_text("utf-8") for path in project.path.parent.iterdir()]
    for shown in (*files, xray(last=3).text, xray(last=3).rich, error_text(ValueError(text))):
        assert HIDDEN in shown and not leaks(shown) and spell(SECRET) not in shown
    project.start("course", key="", mode="replay")
    assert await project.ask("Hi") == [text]


@pytest.mark.parametrize("on_ci", ["another/key+9876543", "dummy", "", None])
@pytest.mark.parametrize("api", ["chat", "responses"])
@EITHER_WAY
async def test_a_conversation_replays_where_the_secret_is_different_or_absent(project, way, api, on_ci):
    key = "maps/key+0123456789"
    agent = agent_whose_tool_returns(lambda: f"GET /route?k={quote(str(key), safe='')}&to=Oslo failed")

    async def talk():
        with cassette(project.path):
            first = await Runner.run(agent, "Weather?")
            second = await Runner.run(agent, [*first.to_input_list(), {"role": "user", "content": "Thanks"}])
        return first.final_output, second.final_output

    project.patch.setenv("MAPS_API_KEY", key)
    project.start(way, api)
    await talk()
    key = on_ci
    project.patch.setenv("MAPS_API_KEY", on_ci or "")
    project.start(way, api, key="", mode="replay")
    shown = quote(str(key), safe="") or HIDDEN
    assert await talk() == (f"Reply 2 to GET /route?k={shown}&to=Oslo failed", "Reply 3 to Thanks")
    key = "no key, and more words"
    with pytest.raises(NotRecorded):
        await project.ask("Weather?", agent=agent_whose_tool_returns(lambda: f"GET /route?k={key}&to=Oslo failed"))


@pytest.mark.parametrize("place", ["environment", ".env", "a UTF-16 .env"])
@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("COURSE_SERVICE_DB", "postgresql://shop:p%40ss-w0rd@db.example/shop", "p@ss-w0rd"),
        ("DATABASE_URL", "postgresql://shop:p@ss/w0rd@db.example/shop", "p@ss/w0rd"),
        ("DATABASE_URL", "postgresql://shop:tiger@db.example/shop?note=a@b", "tiger"),
        ("REDIS_URL", "redis://:swordfish@cache.example:6379", "swordfish"),
        ("SHOP_PROXY", "me:pr0xy-pass@proxy.example:8080", "pr0xy-pass"),
        ("MAPS_URL", "https://maps.example/v1?lang=en&api_key=m4ps-4-ever", "m4ps-4-ever"),
        ("SHOP_DSN", "host=db user=shop password=0pen-sesame", "0pen-sesame"),
        ("DB_PASS", "swordfish", "swordfish"),
        ("SECRET_KEY_BASE", "0f1e2d3c4b5a", "0f1e2d3c4b5a"),
        ("COURSE_SERVICE_TOKEN", "a-token-of-words", "a-token-of-words"),
    ],
    ids=count(),  # pytest keeps a test's id in the environment.
)
def test_secrets_are_known_by_their_variable(tmp_path, monkeypatch, place, name, value, secret):
    monkeypatch.chdir(tmp_path)
    assert hide_secrets(f"It is {secret}.") == f"It is {secret}."
    if place == "environment":
        monkeypatch.setenv(name, value)
    else:
        (tmp_path / ".env").write_text(f'export {name}="{value}"\r\n', "utf-8" if place == ".env" else "utf-16")
    assert hide_secrets(f"It is {secret}.") == f"It is {HIDDEN}."
    assert hide_secrets(value).count(HIDDEN) == 1 and secret not in hide_secrets(value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("COURSE_API_KEY", each) for each in ("anything", "ollama", "lm-studio", "sk-no-key-required", "EMPTY")),
        ("SORT_KEY", "created_at"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("DATABASE_URL", "postgresql://shop:shop@localhost:5432/shop"),
        ("PASSWORD_FILE", "/run/secrets/shop"),
        ("OLDPWD", "/srv/shop/2027"),
        ("MAX_TOKENS", "1000000"),
    ],
)
def test_a_stand_in_or_an_ordinary_setting_is_no_secret(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    text = f"Is there {value.replace(':shop@', '@')} else, in the shop?"
    assert hide_secrets(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://shop:{}@db.example/shop",
        "https://maps.example/?to=Oslo&key={}&x=1",
        "Authorization: Bearer {}",
        "key%3Dsk-{}",
    ],
)
def test_a_secret_with_no_variable_is_known_by_its_place(text):
    assert hide_secrets(text.format("a1b2c3d4" * 4)) == text.replace("sk-", "").format(HIDDEN)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(middle=st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), max_size=8), data=st.data())
def test_any_secret_is_found_in_any_spelling(middle, data):
    secret, spell = f"Zq7wX{middle}vB4", data.draw(st.sampled_from(list(SPELLINGS.values())))
    shown = hide_secrets(f"Use {spell(secret)} now", [secret])
    assert shown.startswith("Use ") and shown.endswith(" now") and shown.count(HIDDEN) == 1 and not leaks(shown)


def test_nothing_in_the_lessons_is_taken_for_a_secret():
    said = [[each.request, each.response] for each in lesson_recordings.loaded()]
    assert hide_in(said, []) == said


@pytest.mark.parametrize("words", ["Keys look like sk-" + "abc123" * 5, "Expect sunshine.", f"It says {HIDDEN}."])
async def test_what_the_model_made_up_is_replayed_as_it_was_anywhere(project, words):
    async def talk():
        with cassette(project.path):
            first = await Runner.run(AGENT, "Hi")
            second = await Runner.run(AGENT, [*first.to_input_list(), {"role": "user", "content": "Again?"}])
        return [first.final_output, second.final_output]

    project.patch.setenv("SHOP_PASSWORD", "sunshine")
    project.says(lambda last: words)
    project.start("course")
    assert await talk() == [words, words]
    project.patch.delenv("SHOP_PASSWORD")
    project.start("course", key="", mode="replay")
    assert await talk() == [words, words]


async def test_a_secret_that_came_in_pieces_is_hidden(project):
    project.start("course")
    project.provider.replies({"content": f"<think>Hm.</think>It is {KEY}."})  # A chunk for each letter, and a repair.
    with capture() as seen:
        assert await project.ask("Hi", stream=True) == [f"It is {KEY}."]
    deltas = [choice["delta"] for chunk in seen[0].arrived for choice in chunk["choices"]]
    assert "".join(delta.get("content", "") for delta in deltas) == f"<think>Hm.</think>It is {HIDDEN}."
    assert "4321" not in re.sub(r"\W", "", json.dumps(project.rows()[0]["response"]))


async def test_log_probabilities_do_not_spell_a_secret_out(project):
    reply = completions.completion(KEY, [])
    reply["choices"][0]["logprobs"] = {"content": [{"token": token, "logprob": 0} for token in (KEY[:9], KEY[9:])]}
    project.start("course")
    project.provider.replies(reply)
    with cassette(project.path), capture() as seen:
        got = await client().chat.completions.create(model=MODEL, messages=[{"role": "user", "content": "Hi"}])
    assert got.choices[0].logprobs.content[1].token == KEY[9:]
    assert KEY[9:] not in project.path.read_text("utf-8") + repr(seen)


@pytest.mark.parametrize("key_now", [KEY, "another-key-8765"])
async def test_a_cassette_of_the_last_release_replays_and_its_page_is_clean(project, key_now):
    def request(key):
        return {"messages": [{"role": "user", "content": f"{key} and {quote(SECRET)}"}], "temperature": 0}

    reply = completions.completion(f"You said {HIDDEN} to me", [])
    project.path.parent.mkdir()
    project.path.write_bytes(Recording(key_of(request(KEY)), request(HIDDEN), reply, {"number": 1}).as_line())
    project.patch.setenv("MAPS_API_KEY", SECRET)
    project.start("course", key=key_now, mode="replay")
    assert await project.ask(f"{key_now} and {quote(SECRET)}", agent=Agent(name="A")) == [f"You said {HIDDEN} to me"]
    CliRunner().invoke(app, ["xray", str(project.path)])
    assert not leaks(project.path.with_suffix(".html").read_text("utf-8"))


async def test_a_providers_error_holds_no_secret(project):
    project.patch.setenv("MAPS_API_KEY", SECRET)
    project.start("course")
    project.provider.replies((400, {"error": {"message": f"Bad {quote(SECRET)} from {b64(KEY)}"}}))
    with pytest.raises(CourseError, match=re.escape(f"Bad {HIDDEN} from {HIDDEN}")):
        await said(AGENT, "Hi")


@pytest.mark.misses
async def test_a_miss_and_the_wire_log_hold_no_secret(project, tmp_path):
    project.patch.setenv("MAPS_API_KEY", SECRET)
    project.patch.setenv("COURSE_WIRE_LOG", str(tmp_path / "log"))
    project.start("course", mode="replay")
    with pytest.raises(NotRecorded) as caught:
        await said(Agent(name="A"), SECRET)
    assert HIDDEN in (logged := (tmp_path / "log").read_text("utf-8")) and not leaks(logged + str(caught.value))


@pytest.mark.parametrize("logger", ["course_lib.patterns.approvals.answers", "openai.agents", "uvicorn.error"])
def test_no_logger_writes_a_secret(tmp_path, monkeypatch, logger):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text("DATABASE_URL=postgresql://shop:Zq7wX%2FvB4@db.example/shop\n")
    connect()
    monkeypatch.chdir(tmp_path.parent)
    log, written, password = logging.getLogger(logger), io.StringIO(), "/".join(FRAGMENTS)
    monkeypatch.setattr(log, "handlers", [logging.StreamHandler(written)])
    try:
        raise RuntimeError("The tool failed.") from OSError(f"No login with {password!r}")
    except RuntimeError as error:
        log.error("A request failed.", exc_info=error)
        log.error("%d: %r", 503, error.__cause__)
        log.error("%(a)s/%(b)s", {"a": FRAGMENTS[0], "b": FRAGMENTS[1]})
    assert written.getvalue().count(HIDDEN) == 3 and not leaks(written.getvalue())
    assert "Traceback" in written.getvalue() and "RuntimeError: The tool failed." in written.getvalue()


def test_a_log_record_with_no_secret_is_left_as_it_is(caplog):
    connect()
    logging.getLogger("shop").error("%d failed", 7, exc_info=(error := ValueError("No.")))
    assert (caplog.records[0].args, caplog.records[0].exc_info[1]) == ((7,), error)
