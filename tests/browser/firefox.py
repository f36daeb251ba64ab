"""Drives headless Firefox through Marionette, its own protocol of WebDriver commands on a local socket."""
import base64
import io
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from browser.browser import PATIENCE, Browser, Point

# Marionette picks a free port. With no name lookups, nothing in the background can reach a server.
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.connectivity-service.enabled": False,
               "network.captive-portal-service.enabled": False, "network.trr.mode": 5, "network.proxy.type": 0,
               "app.normandy.enabled": False, "datareporting.policy.dataSubmissionEnabled": False,
               "browser.newtabpage.enabled": False, "fission.autostart": False,
               "dom.ipc.processPrelaunch.enabled": False}
KEYS = {"Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008", "Escape": "\ue00c", "Home": "\ue011",
        "ArrowLeft": "\ue012", "ArrowRight": "\ue014"}
# WebDriver's own scripts do not see the page's constants, so the expression runs as a script of the page.
EVALUATE = """const script = document.createElement("script");
    script.text = `window.answer = (async () => (${arguments[0]}))()`;
    document.documentElement.appendChild(script).remove();
    return window.answer"""
PAGE_ERRORS = """return Services.console.getMessageArray()
    .filter(each => each instanceof Ci.nsIScriptError && each.sourceName.startsWith("file:"))
    .filter(each => !(each.flags & Ci.nsIScriptError.warningFlag)).map(each => each.errorMessage)"""


class Firefox(Browser):
    def __init__(self) -> None:
        program = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
        if not program:
            raise RuntimeError("no firefox on PATH: run 'make deps-ci', or name it in FIREFOX")
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        folder = Path(self.profile.name)
        (folder / "user.js").write_text("".join(f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
                                                for name, value in PREFERENCES.items()))
        # System access lets the tests read the console and set the theme.
        self.process = subprocess.Popen(
            [program, "--headless", "--marionette", "--remote-allow-system-access", "--no-remote", "--profile", folder],
            env={**os.environ, "HOME": str(folder)}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.calls = 0
        self.stream = self.connect(folder / "MarionetteActivePort")
        self.receive()
        self.call("WebDriver:NewSession", unhandledPromptBehavior="dismiss and notify")
        self.call("WebDriver:SetTimeouts", script=PATIENCE * 1000)
        self.call("WebDriver:Navigate", url="about:blank")

    def connect(self, port_file: Path) -> io.BufferedRWPair:
        deadline = time.monotonic() + PATIENCE
        while not (port_file.exists() and port_file.read_text().strip()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError("Firefox has ended, or does not answer")
            time.sleep(0.05)
        with socket.create_connection(("127.0.0.1", int(port_file.read_text())), PATIENCE) as connection:
            return connection.makefile("rwb")

    def close(self) -> None:
        try:
            self.call("Marionette:Quit")
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.stream.close()
            self.profile.cleanup()

    def receive(self) -> Any:
        """A message is its length, a colon, and JSON."""
        length = b""
        while (byte := self.stream.read(1)) != b":":
            if not byte:
                raise RuntimeError("Firefox has ended")
            length += byte
        return json.loads(self.stream.read(int(length)))

    def call(self, command: str, **params: Any) -> Any:
        self.calls += 1
        text = json.dumps([0, self.calls, command, params]).encode()
        self.stream.write(b"%d:%s" % (len(text), text))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise RuntimeError(f"{command} {params}: {error['message']}")
        return result.get("value") if isinstance(result, dict) else result

    def in_chrome(self, script: str) -> Any:
        """Runs SCRIPT in the browser's own window."""
        self.call("Marionette:SetContext", value="chrome")
        try:
            return self.call("WebDriver:ExecuteScript", script=script, args=[])
        finally:
            self.call("Marionette:SetContext", value="content")

    def evaluate(self, expression: str) -> Any:
        return self.call("WebDriver:ExecuteScript", script=EVALUATE, args=[expression])

    def resize(self, width: int, height: int) -> None:
        if self.evaluate("innerWidth") != width:
            self.call("WebDriver:SetWindowRect", width=width, height=height)
            self.settle()

    def set_dark(self, dark: bool) -> None:
        theme = 0 if dark else 1
        self.in_chrome(f"Services.prefs.setIntPref('layout.css.prefers-color-scheme.content-override', {theme})")

    def open(self, url: str) -> None:
        """An address that differs only after its # would not load the page anew."""
        if self.call("WebDriver:GetCurrentURL").split("#")[0] == url.split("#")[0]:
            self.call("WebDriver:Navigate", url="about:blank")
        self.in_chrome("Services.console.reset()")
        self.call("WebDriver:Navigate", url=url)

    def complaints(self) -> Any:
        """Exceptions, and loads that the page's security policy refused."""
        self.settle()
        return self.in_chrome(PAGE_ERRORS)

    def pdf(self) -> bytes:
        return base64.b64decode(self.call("WebDriver:Print", background=True))

    def picture(self) -> bytes:
        return base64.b64decode(self.call("WebDriver:TakeScreenshot", full=True))

    def perform(self, kind: str, actions: Sequence[Mapping[str, object]], shift: bool) -> None:
        """WebDriver lets go of Shift only when asked to."""
        if shift:
            self.perform("key", [{"type": "keyDown", "value": KEYS["Shift"]}], False)
        self.call("WebDriver:PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])
        if shift:
            self.perform("key", [{"type": "keyUp", "value": KEYS["Shift"]}], False)

    def hover(self, point: Point) -> None:
        self.perform("pointer", [{"type": "pointerMove", **point}], False)

    def drag(self, start: Point, end: Point, shift: bool = False) -> None:
        self.perform("pointer", [{"type": "pointerMove", **start}, {"type": "pointerDown", "button": 0},
                                 {"type": "pointerMove", **end}, {"type": "pointerUp", "button": 0}], shift)

    def click(self, point: Point, times: int = 1, shift: bool = False) -> None:
        presses = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}] * times
        self.perform("pointer", [{"type": "pointerMove", **point}, *presses], shift)

    def press(self, *keys: str) -> None:
        self.perform("key", [{"type": kind, "value": KEYS.get(key, key)}
                             for key in keys for kind in ("keyDown", "keyUp")], False)
