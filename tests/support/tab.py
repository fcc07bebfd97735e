"""A page in Chromium on an emulated phone, used with a finger and a keyboard through the DevTools pipe."""

import base64
import contextlib
import itertools
import json
import os
import subprocess
import tempfile
from pathlib import Path

from support.browser import command_line

KEYS = {"Tab": 9, "Enter": 13}


@contextlib.contextmanager
def phone(page, width=360, height=740, dark=False):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # Chromium reads descriptor 3 and writes descriptor 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", *command_line(profile, dark)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*command, "--remote-debugging-pipe"], **pipes) as browser:
            try:
                yield Tab(browser, Path(page).as_uri(), width, height)
            finally:
                browser.terminate()


class Tab:
    def __init__(self, browser, url, width, height):
        self._browser, self._unread, self._ids, self._session = browser, b"", itertools.count(1), {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=True)
        self.call("Emulation.setTouchEmulationEnabled", enabled=True)
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Page.enable")
        self.call("Page.navigate", url=url)
        while self.value("location.protocol + document.readyState") != "file:complete":
            continue

    def call(self, method, **params):
        number = next(self._ids)
        message = {"id": number, "method": method, "params": params, **self._session}
        self._browser.stdin.write(json.dumps(message).encode() + b"\0")
        self._browser.stdin.flush()
        while (reply := self._receive()).get("id") != number:
            continue
        assert "error" not in reply, reply
        return reply["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            piece = os.read(self._browser.stdout.fileno(), 1 << 20)
            assert piece, "Chromium has ended."
            self._unread += piece
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def value(self, expression):
        said = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in said, said
        return said["result"].get("value")

    def tap(self, selector):
        """Scrolls to an element and touches its middle, so that whatever covers it takes the touch."""
        element = f"document.querySelector({json.dumps(selector)})"
        self.value(f"{element}.scrollIntoView({{block: 'start'}})")
        self._drawn()
        box = self.value(f"{element}.getBoundingClientRect().toJSON()")
        middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[middle])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self._drawn()

    def press(self, key):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, code=key, windowsVirtualKeyCode=KEYS[key])
        self._drawn()

    def _drawn(self):
        self.value("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
