// The page's entry: it opens tabs, and loads the other parts, each of which starts its own poll.
import { get, poll, refresh } from "./api.js";
import "./changes.js";
import "./channels.js";
import "./console.js";
import { find } from "./dom.js";
import "./entity.js";
import "./map.js";
import "./memory.js";
import "./plots.js";
import { state } from "./state.js";
import "./systems.js";
import "./time.js";
import "./timeline.js";
import "./tree.js";

function openTab() {
  const links = [...document.querySelectorAll("a")];
  const open = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.classList.toggle("open", link === open);
    find(`${link.hash.slice(1)}-tab`, HTMLElement).hidden = link !== open;
  }
  refresh();
}

addEventListener("hashchange", openTab);
openTab();

poll(document.body, 3000, async () => {
  const first = state.types.components.length === 0;
  state.types = await get("types");
  if (first) refresh();
});
