// Small charts, and the colours that tell things apart.
import { div, svg } from "./dom.js";

const PALETTE = [
  "#5cc8ff",
  "#ffb454",
  "#7ee2a8",
  "#ff8fb1",
  "#b69cff",
  "#f2e274",
  "#5fe0d6",
  "#ff9670",
  "#9db8ff",
  "#c3e88d",
];

/** @type {Map<string, string>} */
const colours = new Map();

/**
 * A name keeps its colour for as long as the page is open.
 * @type {(name: string) => string}
 */
export function colourOf(name) {
  const colour = colours.get(name) ?? PALETTE[colours.size % PALETTE.length];
  colours.set(name, colour);
  return colour;
}

/**
 * The least and the greatest of those that are finite, or 0 and 0.
 * @type {(values: Iterable<number | null>) => [number, number]}
 */
export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value === null || !Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return low <= high ? [low, high] : [0, 0];
}

/**
 * A curve that fills its box, with a gap for each null. Without `xs`, the points are evenly spaced
 * and the scale starts at zero.
 * @type {(ys: (number | null)[], colour: string, xs?: number[]) => SVGElement}
 */
export function curve(ys, colour, xs) {
  const across = xs ?? [...ys.keys()];
  const [left, right] = extent(across);
  const [low, high] = extent(xs ? ys : [0, ...ys]);
  let [line, area] = ["", ""];
  for (const [i, y] of ys.entries()) {
    if (y === null) continue;
    const x = ((100 * (across[i] - left)) / (right - left || 1)).toFixed(2);
    const height = high > low ? (y - low) / (high - low) : xs ? 0.5 : 0;
    const point = `${x} ${(96 - 92 * height).toFixed(2)}`;
    const starts = (ys[i - 1] ?? null) === null;
    line += `${starts ? "M" : "L"}${point}`;
    area += `${starts ? `M${x} 100` : ""}L${point}${(ys[i + 1] ?? null) === null ? "V100Z" : ""}`;
  }
  return svg(
    "svg",
    { class: "chart", viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    svg("path", { d: area, fill: colour, opacity: 0.14 }),
    svg("path", { d: line, fill: "none", stroke: colour, "stroke-width": 1.5 }),
  );
}

/** @type {(share: number) => HTMLElement} */
export function meter(share) {
  const bar = div("");
  bar.style.width = `${Math.min(100 * share, 100)}%`;
  return div("meter", bar);
}
