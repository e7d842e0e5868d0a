"""The inspector, through its JSON API on loopback."""

import http.client
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import weft


def ask(inspector, path, body=None):
    assert inspector.url == f"http://127.0.0.1:{inspector.port}/?token={inspector.token}"
    connection = http.client.HTTPConnection("127.0.0.1", inspector.port, timeout=60)
    headers = {"Authorization": f"Bearer {inspector.token}"}
    connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
    reply = json.load(connection.getresponse())
    connection.close()
    return reply


def served(inspector, *request):
    with ThreadPoolExecutor(1) as client:
        reply = client.submit(ask, inspector, *request)
        while not reply.done():
            inspector.serve()
        return reply.result()


def test_a_client_sees_and_edits_the_world(world):
    position = world.component("Position", [("x", "f4")])
    one = world.create({position: 3})
    with world.inspector(title="town") as inspector:
        view = world.query(position).views()[0][0]
        reply = served(inspector, "/api/world")
        assert (reply["title"], reply["entities"]) == ("town", 1)
        served(inspector, "/api/console", {"line": f"set {weft.label(one)} Position x=8"})
        served(inspector, "/api/time", {"paused": True})
        assert world.get(one, position)["x"] == 8 and not inspector.serve()
        with pytest.raises(weft.ViewError):
            len(view)
    with pytest.raises(weft.StateError, match="closed"):
        inspector.serve()


def test_run_steps_until_its_count_or_a_quit(world):
    inspector = world.inspector()
    inspector.run(steps=3, rate=1000)
    assert world.steps == 3
    with ThreadPoolExecutor(1) as client:
        reply = client.submit(ask, inspector, "/api/console", {"line": "quit"})
        inspector.run(rate=1000)
        assert "error" not in reply.result()
    with pytest.raises(weft.StateError, match="quit"):
        inspector.run(steps=3)
    world.close()
    inspector.close()


def test_a_port_that_is_taken_is_an_exception(world):
    port = world.inspector().port
    with pytest.raises(weft.Error, match=str(port)):
        world.inspector(port)
