"""The inspector's API, its guards and its limits. The host replays its journal after each test."""

import base64
import json
import socket
import struct
import unittest

from program import HOST, MARKUP, Program, wait_for

LOOKS = (
    "world types entities entity plots history schedule profile trace prediction channels memory"
)


class Case(unittest.TestCase):
    def start(self, *arguments):
        host = Program(HOST, *arguments)
        self.addCleanup(host.finish)
        return host

    def connect(self, host, text):
        client = socket.create_connection(("127.0.0.1", host.port), timeout=30)
        self.addCleanup(client.close)
        client.sendall(text.encode())
        return client


def head(host, line):
    return (
        f"{line} HTTP/1.1\r\nHost: 127.0.0.1:{host.port}\r\nAuthorization: Bearer {host.token}\r\n"
    )


def values(entity):
    return {held["name"]: held.get("value", held.get("buffer")) for held in entity["components"]}


class Guards(Case):
    def test_the_api_needs_the_token_and_the_page_does_not(self):
        host = self.start()
        self.assertRegex(host.url, r"^http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}$")
        wrong = host.token[:-1] + ("0" if host.token[-1] != "0" else "1")
        for given in ["", "Bearer ", f"Bearer {wrong}", f"Bearer {host.token}0", host.token]:
            for path in ["/api/world", f"/api/world?token={host.token}", "/api/nothing"]:
                self.assertEqual(host.request("GET", path, None, {"Authorization": given})[0], 401)
        status, page = host.request("GET", "/", None, {"Authorization": ""})
        self.assertEqual(status, 200)
        self.assertNotIn(host.token.encode(), page)

    def test_a_foreign_host_or_origin_is_refused(self):
        host = self.start()
        for name, value, status in [
            ("Host", f"localhost:{host.port}", 200),
            ("Origin", f"http://127.0.0.1:{host.port}", 200),
            ("Host", f"other.test:{host.port}", 403),
            ("Host", f"127.0.0.1:{host.port}.other.test", 403),
            ("Origin", "http://other.test", 403),
            ("Origin", f"http://127.0.0.1:{host.port + 1}", 403),
            ("Origin", "null", 403),
        ]:
            for path in ["/", "/api/world"]:
                self.assertEqual(host.request("GET", path, None, {name: value})[0], status, value)

    def test_it_listens_on_loopback_alone(self):
        host = self.start()
        with open("/proc/net/tcp") as table:
            own = {row.split()[1] for row in table if row.split()[1].endswith(f":{host.port:04X}")}
        self.assertEqual(own, {f"0100007F:{host.port:04X}"})

    def test_bad_requests_are_explained_and_change_nothing(self):
        host = self.start()
        before = host.hash()
        self.assertEqual(host.request("GET", "/../host.c")[0], 404)
        self.assertEqual(host.request("GET", "/api/time")[0], 405)
        self.assertEqual(host.request("GET", "/api/entities?filter=%ff")[0], 400)
        for body in ["{", "[]", "[" * 9000, '{"line": 3}', '{"line": "a\\u0000"}']:
            self.assertEqual(host.request("POST", "/api/console", body)[0], 400)
        for path, query, words in [
            ("entities", {"limit": 501}, "from 0 to 500"),
            ("entities", {"skip": -1}, "whole number"),
            ("entities", {"filter": "Postion"}, 'did you mean "Position"'),
            ("entity", {"id": "7"}, '"7:1"'),
            ("map", {"x": "Velocity.v[2]", "y": "Position.y"}, "Velocity.v[2]"),
            ("map", {"x": "Path.at", "y": "Position.y"}, "Path.at"),
        ]:
            self.assertIn(words, host.get(path, 400, **query)["error"])
        self.assertIn("may not touch files", host.post("console", 400, line="save x")["error"])
        host.post("time", 400, paused=True, steps=1)
        host.post("time", 404, rewind=99)
        host.post("threads", 400, threads=257)
        self.assertEqual(host.hash(), before)

    def test_a_misspelt_argument_is_refused_and_not_ignored(self):
        host = self.start()
        refusal = host.get("map", 400, x="Position.x", y="Position.y", color="Position.x")
        self.assertIn('no argument "color"; it takes x, y, colour, limit, with', refusal["error"])
        self.assertIn("it takes id,", host.get("entity", 400, entity="1:1")["error"])
        self.assertIn("it takes none", host.get("types", 400, limit=1)["error"])
        host.post("plots", 400, field="Position.x", id="1:1")
        host.post("plots", 400, field="Position.x", entity="1:1", remove=1)
        self.assertIn("give an entity", host.post("plots", 404, field="Position.x")["error"])
        self.assertEqual(host.get("plots")["plots"], [])

    def test_a_large_request_is_refused_before_it_is_read(self):
        host = self.start()
        client = self.connect(
            host, head(host, "POST /api/console") + "Content-Length: 16385\r\n\r\n"
        )
        self.assertIn(b" 413 ", client.recv(100))

    def test_slow_clients_do_not_stall_steps(self):
        host = self.start("--crowd", "20000")
        self.connect(host, "GET /api/wor")
        self.connect(host, head(host, "POST /api/console") + "Content-Length: 99\r\n\r\n{")
        # These answers are far more than the socket holds, and are never read.
        self.connect(host, (head(host, "GET /api/map?x=Position.x&y=Position.y") + "\r\n") * 60)
        host.step(20)

    def test_a_client_that_drips_is_cut_off(self):
        host = self.start("--deaf")
        client = self.connect(host, "GET /")

        def is_cut_off():
            try:
                client.sendall(b"a")
            except OSError:
                return True

        wait_for(is_cut_off)

    def test_connections_past_the_limit_get_nothing_until_others_end(self):
        host = self.start()
        idle = [self.connect(host, "") for _ in range(32)]
        extra = self.connect(host, head(host, "GET /api/world") + "\r\n")
        extra.settimeout(0.3)
        try:
            self.assertEqual(extra.recv(100), b"")
        except (TimeoutError, ConnectionResetError):
            pass
        for client in idle:
            client.close()

        def is_served():
            try:
                return host.get("world")
            except ConnectionError:
                return None

        wait_for(is_served)

    def test_a_host_that_does_not_serve_is_reported(self):
        self.assertIn("weft_inspector_serve", self.start("--deaf").get("world", 503)["error"])

    def test_a_read_only_inspector_steps_but_does_not_edit_or_rewind(self):
        host = self.start("--read-only")
        host.step(2)
        host.post("console", 403, line="destroy 0")
        host.post("time", 403, rewind=1)


