"""Each job of the inspector's page, in Chromium. Screenshots go to the build folder."""

import json
import os
import unittest

from browser import Browser
from program import HOST, MARKUP, Program, wait_for
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

SCREENSHOTS = os.path.join(os.environ["WEFT_BUILD"], "screenshots")


def field(component, name):
    return f'[data-component="{component}"] [name="{name}"]'


def titled(title):
    return f'button[title="{title}"]'


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.page = Browser()
        cls.addClassCleanup(cls.page.driver.quit)
        os.makedirs(SCREENSHOTS, exist_ok=True)

    def open(self, *arguments, tab="map"):
        self.host = Program(HOST, *arguments)
        self.addCleanup(self.host.finish)
        self.page.driver.get(f"{self.host.url}#{tab}")
        self.page.expect("#title", MARKUP)
        return self.host, self.page

    def tearDown(self):
        driver = self.page.driver
        driver.save_screenshot(os.path.join(SCREENSHOTS, f"{self._testMethodName}.png"))
        # Whatever the test showed, the world's text stayed text, and nothing came from elsewhere.
        images = self.page.count("img")
        fetched = driver.execute_script("return performance.getEntriesByType('resource')")
        driver.get("about:blank")
        self.assertEqual(self.page.faults(), [])
        self.assertEqual(images, 1)
        own = f"http://127.0.0.1:{self.host.port}/"
        self.assertEqual([each["name"] for each in fetched if not each["name"].startswith(own)], [])

    def pick(self, entity):
        self.page.enter("#search", entity)
        self.page.expect("#entity .id", entity)

    def shows(self, line, part):
        wait_for(lambda: part in self.host.run(line))

    def test_the_tree_opens_and_turns_pages(self):
        _, page = self.open()
        page.expect("#tree", "1–50 of 102")
        page.click(titled("Last page"))
        page.expect("#tree", "101–102 of 102")
        page.click(titled("First page"))
        page.click(titled("2 children"))
        page.expect(".branch", MARKUP)
        page.click(".branch .pick")
        page.expect("#entity .name", "scout")

    def test_search_by_name_component_and_value(self):
        _, page = self.open("--crowd", "200000")
        for text, found, row in [
            ("SCO", "1 found", "scout"),
            ("Position !Unit", "200,001 found", "3:1"),
            ("Position.x >= 199997", "3 found", "200002:1"),
        ]:
            page.enter("#search", text)
            page.expect("#found", found)
            page.expect("#tree", row)
        page.enter("#search", "Postion.x > 1")
        page.expect("#found", 'did you mean "Position"?')

    def test_every_kind_of_field_is_shown_and_edited(self):
        _, page = self.open()
        self.pick("1:1")
        page.expect(field("Unit", "serial"), str(2**64 - 1))
        page.expect(field("Unit", "note"), MARKUP)
        page.enter(field("Velocity", "v[1]"), "0.1")
        page.enter(field("Unit", "serial"), str(2**63 + 1))
        page.enter(field("Unit", "aim"), "2:1")
        page.enter(field("Unit", "note"), 'a "b" \\ é')
        page.choose(field("Unit", "role"), "guard")
        page.click(field("Unit", "armed"))
        page.enter(field("Path", "at"), "-9")
        page.enter('.links [name="trust"]', "8")
        for part in ["v=2,0.1", f"serial={2**63 + 1} aim=2:1", "armed=true", "at=-9", "trust=8"]:
            self.shows("show 1", part)
        self.shows("show 1", r'note="a \"b\" \\ é"')
        self.shows("entities Unit.role=5", "1 entity")
        page.enter(field("Position", "x"), "far")
        page.expect("#notice", "x takes a number")
        page.expect(field("Position", "x"), "0")

    def test_links_and_references_are_followed_both_ways(self):
        _, page = self.open()
        self.pick("1:1")
        page.click('.links button[title="2:1"]')
        page.expect("#entity .links", "Knows ←")
        page.click('.links button[title="1:1"]')
        page.click(f'[data-component="Unit"] {titled("Go to this entity")}')
        page.expect("#entity .name", "fleet")
        page.enter("#link input", "/fleet/scout")
        self.shows("links 0 Knows", "-> 1:1")
        page.click(titled("End this link"))
        self.shows("links", "1 links")

    def test_spawn_add_remove_and_destroy(self):
        host, page = self.open()
        page.enter("#spawn-with", "Position x=12")
        page.expect(field("Position", "x"), "12")
        page.choose("#add select", "Path")
        page.click("#add button")
        page.click(titled("Append an element"))
        self.shows("show 104", "Path (length 1)")
        page.expect(field("Path", "at"), "0")
        page.click(titled("Remove Position"))
        wait_for(lambda: page.count(field("Position", "x")) == 0)
        page.enter("#entity .name", "new")
        self.shows("show /new", "104:1")
        host.step(1)
        page.click(titled("Destroy it and its descendants"))
        page.expect("#entity", "not alive")

    def test_a_click_on_the_map_picks_the_entity_drawn_there(self):
        host, page = self.open()
        page.expect("#map-note", "103 shown")
        page.choose("#map-colour", "Position.x")
        canvas = page.driver.find_element("id", "map")
        lit = """const [c] = arguments;
            return c.getContext('2d').getImageData(c.width / 2, c.height / 2, 1, 1).data[1] > 80"""
        wait_for(lambda: page.driver.execute_script(lit, canvas))
        ActionChains(page.driver).click(canvas).perform()
        # The points span 0 to 100 both ways, so the middle is the crowd's 51st.
        page.expect("#entity .id", "53:1")
        host.run("destroy 53")
        page.expect("#map-note", "102 shown")

    def test_a_singleton_and_a_field_are_plotted_over_time(self):
        host, page = self.open()
        page.click(titled("Plot steps"))
        self.pick("1:1")
        page.click(titled("Plot x"))
        page.expect("#plots", "Position.x of 1:1")
        host.step(10)
        page.expect("#plots", "Score.steps × 0 to 10")
        page.expect("#plots", "0 to 20")
        page.click(titled("Remove this plot"))
        wait_for(lambda: page.count("#plots .chart") == 1)

    def test_step_rewind_compare_and_resume(self):
        host, page = self.open()
        self.pick("1:1")
        for _ in range(4):
            page.click("#step")
        page.expect("#clock", "4")
        page.expect("#changes", "Position.x 6 8")
        page.choose("#changes-from", "1")
        page.choose("#changes-to", "3")
        page.expect("#changes", "step 1 3 Position.x 2 6")
        page.when_there("#slider", lambda slider: slider.send_keys(Keys.LEFT, Keys.LEFT))
        page.expect("#clock", "2")
        page.expect(field("Position", "x"), "4")
        page.when_there("#slider", lambda slider: slider.send_keys(Keys.END))
        page.expect("#clock", "4")
        page.click("#pause")
        wait_for(lambda: host.get("world")["step"] > 20)
        page.click("//button[text()='Pause']")
        wait_for(lambda: host.get("world")["paused"])

    def test_threads_systems_schedule_and_prediction(self):
        host, page = self.open(tab="threads")
        page.expect("#schedule", "waits for move: it looks up Position, which move writes")
        self.assertEqual(page.count("#schedule path"), 1)
        page.enter("#threads", "3")
        wait_for(lambda: host.get("world")["threads"] == 3)
        host.step(30)
        page.expect("#timeline", "worker 2")
        page.expect("#timeline svg", "move: ")
        page.expect("#prediction", "limited most by")
        page.expect("#systems", "move update 1 ")
        self.assertEqual(len(host.get("profile")["systems"][0]["times"]["recent_ns"]), 30)
        page.click('#systems [name="move"]')
        wait_for(lambda: page.count("#schedule path") == 0)
        host.step(5)
        self.shows("show 1 Position", "x=60 ")

    def test_channel_traffic(self):
        host, page = self.open(tab="channels")
        page.expect("#channels", MARKUP)
        host.step(10)
        page.expect("#channels", "Ping 3 30 0")

    def test_memory_by_archetype(self):
        _, page = self.open("--crowd", "5000", tab="memory")
        page.expect("#memory", "Position 5,000 5 ")
        page.expect("#memory", "Knows 1 ")

    def test_the_console_runs_lines_and_shows_watched_messages(self):
        _, page = self.open(tab="console")
        for line, answer in [
            ("tree 0", "1:1 /fleet/scout"),
            ("greet <img>", "hello, <img>"),
            ("gret", 'did you mean "greet"?'),
            ("watch Ping", "› watch Ping"),
            ("step", "step 1: Ping"),
        ]:
            page.enter("#line", line)
            page.expect("#output", answer)
        page.when_there("#line", lambda line: line.send_keys(Keys.UP, Keys.UP))
        page.expect("#line", "watch Ping")

    def test_without_the_token_the_page_shows_no_data(self):
        _, page = self.open()
        page.driver.execute_script("sessionStorage.clear()")
        page.driver.refresh()
        page.expect("#offline", "with its token")
        self.assertEqual(page.read("#tree") + page.read("#clock"), "")

    def test_a_sample_can_be_watched_and_ends_as_it_would_have(self):
        sample = ["samples/boids/weft-boids", "--headless", "--json", "--count", "3000"]
        self.host = host = Program(*sample, "--inspect", "0")
        self.addCleanup(host.process.kill)
        self.page.driver.get(host.url)
        self.page.expect("#map-note", "3,0")
        self.page.click(".row:not(:first-child) .pick")
        self.page.click("nav a[href='#threads']")
        self.page.expect("#timeline", "worker 0")
        host.run("quit")
        watched = json.loads(host.finish())
        alone = Program(*sample, "--inspect", "0", "--frames", str(watched["frames"]))
        self.assertEqual(json.loads(alone.finish())["hash"], watched["hash"])
        self.page.expect("#offline", "has ended")


if __name__ == "__main__":
    unittest.main()
