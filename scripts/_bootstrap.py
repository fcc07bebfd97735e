"""Builds a private environment from a hash-pinned lock, with only the standard library to start from."""

import base64
import fcntl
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
import venv
import zipfile
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

PYPI = "https://pypi.org/simple"
INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL")
NETWORK_REMEDY = "Check the network, or set PIP_INDEX_URL to an index that this machine can reach."
# uv's musl builds are static, so they run on any Linux.
UV_PLATFORMS = {"linux": "musllinux", "darwin": "macosx"}


class SetupError(Exception):
    """The environment cannot be built. The message gives the cause and the next step."""


def set_up(environment: str, lock: str | None, links_file: str, links: list[str], is_ready: Callable[[], bool]) -> None:
    """Builds an environment with the libraries of `lock` and the folders `links` in `links_file`, or exits with 3."""
    folder = Path(environment)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as turn:
            # Another launcher may be building it now. The lock is let go when its holder ends, however it ends.
            fcntl.flock(turn, fcntl.LOCK_EX)
            if not is_ready():
                _build(environment, lock, links_file, links)
    except SetupError as error:
        message = str(error)
    except OSError as error:
        message = f"cannot set up {folder} ({error}). Make room there, or set XDG_CACHE_HOME to a writable folder."
    else:
        return
    print(f"watchclock: {_without_credentials(message)}", file=sys.stderr)
    sys.exit(3)


def _build(environment: str, lock: str | None, links_file: str, links: list[str]) -> None:
    venv.create(environment, clear=True, symlinks=True)
    if lock:
        print(f"watchclock: libraries are missing or too old; installing them once in {environment}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=environment) as scratch:
            _install(shutil.which("uv") or _fetch_uv(Path(scratch)), lock, environment)
    # This file comes last and whole, so it also says that the build was finished.
    draft = Path(environment, "links.draft")
    draft.write_bytes(b"".join(os.fsencode(link) + b"\n" for link in links))
    draft.replace(links_file)


def _install(uv: str, lock: str, environment: str) -> None:
    options = ["--quiet", "--color", "never", "--require-hashes", "--no-deps", "--python", environment]
    # The same index and the same certificates as for fetching uv itself.
    defaults = {"UV_SYSTEM_CERTS": "1"} | ({"UV_DEFAULT_INDEX": _index()} if _index() != PYPI else {})
    done = subprocess.run(
        [Path(uv).absolute(), "pip", "install", *options, "--requirement", lock],
        cwd=environment,  # away from the uv settings of the user's project
        env=defaults | dict(os.environ),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise SetupError(f"uv could not install the libraries ({' '.join(done.stderr.split())}). {NETWORK_REMEDY}")


def _fetch_uv(folder: Path) -> str:
    pin = Path(__file__).with_name("requirements-uv.txt").read_text(encoding="utf-8")
    version = pin.split()[0].removeprefix("uv==")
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


def _download(url: str) -> tuple[str, bytes]:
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
