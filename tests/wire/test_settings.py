import os
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_wire import env_file
from course_wire.providers.advice import provider_error
from course_wire.providers.diagnosis import Failure
from course_wire.settings import load_settings, urls

KEY = "sk-sample-5678"
LINE = f"OPENAI_API_KEY={KEY}"
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@pytest.fixture
def load(tmp_path, monkeypatch):
    for name in env_file.NAMES:
        monkeypatch.delenv(name, raising=False)

    def load(content, provider=None, name=".env"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(provider, tmp_path)

    return load


@pytest.mark.parametrize(
    "content",
    [
        LINE,
        *(
            f"# réglages\r\n{LINE}\r\n".encode(code)
            for code in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
        ),
        b"# mine\n" + f"{LINE}\r\n".encode("utf-16-le"),
        f"OPENAI_API_KEY = “{KEY}”",
        f"OPENAI_API_KEY=‘{KEY}’".encode("utf-16-le"),
        f"{LINE}\n".encode("utf-8-sig") + "# clé".encode("cp1252"),
        f"# 設定ファイルです\n{LINE}\n".encode("shift_jis"),
        f"{LINE}\u200b",
        f"{LINE}  # from the dashboard",
        f"{LINE}\nOPENAI_API_KEY=",
        f"{LINE}\nOPENAI_API_KEY= # paste it here",
        f"set {LINE}",
        f'set "{LINE}"',
        f'"{LINE}" ',
        f'setx OPENAI_API_KEY "{KEY}"',
        f"export {LINE}",
        f'$env:OPENAI_API_KEY = "{KEY}"',
        f"openai_api_key: {KEY}",
        f'OTHER="unclosed\nCOHERE_API_KEY=theirs\n{LINE}',
    ],
)
def test_a_key_is_read_however_it_was_saved(load, content):
    found = load(content)
    assert (found.provider, found.api_key, found.problems) == ("openai", KEY, ())
    assert "OPENAI_API_KEY" not in os.environ


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("OPENAI_API_KEY=your-key-here", "still the example's"),
        (f"OPEN_API_KEY={KEY}", "Did you mean OPENAI_API_KEY?"),
        (KEY, "a key with no name"),
        (f'OPENAI_API_KEY="{KEY}', "check its quotes"),
        (f"{LINE} oops", "Copy the key again"),
        (f"{{\\rtf1 {LINE}}}", "rich text"),
        (f"OPENAI_API_KEY = “{KEY}” # clé".encode("cp1252"), "Save it again as UTF-8"),
        ("COURSE_MODEL=田中.gguf".encode("shift_jis"), "Save it again as UTF-8"),
        ("# mine\n".encode("utf-16") + f"{LINE}\n".encode(), "Save it again as UTF-8"),
        ("COURSE_PROVIDER=openai", "there is no key"),
        ("COURSE_PROVIDER=olama", "Did you mean ollama?"),
        ("COURSE_BASE_URL=localhost:8000", "needs COURSE_MODEL"),
        (f"COURSE_BASE_URL=http://me:{KEY}@localhost", "user name or password"),
        (f"{LINE}\nOPENAI_BASE_URL=http://localhost:1", "Did you mean COURSE_BASE_URL?"),
        (f"{LINE}\nCOURSE_PROVIDER=openai\nCOURSE_BASE_URL=http://localhost:1", "OpenAI alone"),
        ("COURSE_MODEL=missing.gguf", "does not exist"),
    ],
)
def test_a_mistake_gets_advice_that_never_quotes_the_key(load, content, advice):
    found = load(content)
    assert advice in "\n".join(found.problems)
    assert KEY not in repr(found)


@pytest.mark.parametrize("name", ["llama3.2", "modèle", "田中"])
def test_valid_utf8_is_never_taken_for_another_encoding(load, name):
    assert load(f"COURSE_PROVIDER\u00a0=\u00a0ollama\r\nCOURSE_MODEL={name}\u200b\r\n").model == name


def test_a_file_with_the_wrong_name_is_named(load):
    assert ".env.txt" in load(LINE, name=".env.txt").problems[0]


