// The traffic of each channel.
import { get, poll } from "./api.js";
import { colourOf, curve, meter } from "./chart.js";
import { find, short, span, table, whole } from "./dom.js";

const KEPT_RATES = 120;
const panel = find("channels", HTMLElement);

/** Messages for each step between one poll and the next, by channel. @type {Map<string, number[]>} */
const rates = new Map();
/** @type {Replies["channels"] | null} */
let before = null;

poll(panel, 250, async () => {
  const now = await get("channels");
  const steps = before ? now.step - before.step : 0;
  const rows = now.channels.map(({ name, delivered, dropped, unread, waiting, capacity }, i) => {
    const recent = rates.get(name) ?? [];
    const more = delivered - (before?.channels[i]?.delivered ?? delivered);
    if (steps > 0) recent.push(Math.max(more, 0) / steps);
    rates.set(name, recent.slice(-KEPT_RATES));
    return [
      name,
      short(recent.at(-1) ?? 0),
      curve(recent, colourOf(name)),
      whole(delivered),
      span(dropped ? "bad" : "", whole(dropped)),
      `${whole(unread + waiting)} of ${whole(capacity)}`,
      meter((unread + waiting) / capacity),
    ];
  });
  before = now;
  const headings = ["channel", " per step", "", " delivered", " dropped", " held", ""];
  panel.replaceChildren(
    rows.length ? table(headings, rows) : span("dim", "This world has no channels."),
  );
});
