"""The proxy that the environment names for an address."""

import re
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass


def proxy_for(url: str) -> str | None:
    """The proxy's URL, spelled as httpx2 needs it, or None for a direct connection."""
    proxies, parts = getproxies(), urlsplit(url)
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return re.sub("^socks://", "socks5://", proxy) if "://" in proxy else f"http://{proxy}"
