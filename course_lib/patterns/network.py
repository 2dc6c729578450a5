"""Telling this computer from another, and the way to another."""

import ipaddress
import urllib.request
from urllib.parse import urlsplit


def is_loopback(host: str | None) -> bool:
    """Whether a host's name or number can only mean this computer. 0.0.0.0 is not such a one."""
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return (host or "").lower() == "localhost"


def proxy_for(url: str) -> str | None:
    """The proxy that the environment names for this address, spelled as the HTTP client needs it."""
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    if not (proxy := proxies.get(parts.scheme) or proxies.get("all")) or urllib.request.proxy_bypass(parts.netloc):
        return None
    return proxy.replace("socks://", "socks5://") if "://" in proxy else f"http://{proxy}"
