"""For tests of `xmlenrich serve`: starts it on a free port of the loopback, and talks to it."""
import http.client
import json
import re
import socket
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from harness import Failure

XML = {"Content-Type": "application/xml"}


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def read_answer(response):
    return Answer(response.status, response.headers, response.read())


def ask(connection, method, path, body=None, headers=None):
    connection.request(method, path, body, headers or {})
    return read_answer(connection.getresponse())


class Service:
    def __init__(self, process, url, log):
        self.process, self.url, self.log = process, url, log

    def connect(self):
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"))
        connection.connect()
        return connection

    def get(self, path, headers=None):
        with closing(self.connect()) as connection:
            return ask(connection, "GET", path, None, headers)

    def post(self, path, body=b"", headers=XML):
        with closing(self.connect()) as connection:
            return ask(connection, "POST", path, body, headers)

    def send(self, text):
        """Opens a connection, sends these bytes, and returns its socket."""
        host, port = self.url.removeprefix("http://").rsplit(":", 1)
        opened = socket.create_connection((host, int(port)))
        opened.sendall(text)
        return opened

    def metric(self, name):
        found = re.search(rf"^xmlenrich_{re.escape(name)} (\S+)$",
                          self.get("/metrics").body.decode(), re.M)
        return found and float(found[1])

    def megabytes(self, field="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024


def answer_on(opened):
    with closing(opened), closing(http.client.HTTPResponse(opened)) as response:
        response.begin()
        return read_answer(response)


@contextmanager
def serving(workspace, *words, lookups=("-t", "t.csv", "-e", "//k"), listen="127.0.0.1:0",
            **options):
    """Fails unless the service ends with status 0 at SIGTERM."""
    log = workspace.folder / "service.log"
    with log.open("ab") as errors, subprocess.Popen(
            [workspace.program, "serve", *lookups, "--listen", listen, *words],
            cwd=workspace.folder, env=workspace.variables, stdout=subprocess.PIPE, stderr=errors,
            **options) as process:
        try:
            url = process.stdout.readline().decode().strip()
            if not url:
                raise Failure(f"the service did not start: {log.read_text()}")
            yield Service(process, url, log)
            if process.poll() is None and not getattr(process, "is_stopping", False):
                process.terminate()
            if process.wait() != 0:
                raise Failure(f"the service ended with {process.returncode}: {log.read_text()}")
        finally:
            process.kill()
