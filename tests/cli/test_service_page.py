"""The service's built-in page, in Chromium.

usage: python3 test_service_page.py PROGRAM      SCREENSHOT may name a PNG file to write.
"""
import base64
import http.client
import json
import os
import re
import shutil
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

from harness import Failure
from running_program import expect, main, wait_until
from serving import ask, serving

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--window-size=1100,800",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
MARKUP = "<img src=x onerror=\"document.title='ran'\">"


class Browser:
    """As much of WebDriver as these tests need."""

    def __init__(self, port, profile):
        self.port, self.session = port, ""
        flags = [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] * (os.geteuid() == 0))]
        wanted = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags}}
        self.session = "/" + self.call("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]

    def call(self, path, body=None, method="POST"):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            answer = ask(connection, method, f"/session{self.session}{path}",
                         None if body is None else json.dumps(body))
        if answer.status != 200:
            raise Failure(f"{path}: {answer.body[:500]!r}")
        return answer.json["value"]

    def run(self, script, *arguments):
        return self.call("/execute/sync", {"script": script, "args": arguments})

    def act(self, selector, action, **body):
        found, = self.call("/element", {"using": "css selector", "value": selector}).values()
        self.call(f"/element/{found}/{action}", body)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter(each => each.offsetParent).map(each => each.textContent)",
                        selector)

    def enrich(self, text):
        self.act("#document", "clear")
        self.act("#document", "value", text=text)
        self.act("#try button", "click")


@contextmanager
def browsing(workspace, url):
    with subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE,
                          text=True) as driver:
        try:
            port = next(found[1] for line in driver.stdout
                        if (found := re.search(r"successfully on port (\d+)", line)))
            browser = Browser(int(port), workspace.folder / "profile")
            try:
                browser.call("/url", {"url": url})
                yield browser
            finally:
                browser.call("", method="DELETE")
        finally:
            driver.kill()


def test_the_page_shows_hit_rates_edits_and_misses(workspace):
    workspace.write("t.csv", f"id,name,{MARKUP}\n7,Oak,\n8,{MARKUP},\n".encode())
    with serving(workspace, "-v", "name") as service:
        service.post("/enrich", b"<d><k>7</k><k>7</k><k>7</k><k>9</k></d>")
        with browsing(workspace, service.url) as browser:
            wait_until(lambda: browser.texts("#lookups td"))
            expect(browser.texts("#lookups td")[:6], ["t", "name", "2", "3", "1", "75.0%"])
            browser.enrich(f"<d>\n  <k>7</k>\n  <k>8</k>\n  <k><![CDATA[{MARKUP}]]></k>\n</d>")
            wait_until(lambda: browser.texts("#summary"))
            expect(browser.texts("#summary"), ["2 hits, 1 miss."])
            expect(browser.texts("#output ins")[0], ' name="Oak"')
            expect(browser.texts("#output mark"), ["<k>"])
            expect(browser.texts("#misses li"), [f"t has no “{MARKUP}”"])
            if path := os.environ.get("SCREENSHOT"):
                Path(path).write_bytes(base64.b64decode(browser.call("/screenshot", method="GET")))
            expect(browser.run("return [document.title, document.images.length]"), ["xmlenrich", 0])
            loaded = browser.run("return performance.getEntriesByType('resource').map(e => e.name)")
            expect([url for url in loaded if not url.startswith(f"{service.url}/")], [])

            browser.enrich("<d>\n<k>")
            wait_until(lambda: any(browser.texts("#problem")))
            expect((browser.texts("#problem")[0][:6], browser.texts("#output")), ("Line 2", []))

            # Any answer but the page, an enriched one too, has an origin of its own.
            browser.call("/url", {"url": f"{service.url}/healthz"})
            expect(browser.run("return origin"), "null")
        page = service.post("/enrich", b"<k>7<script></script>", {"Content-Type": "text/html"})
        expect(page.headers["Content-Security-Policy"],
               service.get("/healthz").headers["Content-Security-Policy"])


def test_the_page_asks_for_the_token(workspace):
    workspace.write("token", b"sesame\n")
    with serving(workspace, "--token-file", "token") as service:
        with browsing(workspace, service.url) as browser:
            wait_until(lambda: browser.texts("#sign-in"))
            expect(browser.texts("#main"), [])
            browser.act("#token", "value", text="sesam\n")
            wait_until(lambda: browser.texts("#connection") == ["That is not the token."])
            browser.act("#token", "value", text="e\n")
            wait_until(lambda: browser.texts("#lookups td"))
            browser.enrich("<k>7</k>")
            wait_until(lambda: browser.texts("#output ins") == [' name="Oak"'])


if __name__ == "__main__":
    main(globals())