def test_the_nearest_file_wins_over_the_shell_and_says_so(load, tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_MODEL", "from-the-shell")
    load("COURSE_PROVIDER=ollama\nCOURSE_MODEL=from-the-file")
    (tmp_path / "below" / ".env").mkdir(parents=True)  # Some people call a virtual environment .env.
    found = load_settings(folder=tmp_path / "below")
    assert found.model == "from-the-file"
    assert "the file won" in found.notes[0]
    assert load("COURSE_PROVIDER=ollama").model == "from-the-shell"


def test_a_key_in_the_shell_alone_spends_nothing(load, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    found = load("")
    assert (found.provider, found.api_key) == ("builtin", None)
    assert "COURSE_PROVIDER=openai" in found.notes[0]
    assert load("", provider="openai").api_key == KEY


def test_keys_and_addresses_stay_with_their_provider(load):
    assert load(f"{LINE}\nCOURSE_BASE_URL=localhost:1\nCOURSE_MODEL=m").api_key is None
    found = load("COURSE_BASE_URL=localhost:1\nCOURSE_MODEL=m\nCOURSE_API_KEY=another-key", provider="ollama")
    assert (found.model, found.base_url, found.api_key) == ("qwen3:4b-instruct", "http://localhost:11434/v1", None)


@pytest.mark.parametrize("more", ["", "COURSE_BASE_URL=api.openai.com\nCOURSE_MODEL=m"])
def test_a_refused_key_is_traced_to_the_variable_that_held_it(load, more):
    assert "Check OPENAI_API_KEY in" in str(provider_error(Failure("unauthorised"), load(f"{LINE}\n{more}"), {}))


def test_openai_defaults_to_the_sdks_model_not_our_placeholder(load, monkeypatch):
    from agents.models.default_models import get_default_model

    monkeypatch.delenv("OPENAI_DEFAULT_MODEL", raising=False)
    expected = get_default_model()
    monkeypatch.setenv("OPENAI_DEFAULT_MODEL", "course-default")
    assert load(LINE).model == expected
    assert os.environ["OPENAI_DEFAULT_MODEL"] == "course-default"


def test_replay_overrides_everything(load, monkeypatch):
    monkeypatch.setenv("COURSE_MODE", "replay")
    found = load(f"{LINE}\nCOURSE_PROVIDER=nonsense", provider="openai")
    assert (found.provider, found.replay, found.api_key, found.problems) == ("builtin", True, None, ())


def test_a_gguf_path_is_relative_to_the_file_and_keeps_its_backslashes(load, tmp_path):
    (tmp_path / "tiny.gguf").touch()
    assert load("COURSE_MODEL=tiny.gguf").gguf == tmp_path.resolve() / "tiny.gguf"
    for quote in ("", '"', "'"):
        load(rf"COURSE_MODEL={quote}C:\new models\tiny.gguf{quote}")
        assert env_file.read(tmp_path / ".env").values == {"COURSE_MODEL": r"C:\new models\tiny.gguf"}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((f"http://localhost:1{end}", "http://localhost:1/v1") for end in ("", "/", "/v1/", "/v1/chat/completions")),
        ("localhost:1", "http://localhost:1/v1"),
        ("openrouter.ai", "https://openrouter.ai/api/v1"),
        ("https://mine.openai.azure.com/", "https://mine.openai.azure.com/openai/v1"),
        ("https://a.example/own/chat/completions?api-version=1&key=k", "https://a.example/own?api-version=1"),
    ],
)
def test_base_urls_are_tidied(typed, meant):
    assert urls.normalise(typed) == urls.normalise(meant) == meant


@quick
@given(
    key=st.text(string.ascii_letters + string.digits + "-_", min_size=1),
    prefix=st.sampled_from(["", "  ", "set ", "export ", "$env:"]),
    quotes=st.sampled_from([("", ""), '""', "''", "“”", "‘’"]),
    end=st.sampled_from(["", "\n", "\r\n", " # note\r\n", "\u200b\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_every_mix_of_habits_gives_the_same_value(tmp_path_factory, key, prefix, quotes, end, encoding):
    path = tmp_path_factory.getbasetemp() / "habits"
    path.write_bytes(f"{prefix}COURSE_API_KEY={quotes[0]}{key}{quotes[1]}{end}".encode(encoding))
    assert env_file.read(path) == env_file.EnvFile(path, {"COURSE_API_KEY": key})


@quick
@given(name=st.sampled_from(env_file.NAMES[:4]), junk=st.binary(max_size=40) | st.text(max_size=40).map(str.encode))
def test_no_content_crashes_or_shows_the_key(tmp_path_factory, name, junk):
    folder = tmp_path_factory.mktemp("junk")
    (folder / ".env").write_bytes(f"{LINE}\n{name}=".encode() + junk)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("COURSE_MODE", raising=False)
        found = load_settings(folder=folder)
    assert KEY not in repr(found) + found.redact(f"Bad key {KEY}")
