"""Drives headless Chromium through its DevTools protocol, over a pair of pipes."""
import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
from typing import Any

from browser.browser import PATIENCE, Browser, Point

SHIFT = 8
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39}
FLAGS = ("--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-sync "
         "--disable-background-networking --disable-component-update --disable-dev-shm-usage").split()


class Chromium(Browser):
    """One tab. `events` holds what it has reported since the last open()."""

    def __init__(self) -> None:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
        if not program:
            raise RuntimeError("no chromium on PATH: run 'make deps-ci', or name it in CHROMIUM")
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # It reads descriptor 3 and writes 4. As root it does not start in its sandbox.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", program, *FLAGS,
             f"--user-data-dir={self.profile.name}", *["--no-sandbox"] * (os.geteuid() == 0)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
        assert self.process.stdin and self.process.stdout
        self.commands, self.replies = self.process.stdin, self.process.stdout
        self.unread, self.calls = b"", 0
        self.session: dict[str, str] = {}
        self.events: list[dict[str, Any]] = []
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")

    def close(self) -> None:
        self.commands.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.replies.close()
            self.profile.cleanup()

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            ready = select.select([self.replies], [], [], PATIENCE)[0]
            if not ready or not (more := self.replies.read(1 << 20)):
                raise RuntimeError("Chromium has ended, or does not answer")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **params: Any) -> Any:
        self.calls += 1
        self.commands.write(json.dumps({"id": self.calls, "method": method, "params": params,
                                        **self.session}).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.calls:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def set_dark(self, dark: bool) -> None:
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": "dark" if dark else "light"}])

    def open(self, url: str) -> None:
        """An address that differs only after its # would not load the page anew."""
        if self.evaluate("location.href").split("#")[0] == url.split("#")[0]:
            self.load("about:blank")
        self.load(url)

    def load(self, url: str) -> None:
        self.events = []
        self.call("Page.navigate", url=url)
        while not self.reported("Page.loadEventFired"):
            self.receive()

    def reported(self, method: str) -> list[Any]:
        return [event["params"] for event in self.events if event["method"] == method]

    def complaints(self) -> list[Any]:
        """Exceptions, all that was written to the console, and dialogs."""
        self.settle()
        return [each for method in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded",
                                    "Page.javascriptDialogOpening") for each in self.reported(method)]

    def requests(self) -> list[str]:
        urls = [each["request"]["url"] for each in self.reported("Network.requestWillBeSent")]
        return [url for url in urls if not url.startswith("data:")]

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{expression}: {reply['exceptionDetails']}")
        return reply["result"].get("value")

    def pdf(self) -> bytes:
        return base64.b64decode(self.call("Page.printToPDF", preferCSSPageSize=True)["data"])

    def picture(self) -> bytes:
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        return base64.b64decode(self.call("Page.captureScreenshot", captureBeyondViewport=True,
                                          clip={**size, "scale": 1})["data"])

    def hover(self, point: Point) -> None:
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **point)

    def drag(self, start: Point, end: Point, shift: bool = False, count: int = 1) -> None:
        for kind, point in ("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", **point, clickCount=count,
                      modifiers=SHIFT * shift)

    def click(self, point: Point, times: int = 1, shift: bool = False) -> None:
        for count in range(1, times + 1):
            self.drag(point, point, shift, count)

    def press(self, *keys: str) -> None:
        for key in keys:
            text = "\r" if key == "Enter" else "" if key in KEY_CODES else key
            for kind in "keyDown", "keyUp":
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))
