// The schedule as a graph for each phase, with the reason for each edge.
import { colourOf } from "./chart.js";
import { div, html, svg } from "./dom.js";

/** @typedef {{from: string, to: string, reason: string}} Edge */

const WIDTH = 124;
const HEIGHT = 24;
const COLUMN = 164;
const ROW = 34;
const LONGEST_LABEL = 17;

/**
 * An exclusive system also waits for all before it, and all after it wait for it. Of those edges,
 * the ones that others imply are left out.
 * @type {(systems: System[]) => Edge[]}
 */
function edgesOf(systems) {
  /** @type {Edge[]} */
  const edges = [];
  /** The last exclusive system and those after it. @type {System[]} */
  let since = [];
  for (const system of systems) {
    const to = system.name;
    for (const wait of system.waits)
      edges.push({
        from: wait.for,
        to,
        reason: wait.reason + (wait.by_batch ? " (batch by batch)" : ""),
      });
    if (system.exclusive) {
      for (const { name } of since)
        if (!edges.some(({ from }) => from === name))
          edges.push({ from: name, to, reason: "it is exclusive" });
      since = [];
    } else if (
      since[0]?.exclusive &&
      !system.waits.some((wait) => since.some(({ name }) => name === wait.for))
    ) {
      edges.push({ from: since[0].name, to, reason: "that one is exclusive" });
    }
    since.push(system);
  }
  return edges;
}

/** @type {(edge: Edge) => string} */
const sentence = ({ from, to, reason }) => `${to} waits for ${from}: ${reason}`;

/**
 * Each system stands one column to the right of the last that it waits for.
 * @type {(systems: System[], edges: Edge[]) => SVGElement}
 */
function graph(systems, edges) {
  /** @type {Map<string, number[]>} */
  const places = new Map();
  /** How many stand in each column. @type {number[]} */
  const heights = [];
  const nodes = systems.map(({ name, runs }) => {
    const before = edges
      .filter(({ to }) => to === name)
      .map(({ from }) => places.get(from)?.[0] ?? 0);
    const x = Math.max(1 - COLUMN, ...before) + COLUMN;
    const column = Math.floor(x / COLUMN);
    heights[column] = (heights[column] ?? 0) + 1;
    const y = ROW * (heights[column] - 1) + ROW / 2;
    places.set(name, [x, y]);
    const label = name.length > LONGEST_LABEL ? `${name.slice(0, LONGEST_LABEL - 1)}…` : name;
    return svg(
      "g",
      {},
      svg("title", {}, `${name}: ${runs}`),
      svg("rect", { x, y, width: WIDTH, height: HEIGHT, rx: 5, stroke: colourOf(name) }),
      svg("text", { x: x + 8, y: y + 16 }, label),
    );
  });
  const arrows = edges.map((edge) => {
    const [[x0, y0], [x1, y1]] = [edge.from, edge.to].map((name) => places.get(name) ?? [0, 0]);
    /** @type {(x: number, from: number, to: number) => string} */
    const bend = (x, from, to) =>
      `C${x + 20} ${from} ${x + 14} ${to} ${x + COLUMN - WIDTH - 3} ${to}`;
    const [start, end, lastGap] = [y0 + HEIGHT / 2, y1 + HEIGHT / 2, x1 - COLUMN + WIDTH];
    // An edge that passes a column runs between two of its rows.
    const between = start + ROW / 2;
    const d =
      x1 - x0 > COLUMN
        ? `M${x0 + WIDTH} ${start}${bend(x0 + WIDTH, start, between)}H${lastGap}${bend(lastGap, between, end)}`
        : `M${x0 + WIDTH} ${start}${bend(lastGap, start, end)}`;
    return svg("path", { d: `${d}m-5 -4l5 4l-5 4` }, svg("title", {}, sentence(edge)));
  });
  const size = {
    width: COLUMN * (heights.length - 1) + WIDTH + 2,
    height: ROW * (Math.max(...heights) + 0.5),
  };
  return svg("svg", size, ...arrows, ...nodes);
}

/** @type {(phases: Phase[]) => HTMLElement[]} */
export function scheduleOf(phases) {
  return phases.flatMap((phase) => {
    const systems = phase.systems.filter(({ enabled }) => enabled);
    if (systems.length === 0) return [];
    const edges = edgesOf(systems);
    const reasons = html("ul", {}, ...edges.map((edge) => html("li", {}, sentence(edge))));
    return div("", html("b", {}, phase.name), graph(systems, edges), reasons);
  });
}
