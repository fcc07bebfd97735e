"""Holds addresses to `domains`."""

import re
from collections.abc import Iterator

from watchclock.guard.policy import Policy
from watchclock.guard.refusal import Refusal, excerpt


def host_of(address: str) -> str | None:
    """The host of a URL, of `host:port/path` or of `user@host:path`. None where clients could disagree on it."""
    address = address.strip()
    scheme = re.match(r"[a-zA-Z][a-zA-Z\d+.-]*://|//", address)
    authority = re.split(r"[/?#]", address[scheme.end() if scheme else 0 :], maxsplit=1)[0]
    if any(character in authority for character in "\\ \t\r\n"):
        return None
    place = authority.rpartition("@")[2]
    host = place[: place.find("]") + 1] if place.startswith("[") else place.partition(":")[0]
    if not host.isascii():
        try:
            host = host.encode("idna").decode()
        except UnicodeError:
            return None
    host = host.lower().removesuffix(".")
    return host if re.fullmatch(r"[\w.-]+|\[[\da-f:.]+]", host) else None


def is_within(host: str | None, domain: str | None) -> bool:
    return bool(host and domain and f".{host}".endswith(f".{domain}"))


def reach(address: str, policy: Policy) -> Iterator[Refusal]:
    if not policy.domains or address == "about:blank":
        return
    host = host_of(address)
    if not any(is_within(host, host_of(domain.lstrip("*."))) for domain in policy.domains):
        yield Refusal("domains", f"{excerpt(host or address)} is not among this job's hosts")
