"""Drives a headless Chromium by the WebDriver protocol."""

import contextlib
import json
import re
import subprocess
import time
import urllib.error
import urllib.request

# Chromium may reach nothing but the test's own server.
FLAGS = [
    "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
    "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=900,700",
]  # fmt: skip


@contextlib.contextmanager
def serving(command, pattern):
    """Runs a server, and yields what `pattern` captures from the line that announces it."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            yield next(found[1] for line in server.stdout if (found := re.search(pattern, line)))
        finally:
            server.terminate()


class Browser:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}/session"
        wishes = {"goog:chromeOptions": {"args": FLAGS}, "goog:loggingPrefs": {"browser": "ALL"}}
        self.url += "/" + self.send("", capabilities={"alwaysMatch": wishes})["sessionId"]

    def send(self, path, method="POST", **body):
        data = json.dumps(body).encode() if method == "POST" else None
        request = urllib.request.Request(self.url + path, data, method=method)
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with without_proxy.open(request, timeout=120) as response:
                return json.load(response)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(json.load(error)["value"]["message"]) from None

    def evaluate(self, expression):
        return self.send("/execute/sync", script=f"return {expression}", args=[])

    def texts(self, selector):
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{elements}.map((element) => element.textContent)")

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.text("main")
            time.sleep(0.1)

    def choose_file(self, selector, path):
        (element,) = self.send("/element", using="css selector", value=selector).values()
        self.send(f"/element/{element}/value", text=str(path))

    def complaints(self):
        """The warnings and errors in the console since the last call."""
        entries = self.send("/se/log", type="browser")
        return [entry["message"] for entry in entries if entry["level"] in ("WARNING", "SEVERE")]


@contextlib.contextmanager
def open_browser():
    with serving(["chromedriver", "--port=0"], r"successfully on port (\d+)") as port:
        browser = Browser(port)
        try:
            yield browser
        finally:
            browser.send("", "DELETE")
