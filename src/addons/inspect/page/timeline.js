// The latest steps, as a lane for each worker with a bar for each stretch of work.
import { get, poll, reason } from "./api.js";
import { colourOf } from "./chart.js";
import { fill, find, short, span, svg, whole } from "./dom.js";

const LANE = 24;
const LEFT = 66;
const TOP = 20;
const GAP = 10; // between steps, whatever time passed between them
const CHARACTER = 6.5; // about the width of one
const SYSTEMS = ["system", "batch"];
const LIBRARY = ["playback", "posts", "inboxes", "loop", "job"];
const panel = find("timeline", HTMLElement);
const shownSteps = find("shown-steps", HTMLInputElement);

/** @type {(event: TraceEvent, x: number, y: number, width: number) => SVGElement[]} */
function bar(event, x, y, width) {
  const own = SYSTEMS.includes(event.cat ?? "") || event.cat === "loop";
  const box = {
    x,
    y,
    width: Math.max(width, 0.5),
    height: LANE - 4,
    rx: 2,
    fill: own ? colourOf(event.name) : "#7a879b",
  };
  const tip = svg("title", {}, `${event.name}: ${short(event.dur / 1000)} ms`);
  const label = svg("text", { x: x + 4, y: y + 14, class: "dark" }, event.name);
  return [svg("rect", box, tip), ...(width > CHARACTER * event.name.length + 8 ? [label] : [])];
}

/**
 * Leaves out the batches and loops that lie within a call of the same system.
 * @type {(events: TraceEvent[]) => TraceEvent[]}
 */
function outermost(events) {
  const calls = events.filter(({ cat }) => cat === "system");
  return events.filter(
    (event) =>
      !calls.some(
        (call) =>
          call !== event &&
          call.name === event.name &&
          call.ts <= event.ts &&
          event.ts < call.ts + call.dur,
      ),
  );
}

/** @type {(events: TraceEvent[], width: number) => Node} */
function timeline(events, width) {
  const lanes = events.filter(
    ({ name, args }) => name === "thread_name" && !args?.name?.startsWith("timers"),
  );
  const steps = events
    .filter(({ cat }) => cat === "step")
    .sort((a, b) => a.ts - b.ts)
    .slice(-(shownSteps.valueAsNumber || 1));
  if (steps.length === 0) return span("dim", "No step has been measured yet.");
  // The longest go first, so that what lies inside them is drawn on top.
  const work = events
    .filter(({ cat = "" }) => SYSTEMS.includes(cat) || LIBRARY.includes(cat))
    .sort((a, b) => b.dur - a.dur);
  const scale =
    (width - LEFT - GAP * (steps.length - 1)) / (steps.reduce((sum, { dur }) => sum + dur, 0) || 1);
  const picture = svg("svg", { width, height: TOP + LANE * lanes.length });
  for (const [row, lane] of lanes.entries())
    picture.append(
      svg("text", { x: 0, y: TOP + LANE * row + 14, class: "dim" }, lane.args?.name ?? ""),
    );
  let left = LEFT;
  for (const step of steps) {
    const label = `step ${whole(step.args?.step ?? 0)} · ${short(step.dur / 1000)} ms`;
    if (step.dur * scale > CHARACTER * label.length)
      picture.append(svg("text", { x: left, y: 11, class: "dim" }, label));
    for (const [row, lane] of lanes.entries()) {
      const y = TOP + LANE * row;
      picture.append(
        svg("rect", {
          x: left,
          y,
          width: step.dur * scale,
          height: LANE - 4,
          rx: 2,
          fill: "#1c2430",
        }),
      );
      const inside = work.filter(
        ({ tid, ts }) => tid === lane.tid && ts >= step.ts && ts < step.ts + step.dur,
      );
      for (const event of outermost(inside))
        picture.append(...bar(event, left + (event.ts - step.ts) * scale, y, event.dur * scale));
    }
    left += step.dur * scale + GAP;
  }
  return picture;
}

poll(panel, 1000, async () => {
  const trace = await get("trace").catch(reason);
  const width = panel.clientWidth - 22;
  fill(panel, [trace, width, shownSteps.value], () => [
    typeof trace === "string"
      ? span("dim", "The program runs the profiler itself. Restart the profiler to get a timeline.")
      : timeline(trace.traceEvents, width),
  ]);
});
