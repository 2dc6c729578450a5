"""Base URLs: tidy the ones that people paste, and tell this computer from another."""

import ipaddress
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

# Where these hosts keep their OpenAI-compatible API. Any other is taken to keep it at /v1.
_API_PATHS = {
    "openrouter.ai": "/api/v1",
    "generativelanguage.googleapis.com": "/v1beta/openai",
    "openai.azure.com": "/openai/v1",
}


def normalise(url: str) -> str:
    """The URL that `/chat/completions` follows. Raises ValueError, saying what is wrong without quoting it."""
    if "://" not in url:
        url = f"https://{url}"
        if is_on_this_computer(url) or _has_port(url):
            url = url.replace("https", "http", 1)
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError:
        raise ValueError("its host or port is not valid") from None
    if parts.scheme not in ("http", "https") or not host or " " in url or not url.isprintable():
        raise ValueError("it is not an http:// or https:// address")
    if parts.username is not None:
        raise ValueError("it holds a user name or password, and a key belongs in COURSE_API_KEY")
    path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses").rstrip("/")
    usual = next((api for name, api in _API_PATHS.items() if f".{host}".endswith(f".{name}")), "/v1")
    if f"{usual}/".startswith(f"{path}/") or path in ("/api/chat", "/api/generate"):  # The last two are Ollama's own.
        path = usual
    query = urlencode([pair for pair in parse_qsl(parts.query) if pair[0] == "api-version"])  # Azure needs it.
    return urlunsplit((parts.scheme, parts.netloc, path, query, ""))


def url_of(base_url: str, path: str) -> str:
    """Where a request for this path of the API goes."""
    parts = urlsplit(base_url)
    return urlunsplit(parts._replace(path=f"{parts.path.rstrip('/')}{path}"))


def is_loopback(host: str | None) -> bool:
    """Whether a host's name or number can only mean this computer. 0.0.0.0 is not such a one."""
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return (host or "").lower() == "localhost"


def is_on_this_computer(url: str) -> bool:
    """Whether a request to the URL stays here, out of a proxy's reach. People paste the 0.0.0.0 that servers print."""
    try:
        host = urlsplit(url).hostname or ""
    except ValueError:
        return False
    return is_loopback(host) or host in ("0.0.0.0", "::") or host.endswith(".localhost")


def _has_port(url: str) -> bool:
    try:
        return urlsplit(url).port not in (None, 443)
    except ValueError:
        return False
