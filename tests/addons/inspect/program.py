"""Starts a program that has an inspector, and calls its API. WEFT_BUILD names the build folder."""

import http.client
import json
import os
import subprocess
import time
import urllib.parse
from typing import Any, Callable, Optional

HOST = "tests/addons/inspect/inspect-host"
MARKUP = "<img src=x onerror=\"document.title='markup'\">"


def wait_for(condition: Callable[[], Any], seconds: float = 30) -> Any:
    """Returns the first true value that `condition` gives."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > end:
            raise AssertionError(f"waited {seconds} s in vain")
        time.sleep(0.02)
    return value


class Program:
    def __init__(self, path: str, *arguments: str) -> None:
        self.process = subprocess.Popen(
            [os.path.join(os.environ["WEFT_BUILD"], path), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        announces = self.process.stdout if path == HOST else self.process.stderr
        assert announces
        self.url = announces.readline().strip()
        address = urllib.parse.urlsplit(self.url)
        assert address.hostname == "127.0.0.1" and address.port, self.url
        self.port = address.port
        self.token = address.query.removeprefix("token=")

    def request(
        self, method: str, path: str, body: Any = None, headers: Optional[dict[str, str]] = None
    ) -> tuple[int, bytes]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            own = {"Authorization": f"Bearer {self.token}"}
            connection.request(method, path, body, own | (headers or {}))
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def call(self, method: str, path: str, body: Optional[str], status: int) -> Any:
        got, reply = self.request(method, f"/api/{path}", body)
        assert got == status, (path, got, reply)
        return json.loads(reply)

    def get(self, path: str, status: int = 200, **query: Any) -> Any:
        return self.call("GET", f"{path}?{urllib.parse.urlencode(query)}", None, status)

    def post(self, path: str, status: int = 200, **body: Any) -> Any:
        return self.call("POST", path, json.dumps(body), status)

    def run(self, line: str) -> str:
        return str(self.post("console", line=line)["output"])

    def step(self, count: int) -> None:
        goal = self.get("world")["step"] + count
        self.post("time", steps=count)
        wait_for(lambda: self.get("world")["step"] == goal)

    def hash(self) -> str:
        return str(self.get("world", hash=1)["hash"])

    def finish(self) -> str:
        """Ends its input, checks that it succeeds, and returns the rest of its output."""
        try:
            output, errors = self.process.communicate(timeout=60)
        finally:
            self.process.kill()
        assert self.process.returncode == 0, errors
        return output
