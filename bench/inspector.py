"""What the inspector adds to a step of boids, with no client and with the page open in Chromium.

usage: WEFT_BUILD=build-release PYTHONPATH=tests/addons/inspect /usr/bin/python3 bench/inspector.py

Boids and the server's threads share the first core, and the browser has the others. `serve` is the
time in weft_inspector_serve over that in steps. `whole` is how much longer both take than with no
client, so it also has the profiler, the server's threads and the caches. Each is a median of turns.

With the argument `large` it times calls of the API on five million entities instead.
"""

import json
import os
import statistics
import sys
import timeit
from typing import Any

from browser import Browser
from program import HOST, Program

BOIDS = "samples/boids/weft-boids"
FRAMES = 2500
ARGUMENTS = ["--headless", "--json", "--threads", "1", "--frames", str(FRAMES)]
TURNS = 7
CORES = os.sched_getaffinity(0)
TABS = {"no client": "", "map": "map", "threads": "threads"}
LARGE_CALLS: list[tuple[str, dict[str, Any]]] = [
    ("entities", {"roots": 1, "skip": 4999950}),
    ("entities", {"filter": "name=scout"}),
    ("entities", {"filter": "Position.x>4999000"}),
    ("map", {"x": "Position.x", "y": "Position.y"}),
]


def run_inspected(page: Browser, tab: str) -> Any:
    boids = Program(BOIDS, *ARGUMENTS, "--inspect", "0")
    if tab:
        boids.post("time", paused=True)
        page.driver.get(f"{boids.url}#{tab}")
        page.click(".row:not(:first-child) .pick")
        boids.post("time", paused=False)
    report = json.loads(boids.finish())
    report["ms"] = report["steps_ms"] + report["inspect_ms"]
    page.driver.get("about:blank")
    return report


def time_large_world() -> None:
    host = Program(HOST, "--crowd", "5000000")
    for path, query in LARGE_CALLS:
        times = timeit.repeat(lambda: host.get(path, **query), number=1, repeat=5)
        print(f"{1000 * statistics.median(times):6.1f} ms  {path} {query}")
    host.finish()


def time_boids() -> None:
    os.sched_setaffinity(0, CORES - {min(CORES)} or CORES)
    page = Browser()
    os.sched_setaffinity(0, {min(CORES)})
    try:
        turns = [
            {case: run_inspected(page, tab) for case, tab in TABS.items()} for _ in range(TURNS)
        ]
    finally:
        page.driver.quit()
    for case in TABS:
        pairs = [(turn[case], turn["no client"]) for turn in turns]
        assert all(run["hash"] == alone["hash"] for run, alone in pairs)
        serve = statistics.median(run["inspect_ms"] / run["steps_ms"] for run, _ in pairs)
        whole = statistics.median(run["ms"] / alone["ms"] - 1 for run, alone in pairs)
        print(f"{case:10} serve {serve:7.3%}   whole {whole:+6.1%}")


if __name__ == "__main__":
    time_large_world() if sys.argv[1:] == ["large"] else time_boids()
