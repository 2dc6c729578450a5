"""The HTTP client for downloads, with the proxy, certificates and timeout that the environment sets."""

import os

import httpx2

from ..errors import ModelError
from .proxy import proxy_for

TIMEOUT_SECONDS = 10


def client() -> httpx2.Client:
    """A new client. httpx2's own reading of the environment fails on `socks://`, even where no proxy is needed."""
    chosen = os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", "")
    timeout = (int(chosen) if chosen.isdecimal() else 0) or TIMEOUT_SECONDS
    return httpx2.Client(transport=_ProxyTransport(), follow_redirects=True, timeout=timeout)


class _ProxyTransport(httpx2.BaseTransport):
    """Chooses the proxy for each request, since the hub redirects to other hosts."""

    def __init__(self) -> None:
        self._transports: dict[str | None, httpx2.HTTPTransport] = {}

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        proxy = proxy_for(str(request.url))
        if proxy not in self._transports:
            self._transports[proxy] = _transport(proxy)
        return self._transports[proxy].handle_request(request)

    def close(self) -> None:
        for transport in self._transports.values():
            transport.close()


def _transport(proxy: str | None) -> httpx2.HTTPTransport:
    try:
        return httpx2.HTTPTransport(proxy=proxy)
    except OSError as error:
        raise ModelError(
            f"SSL_CERT_FILE names {os.environ.get('SSL_CERT_FILE')}, which cannot be read as certificates "
            f"({error.strerror}). Correct that variable, or unset it, and try again."
        ) from error
    except (ValueError, httpx2.InvalidURL):
        raise ModelError(  # The address is left out, since it may hold a password.
            "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used. "
            "Write it as http://HOST:PORT or socks5://HOST:PORT, or unset it, and try again."
        ) from None
