"""Chromium, for looking at a page on disk."""

import html
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from support.tools import find_chromium

FLAGS = (
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--hide-scrollbars",
)  # fmt: skip


def command_line(profile, dark):
    program = find_chromium()
    assert program, "Chromium is not on PATH. On Debian: sudo apt-get install chromium"
    scheme = f"--blink-settings=preferredColorScheme={0 if dark else 1}"
    return [program, *FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else []), scheme, f"--user-data-dir={profile}"]


def chromium(page, *flags, dark=False):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [*command_line(profile, dark), *flags, Path(page).as_uri()]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout


def evaluate(page, function, width, dark=False):
    """What a JavaScript function makes of the page's window. A frame sets the width: no window gets that narrow."""
    frame = page.with_name("frame.html")
    frame.write_text(
        f"""<!doctype html><meta charset="utf-8"><output></output>
        <iframe style="width: {width}px; border: 0" srcdoc="{html.escape(page.read_text("utf-8"))}"></iframe>
        <script>onload = () => document.querySelector("output").append(JSON.stringify(({function})(frames[0])))</script>
        """,
        encoding="utf-8",
    )
    return json.loads(html.unescape(re.search("<output>(.*?)</output>", chromium(frame, "--dump-dom", dark=dark))[1]))