class Answers(Case):
    def test_looking_never_changes_a_hash(self):
        watched, alone = self.start(), self.start()
        watched.post("plots", entity="1:1", field="Position.x")
        for _ in range(3):
            watched.step(2)
            for path in LOOKS.split():
                watched.get(path)
            watched.get("entity", id="1:1", step=1)
            watched.get("entities", filter="name=sc Position.x>0")
            watched.get("map", x="Position.x", y="Position.y", colour="Velocity.v[0]")
        alone.step(6)
        self.assertEqual(watched.hash(), alone.hash())

    def test_an_entity_has_its_values_and_its_links_both_ways(self):
        host = self.start()
        scout = host.get("entity", id="1:1")
        unit = {"serial": str(2**64 - 1), "aim": "0:1", "role": "scout", "armed": False}
        self.assertEqual(values(scout)["Unit"], unit | {"note": MARKUP})
        self.assertEqual(values(scout)["Path"], {"total": 2, "elements": [{"at": 4}, {"at": 5}]})
        known = [{"id": "2:1", "name": MARKUP, "value": {"trust": 7}}]
        self.assertEqual(scout["links"][0]["entities"], known)
        (back,) = host.get("entity", id="2:1")["links"]
        self.assertEqual((back["direction"], back["entities"][0]["id"]), ("sources", "1:1"))
        self.assertFalse(host.get("entity", id="1:2")["alive"])

    def test_text_that_is_not_utf8_and_numbers_that_json_lacks_still_come_through(self):
        host = self.start()
        host.run(r'name 1 "é\xff"')
        host.run(r'set 1 Unit note="\xc3"')
        host.run("set 1 Position x=nan y=-inf")
        scout = host.get("entity", id="1:1")
        self.assertEqual(scout["name"], "é\ufffd")
        self.assertEqual(values(scout)["Position"], {"x": "nan", "y": "-inf"})
        self.assertEqual(values(scout)["Unit"]["role"], "scout")

    def test_a_large_map_is_an_even_sample_that_has_the_asked_entity(self):
        host = self.start("--crowd", "10000")
        reply = host.get("map", x="Position.x", y="Position.y", limit=100, **{"with": "5003:1"})
        xs = struct.unpack(f"<{reply['count']}f", base64.b64decode(reply["x"]))
        self.assertEqual(reply["total"], 10002)
        self.assertIn(5000, xs)
        for tenth in range(10):
            self.assertIn(sum(x // 1000 == tenth for x in xs), range(7, 14))

    def test_a_rewind_undoes_edits_and_the_same_steps_give_the_same_hash(self):
        host = self.start()
        host.step(3)
        third = host.hash()
        host.step(2)
        fifth = host.hash()
        host.run("destroy 0")
        host.step(2)
        self.assertEqual(values(host.get("entity", id="1:1", step=2))["Position"]["x"], 4)
        host.post("time", rewind=3)
        self.assertEqual(host.hash(), third)
        host.step(2)
        self.assertEqual(host.hash(), fifth)
        self.assertEqual(host.get("history")["steps"], [0, 1, 2, 3, 4, 5])

    def test_edits_are_still_there_after_a_look_at_the_past(self):
        host = self.start()
        host.step(2)
        host.run("destroy 0")
        edited = host.hash()
        host.post("time", rewind=1)
        host.post("time", rewind=2)
        self.assertEqual(host.hash(), edited)

    def test_a_full_history_keeps_its_start_and_is_finest_near_the_present(self):
        host = self.start()
        for _ in range(6):
            host.step(60)
        steps = host.get("history")["steps"]
        self.assertEqual((len(steps), steps[0]), (256, 0))
        self.assertEqual(steps[-50:], list(range(311, 361)))

    def test_a_timed_line_waits_for_its_step(self):
        host = self.start()
        host.run("@3 set 1 Velocity v[0]=10")
        host.run("step 4")
        wait_for(lambda: host.get("world")["step"] == 4)
        self.assertEqual(values(host.get("entity", id="1:1"))["Position"]["x"], 2 + 2 + 10 + 10)

    def test_the_hosts_own_profiler_is_read_and_not_restarted(self):
        host = self.start("--profiled")
        host.step(5)
        profile = host.get("profile")
        self.assertEqual((profile["steps"], profile["traced"]), (5, False))
        self.assertEqual(host.post("profile")["steps"], 0)
        host.step(1)
        self.assertIn('"move"', json.dumps(host.get("trace")))


if __name__ == "__main__":
    unittest.main()
