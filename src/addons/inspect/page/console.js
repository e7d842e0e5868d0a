// The console: lines with their answers, a history under the arrow keys, and watched messages.
import { get, poll, post, reason } from "./api.js";
import { find, span } from "./dom.js";

const KEPT_ANSWERS = 300;
const output = find("output", HTMLElement);
const line = find("line", HTMLInputElement);

/** @type {string[]} */
const typed = [];
let recalled = 0;

/** @type {(className: string, text: string) => void} */
function show(className, text) {
  if (!text) return;
  const atEnd = output.scrollHeight - output.scrollTop - output.clientHeight < 40;
  output.append(span(className, text));
  if (output.childNodes.length > KEPT_ANSWERS) output.firstChild?.remove();
  if (atEnd || className === "link") output.scrollTop = output.scrollHeight;
}

find("prompt", HTMLFormElement).onsubmit = async (event) => {
  event.preventDefault();
  const text = line.value.trim();
  if (!text) return;
  line.value = "";
  recalled = typed.push(text);
  show("link", `› ${text}\n`);
  try {
    show("", (await post("console", { line: text })).output);
  } catch (error) {
    show("bad", `${reason(error)}\n`);
  }
};

/** @type {(event: KeyboardEvent) => void} */
line.onkeydown = (event) => {
  const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!by) return;
  event.preventDefault();
  recalled = Math.min(Math.max(recalled + by, 0), typed.length);
  line.value = typed[recalled] ?? "";
};

poll(output, 250, async () => show("dim", (await get("console")).output));
