"""A real `browse` process, and a hall with something for every view."""

import http.client
import json
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from tests.features import FILE, PAGE, POOL, double_timeout, start
from tests.hooks.recordings import recorded, send
from tests.repos import COMMAND

HOSTILE = '<script>alert(1)</script><img src=x onerror="alert(1)">'
VIEWS = ("/", "/search?q=timeouts", f"/page/{PAGE}", "/review", "/timeline", "/agents")


def fill(repo):
    repo.configure()
    repo.write(FILE, POOL)
    repo.page("concept/pools", f"---\ntitle: '{HOSTILE}'\n---\nSee [[timeouts]] and `{FILE}`.")
    links = "[x](javascript:alert(1)) ![y](https://example.invalid/y.png) [[pools|the pools]]"
    start(repo, f"Timeouts: `Pool.acquire` gives up. {HOSTILE} {links}")
    double_timeout(repo)
    send(repo, "capture", recorded(repo, "prompt") | {"prompt": HOSTILE})
    repo.run("handoff", "begin", "--summary", HOSTILE)
    repo.run("remember", HOSTILE, "--agent", "scout")
    repo.run("native", "write", "MEMORY.md", "--provider=gemini", "--agent=scout", "--content=x")


class Served:
    def __init__(self, url):
        self.url = url
        self.address = urlsplit(url).netloc
        self.token = urlsplit(url).query

    def get(self, path, method="GET", *, token=True, **headers):
        with closing(http.client.HTTPConnection(self.address, timeout=60)) as connection:
            query = f"{'&' if '?' in path else '?'}{self.token}" if token else ""
            connection.request(method, path + query, headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def settled(self, path):
        while 'http-equiv="refresh"' in (answer := self.get(path))[1]:
            pass
        assert answer[0] == 200, answer[1]
        return answer[1]


@contextmanager
def browsing(repo, *options):
    command = [*COMMAND, "browse", "--json", *options]
    with subprocess.Popen(command, cwd=repo.root, stdout=subprocess.PIPE) as process:
        try:
            yield Served(json.loads(process.stdout.readline())["url"])
        finally:
            process.kill()
