"""Runs uv: the one on PATH, or else the pinned one from the package index. This file works on Python 3.6."""

import base64
import hashlib
import html
import io
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request
import zipfile
from http.client import HTTPException
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

PYPI = "https://pypi.org/simple"
INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL")
NETWORK_REMEDY = "Check the network, or set PIP_INDEX_URL to an index that this machine can reach."
# uv's musl builds are static, so they run on any Linux.
UV_PLATFORMS = {"linux": "musllinux", "darwin": "macosx"}


class SetupError(Exception):
    """Something cannot be installed. The message gives the cause and the next step, and no password."""

    def __init__(self, message: str) -> None:
        super().__init__(_without_credentials(message))


def run_uv(arguments: "list[str]", folder: str, **variables: str) -> "str | None":
    """Gives uv's error as one line, if it fails. It runs in `folder`, away from the settings of the user's project."""
    # The same index and the same certificates as for fetching uv itself.
    defaults = {"UV_SYSTEM_CERTS": "1", **({"UV_DEFAULT_INDEX": _index()} if _index() != PYPI else {})}
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        uv = Path(shutil.which("uv") or _fetch_uv(scratch)).absolute()
        done = subprocess.run(
            [str(uv), "--quiet", "--color", "never", *arguments],
            cwd=folder,
            env={**defaults, **os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            errors="replace",
        )
    return (" ".join(done.stderr.split()) or f"exit code {done.returncode}") if done.returncode else None


def _fetch_uv(folder: str) -> str:
    pin = Path(__file__).with_name("requirements-uv.txt").read_text(encoding="utf-8")
    version = pin.split()[0].partition("==")[2]
    page_url, page = _download(f"{_index().rstrip('/')}/uv/")
    system = UV_PLATFORMS.get(sys.platform, sys.platform)
    name = rf"uv-{re.escape(version)}-[\w.-]*{system}[\d_]*_{re.escape(platform.machine())}\.whl"
    links = map(html.unescape, re.findall(r'href="([^"#]*)', page.decode(errors="replace")))
    link = next((link for link in links if re.search(f"{name}$", link)), None)
    if not link:
        raise SetupError(f"{page_url} has no uv {version} for {sys.platform} {platform.machine()}. Put uv on PATH.")
    _, wheel = _download(urljoin(page_url, link))
    if f"sha256:{hashlib.sha256(wheel).hexdigest()}" not in pin:
        raise SetupError(f"uv {version} from {page_url} does not match its pinned hash. Check that index.")
    with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
        uv = Path(archive.extract(f"uv-{version}.data/scripts/uv", folder))
    uv.chmod(0o755)
    return str(uv)


def _index() -> str:
    return next((os.environ[name] for name in INDEX_VARIABLES if os.environ.get(name)), PYPI)


def _download(url: str) -> "tuple[str, bytes]":
    """The address that answered, and its content. Credentials in the index's address go to its host alone."""
    try:
        index = urlsplit(_index())
        request = urllib.request.Request(_without_credentials(url), headers={"Accept": "text/html, */*"})
        if index.username and urlsplit(url).hostname == index.hostname:
            login = unquote(f"{index.username}:{index.password or ''}")
            request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
        with urllib.request.urlopen(request, timeout=60) as response:
            return response.url, response.read()
    except (OSError, HTTPException, ValueError) as error:
        raise SetupError(f"cannot fetch uv from {url} ({error}). {NETWORK_REMEDY}") from error


def _without_credentials(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://", text)
