"""Telling this computer from another."""

import ipaddress


def is_loopback(host: str | None) -> bool:
    """Whether a host's name or number can only mean this computer. 0.0.0.0 is not such a one."""
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return (host or "").lower() == "localhost"
